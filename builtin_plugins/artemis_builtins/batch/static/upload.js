// The chosen file, and questions about it to the console.

import { address, asBase64, call } from "../web/api.js";

const words = document.getElementById("sheets").dataset;
const [input, status, failure, result] = ["file", "status", "failure", "result"].map((id) =>
  document.getElementById(id),
);
const LARGEST = 6_000_000;
let newest = 0;

export const apiAddress = (name) =>
  address(`/api/sheets/${name}?language=${document.documentElement.lang}`);

export function fail(error) {
  failure.textContent = error.message;
  failure.hidden = false;
}

/** Calls `show` with the reply, unless a later question has overtaken it. */
export async function ask(name, body, show) {
  const mine = ++newest;
  failure.hidden = true;
  status.textContent = words.reading;
  result.ariaBusy = "true";
  try {
    const reply = await call("POST", apiAddress(name), body);
    if (mine !== newest) return;
    show(reply);
    result.hidden = false;
  } catch (error) {
    if (mine !== newest) return;
    fail(error);
  }
  status.textContent = "";
  result.ariaBusy = "false";
}

export function onUpload(listener) {
  // Otherwise choosing the same file again, once it has been corrected, would be no change.
  input.addEventListener("click", () => {
    input.value = "";
  });
  input.addEventListener("change", async () => {
    const [file] = input.files;
    const mine = ++newest;
    result.hidden = true;
    failure.hidden = true;
    status.textContent = "";
    if (!file) return;
    try {
      if (file.size > LARGEST) throw new Error(words.tooLarge);
      const content = await asBase64(file);
      if (mine === newest) listener({ filename: file.name, content, encoding: "base64" });
    } catch (error) {
      fail(error);
    }
  });
}
