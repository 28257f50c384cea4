// Shows how another tool's sheet is read, lets the user change that, and downloads the result.

import { notifyError, request } from "../web/api.js";
import { caseName, element, longText, place, showList, showRemarks } from "./lists.js";
import { apiAddress, ask, onUpload } from "./upload.js";

const list = document.getElementById("mappings");
const download = document.getElementById("download");
let upload;
let previewed;

const columnName = ({ letter, header }) => (header ? `${letter} · ${header}` : letter);

function mappingForm({ sheet }) {
  const form = document.getElementById("mapping").content.firstElementChild.cloneNode(true);
  form.dataset.sheet = sheet;
  form.querySelector("[data-name]").textContent = sheet;
  return form;
}

function showMapping(form, { used, header_row, columns, fields, labels }) {
  form.elements.used.checked = used;
  form.elements.header_row.value = header_row;
  form.querySelector("fieldset").hidden = !used;
  for (const select of form.querySelectorAll("select")) {
    const options = columns.map((column) => new Option(columnName(column), column.position));
    select.replaceChildren(select.options[0], ...options);
    select.value = fields[select.name]?.position ?? "";
  }
  const taken = [...Object.values(fields), ...labels].map(({ position }) => position);
  const unused = columns.filter(({ position }) => !taken.includes(position));
  form.querySelector("[data-unused]").textContent =
    unused.map(({ header, letter }) => header || letter).join(", ") || "–";
}

/** A new header row renames every column, so the mapping is then chosen afresh. */
function choice(form, changed) {
  const selects = changed === form.elements.header_row ? [] : form.querySelectorAll("select");
  const columns = [...selects].map(({ name, value }) => [name, value && Number(value)]);
  return {
    sheet: form.dataset.sheet,
    header_row: form.elements.header_row.valueAsNumber,
    columns: Object.fromEntries(columns),
  };
}

function cells(each) {
  const rows = [...new Set([each.rows[0], each.rows.at(-1)])].join("–");
  const source = element("span", "quiet", place({ sheet: each.sheet, row: rows }));
  return [caseName(each), longText("div", each.prompt), source];
}

function preview(sheets) {
  const body = { ...upload, sheets };
  download.disabled = true;
  ask("conversion", body, ({ mappings, cases, errors, skipped, warnings }) => {
    previewed = body;
    download.disabled = false;
    if (!sheets) list.replaceChildren(...mappings.map(mappingForm));
    // When no sheet was recognised, the user starts from the first.
    if (!sheets && errors.length && mappings.length) mappings[0].used = true;
    for (const [index, mapping] of mappings.entries()) showMapping(list.children[index], mapping);
    showRemarks("errors", errors);
    showRemarks("skipped", skipped);
    showRemarks("warnings", warnings);
    showList("cases", cases, cells);
  });
}

onUpload((chosen) => {
  upload = chosen;
  preview();
});

list.addEventListener("submit", (event) => event.preventDefault());
list.addEventListener("change", ({ target }) => {
  const used = [...list.children].filter((form) => form.elements.used.checked);
  if (used.every((form) => form.reportValidity())) {
    preview(used.map((form) => choice(form, target)));
  }
});

async function save() {
  const response = await request(apiAddress("converted"), {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(previewed),
  });
  const name = decodeURIComponent(response.headers.get("content-disposition").split("''")[1]);
  const href = URL.createObjectURL(await response.blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

download.addEventListener("click", () => save().catch(notifyError));
