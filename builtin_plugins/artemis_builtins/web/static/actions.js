// Buttons and forms with `data-call="METHOD address"`, and menus.

import { call, notifyError } from "./api.js";
import { leave, saveAll } from "./leaving.js";

function confirmed(button) {
  const dialog = document.getElementById("confirm");
  dialog.querySelector("p").textContent = button.dataset.confirm;
  dialog.querySelector("[value=yes]").textContent = button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true });
  });
}

async function send(element, body) {
  const reply = await call(...element.dataset.call.split(" "), body);
  return element.dataset.then?.replace("{id}", reply.id);
}

async function press(button) {
  if (button.dataset.confirm && !(await confirmed(button))) return;
  if (!(await saveAll())) return;
  button.disabled = true;
  try {
    await leave(await send(button, button.dataset.body && JSON.parse(button.dataset.body)));
  } catch (error) {
    notifyError(error);
    button.disabled = false;
  }
}

/** Runs `work` once for a form, then goes where it says. A refusal is shown beside the input. */
export async function submit(form, work) {
  const alert = form.querySelector("[role=alert]");
  const button = form.querySelector("button:not([type=button])");
  button.disabled = true;
  alert.hidden = true;
  try {
    const destination = await work();
    form.dataset.sent = "";
    await leave(destination);
  } catch (error) {
    alert.textContent = error.message;
    alert.hidden = false;
    button.disabled = false;
  }
}

document.addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
  const button = event.target.closest("button[data-call]");
  if (button) press(button);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.call) return;
  event.preventDefault();
  submit(form, () => send(form, Object.fromEntries(new FormData(form))));
});
