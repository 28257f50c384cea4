// Starts a task from a prompt, or a batch from a case file.

import { submit } from "./actions.js";
import { address, asBase64, call } from "./api.js";

const form = document.getElementById("new-task");
const fields = form.elements;
let recordingChosen = false;

function showSource() {
  for (const part of form.querySelectorAll("[data-source]")) {
    part.disabled = part.dataset.source !== fields.source.value;
    part.hidden = part.disabled;
  }
  if (fields.mode) fields.mode.selectedIndex = fields.source.value === "file" ? 0 : 1;
}

async function start() {
  const { source, file, ...options } = Object.fromEntries(new FormData(form));
  options.plugins = new FormData(form).getAll("plugins");
  // A box that was left alone must not override a case file's own setting.
  options.record = recordingChosen ? fields.record.checked : undefined;
  if (source === "prompt") {
    const task = await call("POST", address("/api/tasks"), options);
    return address(`/tasks/${task.id}`);
  }
  const upload = { filename: file.name, content: await asBase64(file), encoding: "base64" };
  const batch = await call("POST", address("/api/batches"), { ...options, ...upload });
  return address(`/batches/${batch.id}`);
}

for (const choice of fields.source) choice.addEventListener("change", showSource);
showSource();
fields.record?.addEventListener("change", () => {
  recordingChosen = true;
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(form, start);
});
