// Keeps `[data-live]` regions current. Other processes write to the same store, so pages ask.

import { fetchPage, notify } from "./api.js";
import { hasTypedText } from "./leaving.js";

const BUSY_MS = 1000;
const QUIET_MS = 5000;
const CONTROLS = "a, button, summary, input, select, textarea";

/** Repeats `work` while the tab is visible. A hidden tab costs the server nothing. */
export function poll(work, busy) {
  let failing = false;
  async function turn() {
    if (document.hidden) {
      document.addEventListener("visibilitychange", turn, { once: true });
      return;
    }
    try {
      await work();
      if (failing) notify("");
      failing = false;
    } catch (error) {
      failing = true;
      notify(error.message, 0);
    }
    wait();
  }
  const wait = () => setTimeout(turn, busy() && !failing ? BUSY_MS : QUIET_MS);
  wait();
}

const drawnFrom = new WeakMap();

/** Swaps an element for the server's newer one, keeping the focus and what was unfolded. */
export function renew(element, fresh) {
  const source = fresh.outerHTML;
  if (drawnFrom.get(element) === source) return false;
  const focused = [...element.querySelectorAll(CONTROLS)].indexOf(document.activeElement);
  const folds = fresh.querySelectorAll("details");
  element.querySelectorAll("details").forEach((fold, index) => {
    if (fold.open && folds[index]) folds[index].open = true;
  });
  element.replaceWith(fresh);
  drawnFrom.set(fresh, source);
  fresh.querySelectorAll(CONTROLS)[focused]?.focus({ preventScroll: true });
  return true;
}

let latestRequest = 0;

export async function refresh() {
  const thisRequest = ++latestRequest;
  const page = await fetchPage(location.href);
  if (thisRequest !== latestRequest) return;
  for (const region of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (fresh && !hasTypedText(region)) renew(region, fresh);
  }
}

const regions = document.querySelectorAll("[data-live]");
for (const region of regions) drawnFrom.set(region, region.outerHTML);
if (regions.length) poll(refresh, () => document.querySelector("[data-busy]"));
