// Ties <video-replay> to the console's task page: its steps, its live updates and its server.

import "./replay-basics.js";
import "./replay-picture.js";
import "./replay-timeline.js";
import "./video-replay.js";

const POLL_MS = 700;
const PREFERENCES = "artemis-replay";

const links = document.getElementById("replay-script").dataset;
const player = document.getElementById("player");
const replay = player.querySelector("video-replay");
const follow = document.getElementById("follow");
const speed = replay.querySelector("[data-part=speed]");
const skip = replay.querySelector("[data-part=skip]");

replay.addresses = {
  video: (file) => `${links.video}/${file}`,
  frame: (resource, time) => `${links.frame}?${new URLSearchParams({ resource, time })}`,
};

function showCurrentStep() {
  if (follow?.ariaPressed === "true") replay.follow(true);
  else if (player.dataset.step) replay.showStep(Number(player.dataset.step), player.dataset.moment);
}
player.addEventListener("step", showCurrentStep);
follow?.addEventListener("click", () => replay.follow(follow.ariaPressed === "true"));

replay.addEventListener("reach", ({ detail }) => {
  player.dispatchEvent(new CustomEvent("reach", { detail }));
});
replay.addEventListener("pick", ({ detail }) => {
  const link = document.createElement("a");
  link.dataset.step = detail.number;
  player.append(link);
  link.click();
  link.remove();
});

const kept = new URLSearchParams(localStorage.getItem(PREFERENCES) ?? "");
speed.value = kept.get("speed") ?? "1";
skip.ariaPressed = kept.get("skip") === "true";
function keepPreferences() {
  const chosen = { speed: speed.value, skip: skip.ariaPressed };
  localStorage.setItem(PREFERENCES, new URLSearchParams(chosen));
}
speed.addEventListener("change", keepPreferences);
skip.addEventListener("click", keepPreferences);

let steps = [];
let settled = 0;

/** Returns whether the timeline is final. Of the steps, only the last seconds' can still change. */
async function update() {
  const response = await fetch(`${links.timeline}&offset=${settled}`);
  if (!response.ok) return response.status < 500;
  const timeline = await response.json();
  steps = [...steps.slice(0, settled), ...timeline.steps];
  // A step without calls takes its source from the one before, so it must not come first.
  const isOld = (step) => step.end < timeline.duration - 10_000 && step.calls;
  settled = Math.max(0, steps.findLastIndex(isOld));
  replay.load({ ...timeline, steps });
  return timeline.finished;
}

async function keepCurrent() {
  // The page itself says so when the server cannot be reached.
  const unreachable = (error) => (error instanceof TypeError ? false : Promise.reject(error));
  const final = !(document.hidden && steps.length) && (await update().catch(unreachable));
  if (!final) setTimeout(keepCurrent, POLL_MS);
}

showCurrentStep();
keepCurrent();
