"""`artemis plugin new`."""

import shlex

from artemis_builtins.authoring.drafts import Draft
from artemis_hookspecs import Invocation


def new(invocation: Invocation) -> None:
    draft, kind = Draft(invocation), invocation.args.kind
    draft.write(files := draft.from_template(kind))
    folder = draft.quoted()
    enable = [f"artemis plugin install {folder}", f"artemis plugin enable {draft.id}"]
    run = f"artemis run {draft.quoted('cases.yaml')}"
    what, commands = {
        "tool": ("tool package", [*enable, run]),
        "workspace": ("workspace package", [*enable, "artemis serve"]),
        "extension": ("extension", [f"pip install -e {shlex.quote(str(draft.folder.absolute()))}"]),
    }[kind]
    lines = [f"Made the {what} '{draft.id}' in {draft.folder}. Its README says more. Next:"]
    lines += [f"  {each}" for each in (f"artemis check {folder} --live", *commands)]
    data = {"id": draft.id, "kind": kind, "path": draft.folder.absolute(), "files": list(files)}
    invocation.show(data, "\n".join(lines))
