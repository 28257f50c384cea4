// Filters, the picture viewer, keys and the theme. Every page can be read without it.
// It is no module, because browsers refuse modules on pages that are opened from disk.

(() => {
  const ROWS_AT_ONCE = 200;
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  function offerThemes() {
    const key = "artemis-report-theme";
    document.getElementById("theme").addEventListener("click", () => {
      const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
      root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
      remembering(() => localStorage.setItem(key, root.dataset.theme));
    });
    const chosen = remembering(() => localStorage.getItem(key));
    if (chosen) root.dataset.theme = chosen;
  }

  // A sandboxed page has no storage. Its theme then lasts for that page.
  function remembering(access) {
    try {
      return access();
    } catch {
      return null;
    }
  }

  function filterCases(search) {
    const standing = document.getElementById("standing");
    const lists = all(".listed table").map((table) => {
      const more = Object.assign(document.createElement("button"), { className: "button" });
      more.textContent = table.closest(".listed").dataset.more;
      table.after(more);
      const rows = all("tbody tr", table);
      const texts = rows.map((row) => [...row.cells].map((cell) => cell.textContent).join(" "));
      const list = { rows, more, texts: texts.map((text) => text.toLowerCase()) };
      more.addEventListener("click", () => show(list, list.limit + 5 * ROWS_AT_ONCE));
      return list;
    });

    function show(list, limit) {
      const words = search.value.toLowerCase().split(/\s+/);
      let found = 0;
      list.rows.forEach((row, index) => {
        const fits =
          (!standing.value || row.dataset.standing === standing.value) &&
          words.every((word) => list.texts[index].includes(word));
        row.classList.toggle("shown", fits && ++found <= limit);
      });
      list.limit = limit;
      list.more.hidden = found <= limit;
      return `${found} / ${list.rows.length}`;
    }

    function update() {
      const counts = lists.map((list) => show(list, ROWS_AT_ONCE));
      document.getElementById("matches").textContent = counts[0];
    }

    search.addEventListener("input", update);
    standing.addEventListener("change", update);
    // Going back restores what was typed, after the script has run.
    addEventListener("pageshow", update);
    update();
  }

  function viewPictures(viewer) {
    const figures = all("main figure:has(> a > img)");
    let current = 0;

    function show(index) {
      if (!figures[index]) return;
      current = index;
      const copy = figures[index].cloneNode(true);
      const heading = figures[index].closest("article, section").firstElementChild.textContent;
      copy.querySelector("figcaption").prepend(`${index + 1} / ${figures.length} · ${heading} · `);
      viewer.querySelector(".shown").replaceChildren(copy);
      if (!viewer.open) viewer.showModal();
    }

    document.addEventListener("click", (event) => {
      const link = event.target.closest("main a");
      if (!link || viewer.contains(link) || event.ctrlKey || event.metaKey) return;
      const own = figures.indexOf(link.parentElement);
      const index = own >= 0 ? own : figures.findIndex((it) => it.children[0].href === link.href);
      if (index < 0) return;
      event.preventDefault();
      show(index);
    });
    viewer.addEventListener("click", ({ target }) => {
      if (target === viewer || target.value === "close") viewer.close();
      else if (target.value) show(current + Number(target.value));
    });
  }

  // The player hears `step` when the reader chooses one, and sends `reach` as its video passes one.
  function followPlayer(player) {
    const numberOf = (step) => Number(step.id.slice("step-".length));

    function mark(step) {
      document.querySelector(".step[aria-current]")?.removeAttribute("aria-current");
      step?.setAttribute("aria-current", "step");
    }

    function choose(step, chosen) {
      if (!step) return;
      mark(step);
      const detail = { number: numberOf(step), moment: "after", chosen };
      Object.assign(player.dataset, { step: detail.number, moment: detail.moment });
      player.dispatchEvent(new CustomEvent("step", { detail }));
    }

    player.addEventListener("reach", ({ detail }) => {
      mark(document.getElementById(`step-${detail.number}`));
    });
    document.addEventListener("click", ({ target }) => {
      const named = target.closest("a[href^='#step-']")?.hash.slice(1);
      if (named) choose(document.getElementById(named), true);
      else if (!target.closest("a") && getSelection().isCollapsed) {
        choose(target.closest(".step"), true);
      }
    });
    const wanted = /^#step-\d+$/.test(location.hash) && document.querySelector(location.hash);
    const first = document.querySelector(".step.bad") ?? document.querySelector(".step");
    choose(wanted || first, Boolean(wanted));
  }

  function obeyKeys(event) {
    const typing = event.target.closest("input:not([type=range]), select, textarea");
    if (typing || event.isComposing || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key === " " ? "Space" : event.key;
    if (key === "Space" && event.target.closest("button")) return;
    const control = all("[aria-keyshortcuts]", document.querySelector("dialog[open]") ?? root).find(
      (it) => it.getAttribute("aria-keyshortcuts") === key && it.checkVisibility(),
    );
    if (!control) return;
    event.preventDefault();
    control.click();
  }

  offerThemes();
  document.addEventListener("keydown", obeyKeys);
  const parts = { search: filterCases, viewer: viewPictures, player: followPlayer };
  for (const [id, enliven] of Object.entries(parts)) {
    const element = document.getElementById(id);
    if (element) enliven(element);
  }
  root.classList.add("live");
})();
