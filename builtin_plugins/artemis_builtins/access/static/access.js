// Shows a new token in place, since the reply is the only copy of it.

import { call } from "../web/api.js";
import { refresh } from "../web/live.js";

const form = document.getElementById("new-token");
const alert = form.querySelector("[role=alert]");
const created = document.getElementById("created");

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  alert.hidden = true;
  try {
    const { name, token } = await call("POST", form.action, Object.fromEntries(new FormData(form)));
    form.reset();
    created.hidden = false;
    created.firstChild.textContent = name;
    created.control.value = token;
    created.control.select();
    await refresh();
  } catch (error) {
    alert.textContent = error.message;
    alert.hidden = false;
  }
});
