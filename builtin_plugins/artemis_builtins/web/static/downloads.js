// Report downloads: the server packs while a dialog shows how far it is, then the browser saves.

import { address, call, notifyError } from "./api.js";
import { saveAll } from "./leaving.js";

function showProgress(dialog, { done, total, size }) {
  // Before and after its tasks are read, an export cannot tell how much is left.
  const bar = dialog.querySelector("progress");
  if (total > 1 && done < total) bar.value = done / total;
  else bar.removeAttribute("value");
  const line = dialog.querySelector("[data-line]");
  line.hidden = !total;
  line.textContent = line.dataset.line
    .replace("{done}", done)
    .replace("{total}", total)
    .replace("{size}", (size / 1e6).toFixed(1));
}

async function download(link) {
  // The menu may be redrawn meanwhile, so the dialog lives outside it.
  const dialog = link
    .closest(".menu")
    .querySelector("template")
    .content.children[0].cloneNode(true);
  if (!(await saveAll())) return;
  let job = await call("POST", address("/api/exports"), JSON.parse(link.dataset.report));
  const url = address(`/api/exports/${job.id}`);
  let wanted = true;
  const cancel = () => {
    wanted = false;
    call("DELETE", url, undefined, { keepalive: true }).catch(notifyError);
  };
  dialog.addEventListener("close", cancel);
  addEventListener("pagehide", cancel);
  document.body.append(dialog);
  try {
    while (wanted && job.state === "packing") {
      showProgress(dialog, job);
      dialog.showModal();
      job = await call("GET", url);
      wanted &&= dialog.open;
    }
  } finally {
    removeEventListener("pagehide", cancel);
    dialog.remove();
  }
  if (job.state === "failed") throw new Error(`${dialog.dataset.failed} ${job.error}`);
  if (!wanted || job.state !== "ready") return;
  Object.assign(document.createElement("a"), { href: `${url}/file`, download: "" }).click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-report]");
  if (!link) return;
  event.preventDefault();
  download(link).catch(notifyError);
});
