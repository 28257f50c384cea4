// Buttons and forms with `data-call="METHOD address"`, and menus.

import { call, fetchPage, notifyError } from "./api.js";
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

function isEdited(field) {
  if (!field.options) return field.value !== field.defaultValue;
  return [...field.options].some((option) => option.selected !== option.defaultSelected);
}

/** Reloading would lose edits in the other `[data-separate]` parts, so then one is redrawn. */
async function showResult(control, destination) {
  const part = control.closest("[data-separate]");
  const fields = [...document.querySelectorAll("[data-separate] :is(input, select)")];
  if (!part || !fields.some((field) => !part.contains(field) && isEdited(field))) {
    return leave(destination);
  }
  const fresh = (await fetchPage(location.href)).getElementById(part.id);
  part.replaceWith(fresh);
  if (document.activeElement === document.body) {
    fresh.querySelector("button")?.focus({ preventScroll: true });
  }
}

async function press(button) {
  if (button.dataset.confirm && !(await confirmed(button))) return;
  if (!(await saveAll())) return;
  button.disabled = true;
  try {
    const body = button.dataset.body && JSON.parse(button.dataset.body);
    await showResult(button, await send(button, body));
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
    await showResult(form, destination);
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
