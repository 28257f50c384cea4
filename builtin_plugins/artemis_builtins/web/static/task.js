// A task's page.

import { call, fetchPage, notify, notifyError } from "./api.js";
import { leave } from "./leaving.js";
import { remember } from "./preferences.js";
import "./previews.js";
import "./player.js";

const task = document.getElementById("task");
const cinema = document.getElementById("cinema");
const nextFailure = document.getElementById("next-failure");

cinema.ariaPressed = task.classList.contains("cinema");
cinema.addEventListener("click", () => {
  const on = task.classList.toggle("cinema");
  cinema.ariaPressed = on;
  remember("layout", on ? "cinema" : "floating");
  document.getElementById("replay").scrollIntoView({ block: "nearest" });
});

async function goToNextFailure() {
  const found = await call("GET", nextFailure.dataset.source);
  if (found) await leave(nextFailure.dataset.then.replace("/tasks/ID", `/tasks/${found.id}`));
  else notify(nextFailure.dataset.none);
}
nextFailure.addEventListener("click", () => goToNextFailure().catch(notifyError));

let latestLoad = 0;
async function loadFindings() {
  const load = ++latestLoad;
  const page = await fetchPage(task.dataset.findings);
  if (load !== latestLoad) return;
  for (const id of ["checks", "sections"]) {
    const [shown, fresh] = [document.getElementById(id), page.getElementById(id)];
    // What has not changed keeps its selection and its open parts.
    if (shown.textContent !== fresh.textContent) shown.replaceWith(fresh);
  }
}
if (document.getElementById("checks").ariaBusy) {
  addEventListener("load", () => loadFindings().catch(notifyError));
}
// A plugin's section may be worked out from the review. If this fails, it is only stale.
addEventListener("saved", () => loadFindings().catch(() => {}));
