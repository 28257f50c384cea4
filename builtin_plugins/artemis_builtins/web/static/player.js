// Shows one step large: its picture, or else its calls and logs.
//
// Another player in `#player` keeps in step through it. It fires `step` with {number, moment,
// chosen}, where `chosen` marks a user's choice, and keeps the latest in `data-step` and
// `data-moment`. A `reach` event with {number} makes that step current without an echo.

import { notifyError } from "./api.js";
import { card, numberOf, reach, stepCount, steps } from "./timeline.js";

const player = document.getElementById("player");
const stage = document.getElementById("stage");
const strip = document.getElementById("strip");
const moments = document.getElementById("moments");
const fullSize = document.getElementById("full-size");
const follow = document.getElementById("follow");
const taskPicture = document.getElementById("task-picture");
const wanted = Number(document.getElementById("task").dataset.step ?? 0);

let current = 0;
let moment = "after";
let following = Boolean(follow) && !wanted;

function content(step) {
  const figure = step.querySelector(`[data-moment=${moment}]`);
  const copy = (figure ?? step.querySelector(".step-record")).cloneNode(true);
  copy.querySelector("figcaption")?.remove();
  for (const fold of copy.querySelectorAll("details:not([data-receipt])")) fold.open = true;
  // Other runners attach their one picture to the test, when it fails or ends.
  const ends = step === steps.querySelector("[data-status=failed]") || current === stepCount();
  if (taskPicture && ends && !figure) return [taskPicture.content.cloneNode(true), copy];
  const error = figure && step.querySelector(".step-error");
  return error ? [copy, error.cloneNode(true)] : [copy];
}

function draw() {
  follow?.setAttribute("aria-pressed", following);
  const step = card(current);
  if (!step) return;
  steps.querySelector("[aria-current]")?.removeAttribute("aria-current");
  step.ariaCurrent = "step";
  stage.replaceChildren(...content(step));
  const name = step.querySelector(".step-link").textContent;
  document.getElementById("stage-caption").textContent = `${current} / ${stepCount()} · ${name}`;
  moments.hidden = !step.querySelector(".shots");
  for (const button of moments.children) button.ariaPressed = button.value === moment;
  const picture = stage.querySelector("img");
  fullSize.hidden = !picture;
  fullSize.href = picture?.src ?? "";
  const near = [...steps.children].filter((each) => Math.abs(numberOf(each) - current) < 50);
  strip.replaceChildren(...near.map(stripMark));
}

function stripMark(step) {
  const mark = document.createElement("span");
  mark.dataset.step = numberOf(step);
  mark.dataset.status = step.dataset.status;
  mark.title = step.querySelector(".step-link").textContent;
  mark.classList.toggle("current", numberOf(step) === current);
  return mark;
}

function select(step, wantedMoment = "after") {
  current = numberOf(step);
  moment = wantedMoment;
  Object.assign(player.dataset, { step: current, moment });
  draw();
}

function show(step, wantedMoment, chosen = false) {
  select(step, wantedMoment);
  player.dispatchEvent(new CustomEvent("step", { detail: { number: current, moment, chosen } }));
}

function showLatest() {
  const picture = [...steps.querySelectorAll(".shots img")].at(-1);
  const step = picture?.closest(".step") ?? steps.lastElementChild;
  show(step, following ? picture?.closest("figure").dataset.moment : "after");
}

function reveal(step) {
  const beside = getComputedStyle(player.closest("#replay")).position === "sticky";
  (beside ? step : player).scrollIntoView({ block: "nearest" });
}

async function choose(number, chosenMoment) {
  if (number < 1 || number > stepCount()) return;
  following = false;
  const step = await reach(number);
  show(step, chosenMoment, true);
  reveal(step);
  const address = new URL(location);
  address.searchParams.set("step", number);
  history.replaceState(null, "", address);
}

document.addEventListener("click", (event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  const target = event.target;
  const pointer = target.closest("a[data-step], #strip [data-step]");
  const move = target.closest("[data-move]");
  const ownsClick = target.closest("a:not(.step-link), details") || !getSelection().isCollapsed;
  const step = ownsClick && !target.closest(".step-link") ? null : target.closest(".step");
  if (!(pointer || move || step)) return;
  event.preventDefault();
  const number = move
    ? current + Number(move.dataset.move)
    : Number(pointer?.dataset.step ?? numberOf(step));
  choose(number, target.closest("figure")?.dataset.moment).catch(notifyError);
});

moments.addEventListener("click", (event) => {
  if (event.target.value) show(card(current), event.target.value, true);
});

player.addEventListener("reach", ({ detail }) => {
  following = false;
  reach(detail.number).then((step) => step && select(step), notifyError);
});

follow?.addEventListener("click", async () => {
  following = !following;
  if (!following) return draw();
  const address = new URL(location);
  address.searchParams.delete("step");
  history.replaceState(null, "", address);
  if (stepCount()) await reach(stepCount());
  showLatest();
});

steps.addEventListener("change", () => (following ? showLatest() : draw()));

const trouble = steps.querySelector("[data-status=failed], [data-status=interrupted]");
if (wanted) {
  show(card(wanted), "after", true);
  reveal(card(wanted));
} else if (trouble && !following) show(trouble);
else if (following || numberOf(steps.lastElementChild) === stepCount()) showLatest();
else show(steps.firstElementChild);
