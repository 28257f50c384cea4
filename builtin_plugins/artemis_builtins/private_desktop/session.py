"""The program that is a private desktop: `python session.py FOLDER WIDTHxHEIGHT`.

It starts the parts, prints the variables that lead to them as one line of JSON, and stops them
when its standard input closes. It imports only the standard library, to start quickly.
"""

import json
import os
import secrets
import socket
import struct
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

FAMILY_LOCAL = 256

# Services such as portals and file-system daemons would start on demand and slow every launch.
BUS_CONFIGURATION = """<busconfig>
  <type>session</type>
  <listen>unix:runtime=yes</listen>
  <auth>EXTERNAL</auth>
  <servicedir>services</servicedir>
  <policy context="default">
    <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/>
  </policy>
</busconfig>
"""
# A window that stands still is pictured sooner. GTK 3 keeps its animations, because browsers
# would tell pages that the user wants reduced motion.
GTK_SETTINGS = {
    "gtk-3.0": "gtk-cursor-blink=false",
    "gtk-4.0": "gtk-cursor-blink=false\ngtk-enable-animations=false",
}
ACCESSIBILITY_SERVICE = "/usr/share/dbus-1/services/org.a11y.Bus.service"


def write_authority(path: Path, display: str, cookie: bytes) -> None:
    fields = (socket.gethostname().encode(), display.encode(), b"MIT-MAGIC-COOKIE-1", cookie)
    entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
    path.write_bytes(struct.pack(">H", FAMILY_LOCAL) + entry)


def prepare(folder: Path) -> dict[str, str]:
    home = folder / "home"
    folders = {
        "HOME": home,
        "XDG_CONFIG_HOME": home / ".config",
        "XDG_CACHE_HOME": home / ".cache",
        "XDG_DATA_HOME": home / ".local/share",
        "XDG_STATE_HOME": home / ".local/state",
        "XDG_RUNTIME_DIR": folder / "run",
        "TMPDIR": folder / "tmp",
    }
    for path in (*folders.values(), folder / "services"):
        path.mkdir(mode=0o700, parents=True)
    for toolkit, settings in GTK_SETTINGS.items():
        (home / ".config" / toolkit).mkdir()
        (home / ".config" / toolkit / "settings.ini").write_text(f"[Settings]\n{settings}\n")
    (folder / "bus.conf").write_text(BUS_CONFIGURATION)
    (folder / "services/org.a11y.Bus.service").symlink_to(ACCESSIBILITY_SERVICE)
    return {name: str(path) for name, path in folders.items()} | {
        "XAUTHORITY": str(folder / "Xauthority"),
        "XDG_SESSION_TYPE": "x11",
        "GSETTINGS_BACKEND": "keyfile",
        # With no graphics card, GTK 4 would otherwise emulate one, slowly.
        "GSK_RENDERER": "cairo",
    }


def main(folder: Path, size: str) -> None:
    variables = prepare(folder)
    with ExitStack() as parts, (folder / "log").open("wb") as log:

        def start(*argv: str) -> str:
            """Start a part, and return the line that it prints when it is ready."""
            earlier = (folder / "log").stat().st_size
            part = subprocess.Popen(
                argv,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
            parts.callback(part.wait)
            # Only the X server has something outside the folder to remove: its socket.
            parts.callback(part.terminate if argv[0] == "Xvfb" else part.kill)
            assert part.stdout
            if not (line := part.stdout.readline().strip()):
                said = (folder / "log").read_bytes()[earlier:].decode(errors="replace")
                sys.exit(f"{argv[0]} did not start: {said[-1000:]}")
            return line

        authority, cookie = Path(variables["XAUTHORITY"]), secrets.token_bytes(16)
        write_authority(authority, "", cookie)
        number = start(
            *("Xvfb", "-displayfd", "1", "-screen", "0", f"{size}x24", "-dpi", "96"),
            # Without repeat (-r), a key whose release is late on a busy machine types once.
            *("-auth", str(authority), "-nolisten", "tcp", "-noreset", "-r", "-s", "0"),
            # White, because a black desktop would be taken for a capture that has failed.
            "-wr",
        )
        write_authority(authority, number, cookie)
        variables["DISPLAY"] = f":{number}"
        variables["DBUS_SESSION_BUS_ADDRESS"] = start(
            "dbus-daemon", f"--config-file={folder / 'bus.conf'}", "--nofork", "--print-address"
        )
        configuration = Path(__file__).with_name("openbox.xml")
        start(
            "openbox", "--sm-disable", "--config-file", str(configuration), "--startup", "echo up"
        )
        sys.stdout.write(json.dumps(variables) + "\n")
        sys.stdout.flush()
        sys.stdin.read()


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
