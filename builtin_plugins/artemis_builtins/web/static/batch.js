// A batch's page. Plugins' sections are slow to make, so they come once, when it has ended.

import { fetchPage, notifyError } from "./api.js";

const ended = new MutationObserver(load);

async function load() {
  const source = document.getElementById("summary").dataset.sections;
  if (!source) return;
  ended.disconnect();
  try {
    const fresh = (await fetchPage(source)).getElementById("sections");
    fresh.hidden = fresh.childElementCount === 0;
    document.getElementById("sections").replaceWith(fresh);
  } catch (error) {
    notifyError(error);
  }
}

ended.observe(document.getElementById("main"), { childList: true });
load();
