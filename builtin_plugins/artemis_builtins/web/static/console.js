// What every page does.

import "./actions.js";
import "./downloads.js";
import "./live.js";
import "./local-time.js";
import "./preferences.js";
import "./search.js";
import "./shortcuts.js";
