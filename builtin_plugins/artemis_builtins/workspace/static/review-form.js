// Ties a review form's controls to its autosave.

import { guard, leave } from "../web/leaving.js";
import { Autosave } from "./autosave.js";
import { reveal } from "./panels.js";

const PAUSE_MS = 600;

export function connect(form) {
  const { source, plugin, stored } = form.dataset;
  const review = new Autosave(source, plugin, JSON.parse(stored));
  const status = form.querySelector(".review-status");
  const words = JSON.parse(status.dataset.words);
  const draftKey = `artemis-draft:${source}/${plugin}`;
  const idOf = (control) => control.closest("[data-field]").dataset.field;
  let composing = null;
  let timer;

  function drawField(field) {
    const value = review.values[field.dataset.field];
    for (const option of field.querySelectorAll(".segments > button")) {
      option.ariaPressed = option.value === value;
      option.hidden = option.matches(".retired") && option.value !== value;
    }
    const text = field.querySelector("textarea");
    if (text) {
      if (text !== composing && text.value !== value) text.value = value;
      // The limit counts code points, which `maxlength` does not.
      const length = [...value].length;
      const counter = field.querySelector(".length");
      counter.textContent = `${length} / ${text.dataset.limit}`;
      counter.hidden = length < text.dataset.limit * 0.8;
      text.ariaInvalid = length > text.dataset.limit;
    }
    const theirs = review.clashes.get(field.dataset.field);
    const clash = field.querySelector(".clash");
    const quoted = clash.querySelector("p");
    clash.hidden = theirs === undefined;
    quoted.textContent = theirs || quoted.dataset.empty;
  }

  // The API names a field by its id, which a reviewer has never seen.
  function withLabels(reason) {
    const label = (id) => form.querySelector(`[data-field="${id}"] > .name`)?.textContent ?? id;
    return reason.replace(/(?<=^|; )\w+(?=: )/g, label);
  }

  function draw() {
    form.querySelectorAll("[data-field]").forEach(drawField);
    const failure = review.state === "failed" ? review.error : null;
    const lines = [words[failure?.code] ?? words[review.state]];
    if (failure?.code === "invalid_value") lines.push(withLabels(failure.reason));
    else if (failure && !words[failure.code]) lines.push(failure.message);
    if (status.textContent !== lines.join("\n")) status.textContent = lines.join("\n");
    status.dataset.state = review.state;
    const author = form.querySelector(".review-author");
    author.textContent = author.dataset.words.replace("{name}", () => review.stored.by);
    // With one token for everybody, there is no name to tell.
    author.hidden = !review.stored.by || review.stored.by === "console";
    form.querySelector(".compare").hidden = !review.inConflict;
    form.querySelector(".discard").hidden = !["failed", "restored"].includes(review.state);
    if (failure) reveal(form);
    if (review.state === "clash" && !form.querySelector("textarea:focus")) showClash();
  }

  function showClash() {
    reveal(form);
    form.querySelector(".clash:not([hidden])").scrollIntoView({ block: "nearest" });
  }

  // Unsaved input outlives a reload, which is what most people answer a conflict with.
  function keepDraft() {
    if (review.unsaved) sessionStorage.setItem(draftKey, JSON.stringify(review.draft));
    else sessionStorage.removeItem(draftKey);
  }

  function stopWaiting() {
    clearTimeout(timer);
    review.typing = false;
  }

  async function saveNow() {
    stopWaiting();
    const saved = review.state === "untouched" || (await review.save());
    if (!saved) {
      reveal(form);
      // In a shared column, the reason for staying may be scrolled out of sight.
      if (form.closest(".shared")) status.scrollIntoView({ block: "nearest" });
    }
    return saved;
  }

  function autosave() {
    stopWaiting();
    if (!review.inConflict && !review.clashes.size) review.save();
  }

  function typed(event) {
    stopWaiting();
    review.typing = true;
    if (composing || event.isComposing) return;
    review.set(idOf(event.target), event.target.value);
    timer = setTimeout(autosave, PAUSE_MS);
  }

  function choose(option) {
    const id = idOf(option);
    review.set(id, review.values[id] === option.value ? "" : option.value);
    reveal(form);
    autosave();
  }

  function decide(button) {
    const id = idOf(button);
    const [mine, theirs] = [review.values[id], review.clashes.get(id)];
    const both = [theirs, mine].filter(Boolean).join("\n");
    review.decide(id, { mine, theirs, both }[button.dataset.keep]);
    autosave();
  }

  form.addEventListener("input", typed);
  form.addEventListener("compositionstart", (event) => {
    composing = event.target;
    typed(event);
  });
  form.addEventListener("compositionend", (event) => {
    composing = null;
    typed(event);
  });
  form.addEventListener("click", ({ target }) => {
    const button = target.closest("button");
    if (button?.matches(".segments > *")) choose(button);
    else if (button?.matches("[data-keep]")) decide(button);
    else if (button?.matches(".compare")) review.compare();
    else if (button?.matches(".discard")) review.discard();
    else if (button?.dataset.go) leave(button.dataset.go);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
    form.requestSubmit();
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    saveNow();
  });
  guard(() => review.unsaved || composing !== null, saveNow);

  const draft = sessionStorage.getItem(draftKey);
  review.addEventListener("change", draw);
  review.addEventListener("change", keepDraft);
  if (draft) review.restore(JSON.parse(draft));
  if (review.unsaved) reveal(form);
  draw();
}
