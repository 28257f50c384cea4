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

async function loadFindings(source) {
  const page = await fetchPage(source);
  for (const id of ["checks", "sections"]) {
    document.getElementById(id).replaceWith(page.getElementById(id));
  }
}
const { source } = document.getElementById("checks").dataset;
if (source) addEventListener("load", () => loadFindings(source).catch(notifyError));
