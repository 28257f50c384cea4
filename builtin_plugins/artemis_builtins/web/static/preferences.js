// Choices of one browser. They are cookies so that the server draws the page right at once.

import { leave } from "./leaving.js";

export function remember(name, value) {
  // biome-ignore lint/suspicious/noDocumentCookie: cookieStore is missing on plain HTTP.
  document.cookie = `artemis-${name}=${value}; path=/; max-age=31536000; samesite=lax`;
}

document.getElementById("switch-theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  remember("theme", dataset.theme === system ? "auto" : dataset.theme);
});

document.querySelector("[data-language]")?.addEventListener("click", (event) => {
  remember("language", event.currentTarget.dataset.language);
  leave();
});
