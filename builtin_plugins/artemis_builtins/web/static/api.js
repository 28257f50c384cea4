// Requests to the console, and the notice that tells how they went.

const root = document.documentElement.dataset.root;
const keyName = `artemis-key:${root}`;
const notice = document.getElementById("notice");
let noticeTimer;

// Signing in leaves the key for changes in the fragment, which no server ever receives.
function keepKey() {
  if (!location.hash.startsWith("#key=")) return;
  localStorage.setItem(keyName, location.hash.slice("#key=".length));
  history.replaceState(null, "", location.pathname + location.search);
}
keepKey();
if (document.getElementById("sign-in")) localStorage.removeItem(keyName);
addEventListener("hashchange", keepKey);

export const address = (path) => root + path;

/** `status` is 0 if no reply came, so the request may or may not have been carried out. */
export class RequestError extends Error {
  constructor(status, code, message) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

const unreachable = () => new RequestError(0, "unreachable", notice.dataset.offline);

export async function request(url, options = {}) {
  const headers = {
    "x-artemis-key": localStorage.getItem(keyName) ?? "",
    "x-artemis-language": document.documentElement.lang,
    ...options.headers,
  };
  const response = await fetch(url, { ...options, headers }).catch(() => {
    throw unreachable();
  });
  if (response.ok && options.method === "PUT") dispatchEvent(new Event("saved"));
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  const message =
    response.status === 401
      ? notice.dataset.signedOut
      : `${notice.dataset.refused} ${detail?.message ?? response.statusText}`;
  const error = new RequestError(response.status, detail?.code, message);
  throw Object.assign(error, { reason: detail?.message ?? message });
}

export async function call(method, url, body, options = {}) {
  const headers = { "content-type": "application/json" };
  const response = await request(url, { method, headers, body: JSON.stringify(body), ...options });
  return response.json().catch(() => {
    throw unreachable();
  });
}

export function asBase64(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export async function fetchPage(url) {
  const response = await request(url);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

/** Shows a message for a while, or with `seconds` 0 until the next one. "" removes it. */
export function notify(message, seconds = 6) {
  clearTimeout(noticeTimer);
  notice.textContent = message;
  if (message && seconds) noticeTimer = setTimeout(() => notify(""), seconds * 1000);
}

export const notifyError = (error) => notify(error.message, 12);
