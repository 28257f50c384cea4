// Any control with `aria-keyshortcuts` answers to that key, and is listed in the help.

const dialog = document.getElementById("shortcuts");
const enabled = document.getElementById("use-shortcuts");
const TEXT_FIELD = "textarea, select, input:not([type=radio], [type=checkbox], [type=file])";

const controls = () => [...document.querySelectorAll("[aria-keyshortcuts]")];

function element(name, ...content) {
  const made = document.createElement(name);
  made.append(...content);
  return made;
}

/** A form's buttons save something, so their keys rest while the focus is in another form. */
function isForAnotherForm(control, focused) {
  const current = focused.closest("form, details[open]:has(> form)");
  // A dialog that has just closed keeps the focus until the next frame.
  if (focused.closest("dialog")) return false;
  return control.matches("form button") && current !== null && !current.contains(control);
}

function showHelp() {
  const rows = controls().flatMap((control) => [
    element("dt", element("kbd", control.ariaKeyShortcuts)),
    element("dd", control.dataset.help ?? control.ariaLabel ?? control.textContent),
  ]);
  dialog.querySelector("dl").replaceChildren(...rows);
  dialog.showModal();
}

document.getElementById("show-shortcuts").addEventListener("click", showHelp);
enabled.checked = localStorage.getItem("artemis-shortcuts") !== "off";
enabled.addEventListener("change", () => {
  localStorage.setItem("artemis-shortcuts", enabled.checked ? "on" : "off");
});

document.addEventListener("keydown", (event) => {
  // 229 marks a key that an input method has taken, also before its composition starts.
  if (event.isComposing || event.keyCode === 229 || document.querySelector("dialog[open]")) return;
  if (event.key === "Escape") {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
    if (event.target.matches(TEXT_FIELD)) event.target.blur();
    return;
  }
  // Some layouts type brackets with AltGr, which Windows reports as Ctrl and Alt.
  const modified = (event.ctrlKey || event.altKey) && !event.getModifierState("AltGraph");
  if (!enabled.checked || modified || event.metaKey || event.target.matches(TEXT_FIELD)) return;
  // The space bar already belongs to a control that has the focus.
  if (event.key === " " && event.target.matches("button, summary, input")) return;
  const key = event.key === " " ? "space" : event.key.toLowerCase();
  const control = controls().find((each) => each.ariaKeyShortcuts.toLowerCase() === key);
  if (!control || isForAnotherForm(control, event.target)) return;
  // Holding a key must not flip a switch back and forth.
  if (event.repeat && control.matches("[aria-pressed], [aria-expanded]")) return;
  event.preventDefault();
  if (control.matches(TEXT_FIELD)) {
    control.dispatchEvent(new Event("reveal", { bubbles: true }));
    control.focus();
  } else {
    if (control.matches("summary")) control.focus();
    control.click();
  }
});
