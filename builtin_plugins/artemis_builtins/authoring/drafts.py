"""A new plugin's id and folder. Nothing of the user's is ever written over."""

import re
import shlex
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

from artemis_hookspecs import InputError, Invocation

_TEMPLATES = Path(__file__).with_name("templates")
_ID = r"[a-z][a-z0-9-]{0,63}"


class Draft:
    def __init__(self, invocation: Invocation) -> None:
        self.folder: Path = invocation.args.folder
        try:
            taken = self.folder.exists() and any(p.name != ".git" for p in self.folder.iterdir())
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror}") from error
        if taken:
            raise InputError(f"{self.folder} is not empty; name a new folder")
        words = "-".join(re.findall(r"[a-z0-9]+", self.folder.resolve().name.lower()))
        self.id: str = (
            invocation.args.id or words.lstrip("0123456789-")[:64].rstrip("-") or "my-plugin"
        )
        if not re.fullmatch(_ID, self.id):
            raise InputError(
                f"--id: '{self.id}' must be up to 64 lowercase letters, digits or hyphens, "
                "starting with a letter"
            )
        host = invocation.host
        if self.id in {*host.plugins, *(p.id for p in host.packages.list() if p.bundled)}:
            raise InputError(f"'{self.id}' is a plugin of this host; choose another with --id")

    def from_template(self, kind: str) -> dict[str, str]:
        """The template's files, by name."""
        project = f"artemis-{self.id.removeprefix('artemis-')}"
        values = {"id": self.id, "project": project, "module": project.replace("-", "_")}
        if kind == "extension" and find_spec(values["module"]):
            raise InputError(f"the module {values['module']} exists; choose another id with --id")

        def filled(text: str) -> str:
            return re.sub(r"@(id|project|module)@", lambda name: values[name[1]], text)

        return {
            filled(path.relative_to(_TEMPLATES / kind).with_suffix("").as_posix()): filled(
                path.read_text("utf-8")
            )
            for path in sorted((_TEMPLATES / kind).rglob("*.template"))
        }

    def write(self, files: Mapping[str, str]) -> None:
        try:
            for name, text in files.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                with (self.folder / name).open("xb") as file:
                    file.write(text.encode())
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be written: {error.strerror}") from error

    def quoted(self, name: str = "") -> str:
        """A path in the folder, for a command that the user can paste."""
        return shlex.quote(str(self.folder / name))
