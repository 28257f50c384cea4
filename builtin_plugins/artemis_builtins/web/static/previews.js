// Logs and tools' replies can be large, so they are read when they are unfolded.

import { call, notifyError, request } from "./api.js";

const PREVIEW_BYTES = 64 * 1024;

async function fileText({ preview, cut }) {
  const response = await request(preview, { headers: { range: `bytes=0-${PREVIEW_BYTES - 1}` } });
  const size = Number(response.headers.get("content-range")?.split("/")[1]);
  return (await response.text()) + (size > PREVIEW_BYTES ? `\n… ${cut}` : "");
}

async function replyText({ receipt, callId }) {
  const [step] = (await call("GET", receipt)).steps;
  return JSON.stringify(step.calls.find(({ id }) => id === callId).data, null, 2);
}

async function fill(fold) {
  if (!fold.matches("[open]:is([data-preview], [data-receipt])")) return;
  const text = fold.querySelector("pre");
  text.textContent ||= await (fold.dataset.preview ? fileText : replyText)(fold.dataset);
}

document.addEventListener("toggle", (event) => fill(event.target).catch(notifyError), true);
