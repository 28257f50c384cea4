// Fills the lists of cases and remarks. A sheet's text only ever goes in as text.

const words = document.getElementById("sheets").dataset;
const AT_A_TIME = 100;

export const fill = (text, values) => text.replace(/\{(\w+)\}/g, (_, name) => values[name]);

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

/** Shows `items` in a section, a hundred at a time. `cells(item)` gives a row's contents. */
export function showList(id, items, cells) {
  const section = document.getElementById(id);
  const body = section.querySelector("tbody");
  const more = section.querySelector("[data-more]");
  section.hidden = items.length === 0;
  section.querySelector("[data-count]").textContent = items.length;
  body.replaceChildren();
  more.onclick = () => {
    for (const item of items.slice(body.rows.length, body.rows.length + AT_A_TIME)) {
      body.append(element("tr", "", ...cells(item).map((cell) => element("td", "", cell))));
    }
    more.hidden = body.rows.length === items.length;
    more.textContent = fill(words.more, { count: items.length - body.rows.length });
  };
  more.onclick();
}

export function place({ sheet, row, column, header }) {
  const at = row && fill(column ? words.cell : words.place, { row, column });
  return [sheet, at, header].filter(Boolean).join(" · ") || words.wholeFile;
}

export const showRemarks = (id, remarks) =>
  showList(id, remarks, (remark) => [place(remark), remark.message]);

export const caseName = ({ id, title }) =>
  element("div", "", element("div", "case-id", id), element("strong", "", title));

/** Long text scrolls in its cell, which the keyboard must then be able to reach. */
export function longText(tag, ...children) {
  return Object.assign(element(tag, "long lines", ...children), { tabIndex: 0 });
}
