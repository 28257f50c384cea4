"""What the captures of single windows share."""

import re

from artemis_hookspecs import N_

NO_WINDOW_YET = N_("no window had been used yet")
WINDOW_HIDDEN = N_("the window was closed or minimized")


def window_id(target: str) -> int | None:
    found = re.fullmatch(r"window:([0-9]{1,19})", target)
    return int(found[1]) if found else None
