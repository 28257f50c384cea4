// Installing from the market, a path or a ZIP, and searching the market.

import { address, asBase64, call } from "../web/api.js";
import { leave } from "../web/leaving.js";

const PIECE = 4 * 2 ** 20;
const LARGEST = 2 ** 30;

async function upload(form, file) {
  if (file.size > LARGEST) throw new Error(form.dataset.tooLarge);
  const target = `${form.dataset.install}/${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
  const progress = form.querySelector("progress");
  progress.hidden = false;
  try {
    let offset = 0;
    do {
      progress.value = offset / (file.size || 1);
      const content = await asBase64(file.slice(offset, offset + PIECE));
      await call("PUT", target, { offset, content });
      offset += PIECE;
    } while (offset < file.size);
    progress.removeAttribute("value");
    return await call("POST", `${target}/install`);
  } finally {
    progress.hidden = true;
  }
}

function send(form) {
  const { zip, path } = form.elements;
  if (zip) return upload(form, zip.files[0]);
  return call("POST", form.dataset.install, path && { path: path.value });
}

/** Says in the reader's language what happened, above the host's own words. */
function explain(alert, error) {
  const known = [...document.getElementById("refusals").children].find(
    (each) => error.status && each.dataset.code === error.code,
  );
  alert.querySelector("strong").textContent = known?.textContent ?? "";
  alert.querySelector("p").textContent = error.message;
  // Only the cause tells what is wrong with a package, or with an unforeseen failure.
  alert.querySelector("details").open = !known || error.code === "invalid_request";
  alert.hidden = false;
}

async function install(form) {
  const [button, alert] = [form.querySelector("button"), form.querySelector("[role=alert]")];
  const caption = button.querySelector("span");
  const idle = caption.textContent;
  button.disabled = true;
  caption.textContent = form.dataset.busy;
  alert.hidden = true;
  try {
    const reply = await send(form);
    const { id, version } = (reply.package ?? reply).manifest;
    await leave(address(`/plugins/installed/${id}?${new URLSearchParams({ version })}`));
  } catch (error) {
    explain(alert, error);
  }
  button.disabled = false;
  caption.textContent = idle;
}

document.addEventListener("submit", (event) => {
  if (!event.target.dataset.install) return;
  event.preventDefault();
  install(event.target);
});

document.getElementById("find-package")?.addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  const cards = [...document.querySelectorAll("[data-words]")];
  for (const card of cards) card.hidden = !card.dataset.words.toLowerCase().includes(wanted);
  document.getElementById("nothing-found").hidden = cards.some((card) => !card.hidden);
});
