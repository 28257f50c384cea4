// The panels and review forms of a task's page.

import { connect } from "./review-form.js";

document.querySelectorAll("form.review").forEach(connect);

// The keys run on through every form, so that each leads to one choice.
const choices = document.querySelectorAll(".review .segments > button:not(.retired, :disabled)");
[...choices].slice(0, 9).forEach((choice, index) => {
  choice.ariaKeyShortcuts = index + 1;
});
// The note belongs with the first choices.
const NOTE = ".review textarea:not([readonly])";
const note = choices[0]?.form.querySelector(NOTE) ?? document.querySelector(NOTE);
note?.setAttribute("aria-keyshortcuts", "e");
