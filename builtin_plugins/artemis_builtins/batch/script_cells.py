"""The slips that people make when they type a script into a cell."""

import re

from artemis_hookspecs import N_

_STARTS_AS_SCRIPT = re.compile(r"- +(name|call|launch|click|type|press|expect|wait):")
_SLIPS = (
    (
        re.compile(r"""[{\[][^"'\n]*， *\w+:"""),
        N_("line {line} has the full-width comma '，' between values; write ',' instead"),
    ),
    (
        re.compile(r"(^[ -]*|[{,] *)[a-z_]+ *：", re.MULTILINE),
        N_("line {line} has the full-width colon '：'; write ':' and a space instead"),
    ),
    (
        re.compile(r"^ *-[a-z_]+:|^[ -]*[a-z_]+:[^\s/]", re.MULTILINE),
        N_("line {line} needs a space after '-' and after ':', as in '- call: files.read'"),
    ),
    (
        re.compile(r"\A(?![\s\S]*^ *(- |steps:|[\[{]))", re.MULTILINE),
        N_("is not a script, whose steps each start with '- '; for plain words use the mode flash"),
    ),
)


def looks_like_script(text: str) -> bool:
    return bool(_STARTS_AS_SCRIPT.match(text))


def slip_in(script: str) -> tuple[str, int] | None:
    """A message and a line for a script that could not be parsed, if the cause is a usual one."""
    for pattern, message in _SLIPS:
        if found := pattern.search(script):
            return message, script.count("\n", 0, found.end()) + 1
    return None
