// Filters a list as the user types, keeping the filters in the address.

import { notifyError } from "./api.js";
import { refresh } from "./live.js";

const form = document.querySelector("form.filters");
let timer;

function apply() {
  clearTimeout(timer);
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  refresh().catch(notifyError);
}

function typed(event) {
  clearTimeout(timer);
  if (!event.isComposing) timer = setTimeout(apply, 150);
}

form?.addEventListener("input", typed);
form?.addEventListener("compositionend", typed);
form?.addEventListener("submit", (event) => {
  event.preventDefault();
  apply();
});
