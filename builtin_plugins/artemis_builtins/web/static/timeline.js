// The step cards. A long task's are loaded a stretch at a time, a running task's as they come.

import { fetchPage, notifyError } from "./api.js";
import { poll, renew } from "./live.js";

export const steps = document.getElementById("steps");
const earlier = document.getElementById("earlier-steps");
const later = document.getElementById("later-steps");
const atOnce = Number(steps.dataset.atOnce);

export const numberOf = (step) => Number(step?.dataset.number ?? 0);
export const stepCount = () => Number(steps.dataset.count);
export const card = (number) => document.getElementById(`step-${number}`);
const first = () => numberOf(steps.firstElementChild);
const last = () => numberOf(steps.lastElementChild);

function showRange() {
  earlier.hidden = first() <= 1;
  later.hidden = last() >= stepCount();
  document.getElementById("step-count").textContent = stepCount();
}

async function load(offset) {
  const page = await fetchPage(`${steps.dataset.source}?offset=${offset}`);
  const fresh = page.getElementById("steps");
  const cards = [...fresh.children];
  // The cards on the page stay one unbroken stretch.
  if (cards.length && (offset > last() || numberOf(cards.at(-1)) < first() - 1)) {
    steps.replaceChildren();
  }
  const top = steps.firstElementChild;
  let changed = false;
  for (const each of cards) {
    const shown = card(numberOf(each));
    if (shown) changed = renew(shown, each) || changed;
    else steps.insertBefore(each, numberOf(each) < numberOf(top) ? top : null);
    changed ||= !shown;
  }
  steps.dataset.count = fresh.dataset.count;
  showRange();
  if (changed) steps.dispatchEvent(new Event("change"));
  return fresh;
}

/** The card of a step, loading the stretch that holds it if need be. */
export async function reach(number) {
  if (!card(number)) await load(Math.floor((number - 1) / atOnce) * atOnce);
  return card(number);
}

async function catchUp() {
  const fresh = await load(Math.max(0, last() - 1));
  if (fresh.dataset.state !== steps.dataset.state) location.reload();
}

showRange();
earlier.addEventListener("click", () => reach(first() - 1).catch(notifyError));
later.addEventListener("click", () => load(last()).catch(notifyError));
new IntersectionObserver(([entry]) => entry.isIntersecting && later.click(), {
  rootMargin: "400px",
}).observe(later);
if ("running" in steps.dataset) poll(catchUp, () => true);
