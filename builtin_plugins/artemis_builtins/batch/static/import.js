// Previews a filled-in template, then runs exactly what was previewed.

import { submit } from "../web/actions.js";
import { address, call } from "../web/api.js";
import { caseName, element, fill, longText, showList, showRemarks } from "./lists.js";
import { ask, onUpload } from "./upload.js";

const form = document.getElementById("run");
const modes = JSON.parse(form.dataset.modes);
const originalParts = form.dataset.original && JSON.parse(form.dataset.original);
let previewed;

function howItRuns({ mode, device, plugins, rounds }) {
  const repeats = rounds > 1 && fill(form.dataset.rounds, { count: rounds });
  const facts = [modes[mode] ?? mode, device, ...plugins, repeats].filter(Boolean);
  return element("div", "row", ...facts.map((fact) => element("span", "chip", fact)));
}

function originalCase(original) {
  const parts = originalParts
    .filter(([key]) => original?.[key])
    .map(([key, name]) => element("p", "", element("small", "", name), "\n", original[key]));
  return parts.length ? longText("div", ...parts) : "";
}

function cells(each) {
  const prompt = longText(each.mode === "script" ? "pre" : "div", each.prompt);
  const original = originalParts ? [originalCase(each.original)] : [];
  return [caseName(each), prompt, howItRuns(each), ...original];
}

onUpload((upload) =>
  ask("check", upload, ({ cases, errors, warnings }) => {
    previewed = upload;
    form.elements.title.placeholder = upload.filename.replace(/\.\w+$/, "");
    form.querySelector("[role=alert]").hidden = true;
    showRemarks("errors", errors);
    showRemarks("warnings", warnings);
    showList("cases", cases, cells);
  }),
);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit(form, async () => {
    const { title, record } = form.elements;
    const options = { title: title.value || title.placeholder };
    if (record && record.checked !== record.defaultChecked) options.record = record.checked;
    const batch = await call("POST", address("/api/batches"), { ...previewed, ...options });
    return address(`/batches/${batch.id}`);
  });
});
