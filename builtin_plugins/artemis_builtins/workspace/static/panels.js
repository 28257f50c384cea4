// Opens and closes the panels beside the player. A tab remembers which are open.

const narrow = matchMedia("(width < 900px)");
const toggles = [...document.querySelectorAll(".panel-toggle")];
const panelOf = (toggle) => document.getElementById(toggle.getAttribute("aria-controls"));
const open = new Set(JSON.parse(sessionStorage.getItem("artemis-panels") ?? "[]"));

function arrange(wantedSide) {
  const isOpen = (toggle) => open.has(panelOf(toggle).id);
  const side = wantedSide ?? toggles.findLast(isOpen)?.dataset.side;
  for (const toggle of toggles) {
    if (narrow.matches && toggle.dataset.side !== side) open.delete(panelOf(toggle).id);
    toggle.ariaExpanded = isOpen(toggle);
    panelOf(toggle).hidden = !isOpen(toggle);
  }
  let total = 0;
  for (const column of document.querySelectorAll(".side")) {
    const shown = [...column.querySelectorAll(".panel:not([hidden])")];
    const widest = (name) => Math.max(0, ...shown.map((panel) => Number(panel.dataset[name])));
    column.style.setProperty("--preferred", `${widest("preferred")}px`);
    column.style.setProperty("--minimum", `${widest("minimum")}px`);
    column.classList.toggle("shared", shown.length > 1);
    total += widest("preferred");
  }
  document.getElementById("task").style.setProperty("--sides", `${total}px`);
  sessionStorage.setItem("artemis-panels", JSON.stringify([...open]));
}

/** Opens the panel that holds an element. */
export function reveal(element) {
  const [panel, column] = [element.closest(".panel"), element.closest(".side")];
  const opening = panel.hidden;
  open.add(panel.id);
  arrange(column.dataset.side);
  if (opening) {
    column.scrollTop += panel.getBoundingClientRect().top - column.getBoundingClientRect().top;
  }
}

for (const toggle of toggles) {
  const panel = panelOf(toggle);
  panel.addEventListener("reveal", () => reveal(panel));
  toggle.addEventListener("click", () => (open.delete(panel.id) ? arrange() : reveal(panel)));
}
narrow.addEventListener("change", () => arrange());
arrange();
