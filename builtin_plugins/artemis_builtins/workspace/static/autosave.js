// One review's unsaved input, and the requests that save it. It knows nothing of the page.
//
// One request is in flight at a time. Its id and body stay as they are until the server answers,
// so a retry can never save twice. A reply never replaces a value that the user has changed.

import { call } from "../web/api.js";

const REPLY_TIMEOUT_MS = 15_000;

// `crypto.randomUUID` is missing when the console is embedded over plain HTTP.
function newRequestId() {
  const digit = () => (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16);
  return "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, digit);
}

const isRefusal = (error) => error?.status >= 400 && error.status < 500;

export class Autosave extends EventTarget {
  /** Saved values that differ from unsaved input, by field, until the user decides. */
  clashes = new Map();
  state = "untouched";
  error = null;
  /** While it is set, newer input waits for its own pause and does not follow a reply at once. */
  typing = false;
  #request = null;
  #sending = null;

  constructor(source, plugin, stored) {
    super();
    this.source = source;
    this.plugin = plugin;
    this.stored = stored;
    this.values = { ...stored.values };
  }

  get changes() {
    const entries = Object.entries(this.values);
    return Object.fromEntries(entries.filter(([id, value]) => value !== this.stored.values[id]));
  }

  /** What `restore` takes. An undecided field has no base, so that it clashes again. */
  get draft() {
    const undecided = Object.fromEntries([...this.clashes.keys()].map((id) => [id, null]));
    return { changes: this.changes, base: { ...this.stored.values, ...undecided } };
  }

  get unsaved() {
    return this.#request !== null || Object.keys(this.changes).length > 0;
  }

  get inConflict() {
    return this.error?.code === "revision_conflict";
  }

  set(id, value) {
    this.values[id] = value;
    this.#report(this.#sending || this.inConflict || this.clashes.size ? this.state : "waiting");
  }

  /** Resolves to whether everything is saved. */
  save() {
    return this.#alone(() => this.#sendAll());
  }

  #alone(work) {
    this.#sending ??= work().finally(() => {
      this.#sending = null;
    });
    return this.#sending;
  }

  async #sendAll() {
    this.#dropIfSuperseded();
    let first = true;
    while (this.unsaved && !this.clashes.size) {
      if (!first && this.typing) return this.#report("waiting");
      first = false;
      this.#request ??= {
        values: this.changes,
        expected_revision: this.stored.revision,
        request_id: newRequestId(),
      };
      this.#report("saving");
      try {
        const signal = AbortSignal.timeout(REPLY_TIMEOUT_MS);
        const address = `${this.source}/${this.plugin}?history=latest`;
        const reply = await call("PUT", address, this.#request, { signal });
        this.#merge(this.#own(reply), { ...this.stored.values, ...this.#request.values });
      } catch (error) {
        this.error = error;
        if (!this.#dropIfSuperseded()) return this.#report("failed");
      }
    }
    return this.#settle("saved");
  }

  /** A request that was refused, and so saved nothing, makes way for changed input. */
  #dropIfSuperseded() {
    const refused = isRefusal(this.error) && !this.inConflict;
    if (!refused || JSON.stringify(this.#request?.values) === JSON.stringify(this.changes)) {
      return false;
    }
    this.#request = null;
    this.error = null;
    return true;
  }

  /** Reads what is saved now and sets it against the input. It writes nothing. */
  async compare() {
    try {
      this.#merge(this.#own(await call("GET", this.source)), this.stored.values);
      this.#settle(this.unsaved ? "restored" : "saved");
    } catch (error) {
      this.error = error;
      this.#report("failed");
    }
  }

  /** Takes back input that was left unsaved, with the saved values that it started from. */
  restore({ changes, base }) {
    const known = Object.entries(changes).filter(([id]) => id in this.values);
    const latest = this.stored;
    const start = { ...latest.values, ...Object.fromEntries(known.map(([id]) => [id, base[id]])) };
    Object.assign(this.values, Object.fromEntries(known));
    this.#merge(latest, start);
    this.#settle(this.unsaved ? "restored" : "untouched");
  }

  /** The way out when a save cannot succeed. */
  discard() {
    return this.#alone(() => this.#returnToSaved());
  }

  // A save whose reply was lost may have been stored, so only the server knows what is saved.
  async #returnToSaved() {
    const [known, givenUp] = [this.stored, { ...this.values }];
    let latest = known;
    try {
      const signal = AbortSignal.timeout(REPLY_TIMEOUT_MS);
      latest = this.#own(await call("GET", this.source, undefined, { signal }));
    } catch (error) {
      if (!isRefusal(error)) {
        this.error = error;
        return this.#report("failed");
      }
    }
    this.clashes.clear();
    this.#merge({ ...latest, values: { ...known.values, ...latest.values } }, givenUp);
    if (this.unsaved) return this.#settle("restored");
    return this.#settle(latest.revision === known.revision ? "untouched" : "saved");
  }

  decide(id, value) {
    this.values[id] = value;
    this.clashes.delete(id);
    this.#settle("waiting");
  }

  #own(snapshot) {
    const own = snapshot.extensions.find(({ plugin_id }) => plugin_id === this.plugin);
    if (own) return own;
    throw Object.assign(new Error(), { status: 409, code: "plugin_not_enabled" });
  }

  #merge({ revision, values, history, by = history?.at(-1)?.updated_by }, base) {
    for (const [id, mine] of Object.entries(this.values)) {
      const theirs = values[id] ?? base[id];
      if (mine === base[id]) this.values[id] = theirs;
      else if (theirs !== base[id] && theirs !== mine) this.clashes.set(id, theirs);
    }
    this.stored = { revision, values: { ...base, ...values }, by };
    this.#request = null;
    this.error = null;
  }

  #settle(state) {
    return this.#report(this.clashes.size ? "clash" : state);
  }

  #report(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
    return !this.unsaved;
  }
}
