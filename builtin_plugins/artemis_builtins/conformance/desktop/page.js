// Obeys the check that serves this page, and answers with the input that it has had.

const field = document.getElementById("name");
const list = document.getElementById("list");
let cover = null;
let seen = {};

function offset(event, id) {
  const box = document.getElementById(id).getBoundingClientRect();
  return Math.hypot(
    event.clientX - box.left - box.width / 2,
    event.clientY - box.top - box.height / 2,
  );
}

function listen(target) {
  for (const kind of ["mousedown", "keydown", "wheel"]) {
    target.addEventListener(kind, () => seen.inputs++, true);
  }
}

const orders = {
  report() {},
  forget() {
    seen = { inputs: 0, clicks: 0, keys: [], press: null, release: null };
    field.value = "";
    list.scrollTop = 0;
  },
  focus: () => field.focus(),
  move: () => window.moveBy(30, 20),
  cover() {
    const place = `left=${window.screenX + 250},top=${window.screenY + 60},width=400,height=300`;
    cover = window.open("", "", place);
    cover.document.title = "ARTEMIS cover";
    cover.document.body.style.background = "#00f";
    cover.document.body.append("This window is in the way on purpose.");
    listen(cover);
  },
  uncover() {
    cover?.close();
    cover = null;
  },
};

listen(window);
window.addEventListener("mousedown", (event) => {
  seen.press = offset(event, "start");
});
window.addEventListener("mouseup", (event) => {
  seen.release = offset(event, "end");
});
window.addEventListener("keydown", (event) => {
  seen.keys.push((event.shiftKey ? "Shift+" : "") + event.key);
});
document.getElementById("count").addEventListener("click", () => seen.clicks++);
orders.forget();

for (;;) {
  const order = await (await fetch("order", { method: "POST" })).text();
  orders[order]();
  const state = {
    ...seen,
    value: field.value,
    scrolled: list.scrollTop,
    ratio: window.devicePixelRatio,
    focused: document.hasFocus(),
    coverFocused: cover?.document.hasFocus() ?? false,
  };
  await fetch("state", { method: "POST", body: JSON.stringify(state) });
}
