// Shows a time in the reader's zone and language.

const format = new Intl.DateTimeFormat(document.documentElement.lang, {
  dateStyle: "medium",
  timeStyle: "short",
});

customElements.define(
  "local-time",
  class extends HTMLElement {
    connectedCallback() {
      const time = this.querySelector("time");
      time.textContent = format.format(new Date(time.dateTime));
    }
  },
);
