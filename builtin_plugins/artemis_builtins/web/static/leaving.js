// Leaving a page: what can be saved is saved first, and anything else brings a warning.

const guards = [];

/** `unsaved()` says whether input would be lost. `save()` resolves to whether it is safe now. */
export function guard(unsaved, save = async () => true) {
  guards.push({ unsaved, save });
}

export async function saveAll() {
  const saved = await Promise.all(guards.map(({ save }) => save()));
  return saved.every(Boolean);
}

export async function leave(url) {
  if (!(await saveAll())) return;
  if (url) location.assign(url);
  else location.reload();
}

export function hasTypedText(form) {
  const fields = form.querySelectorAll("textarea, input:not([type])");
  return (
    !("sent" in form.dataset) && [...fields].some((field) => field.value !== field.defaultValue)
  );
}

guard(() => [...document.querySelectorAll("form[data-guard]")].some(hasTypedText));

addEventListener("beforeunload", (event) => {
  if (guards.some(({ unsaved }) => unsaved())) event.preventDefault();
});

// On the window, so that every handler on the document has had its turn.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([download], [target], [href^='#'])");
  const modified = event.ctrlKey || event.metaKey || event.shiftKey || event.altKey;
  if (!link || modified || event.defaultPrevented) return;
  if (!guards.some(({ unsaved }) => unsaved())) return;
  event.preventDefault();
  leave(link.href);
});
