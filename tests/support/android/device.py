"""A stand-in for a phone, with a stateful screen and faults that tests switch on.

It tests the transport and our parsing, and says nothing about Android itself.
"""

import base64
import io
import itertools
import re
import shlex
import time

from PIL import Image

from tests.support.android.screens import APPS, LAUNCHER, ROW, App
from tests.support.android.transport import Transport
from tests.support.android.video import screenrecord

OWN_KEYBOARD = "com.example.keyboard/.Ime"
INPUT_METHOD = "com.github.uiautomator/.AdbKeyboard"
CLOCK_ERROR = -86_400
# Nothing in such a command has a meaning for a real shell.
_INERT = re.compile(r"""(?:[\w@%+=:,./ -]|'[^']*'|"'")*""", re.ASCII)


class Device:
    def __init__(self, state="ready"):
        self.natural_size, self.rotation, self.api_level = (360, 640), 0, 35
        self.installed = dict(APPS)
        self.keyboards, self.enabled_keyboards = {OWN_KEYBOARD, INPUT_METHOD}, {OWN_KEYBOARD}
        self.keyboard, self.dropped, self.black = OWN_KEYBOARD, "", False
        self.faults = {}
        """By the start of a command: a function of the stream, whose result replaces its own."""
        self.commands, self.files, self.lines, self.running = [], {}, [], {}
        self.recordings, self.log_start, self.keyboard_top = 0, 1.0, None
        self._pids = itertools.count(1000)
        self.front = self.start(LAUNCHER)
        self.transport = Transport(self._shell, state)
        self.serial = self.transport.address

    @property
    def size(self):
        return self.natural_size[:: -1 if self.rotation % 2 else 1]

    @property
    def inputs(self):
        return [each[1:] for each in self.commands if each[0] == "input"]

    def start(self, package):
        if package not in self.running:
            self.running[package] = App(package, next(self._pids), self.installed[package](self))
        self.front = self.running[package]
        return self.front

    def kill(self, package):
        self.log("ActivityManager", f"Killing {package}", LAUNCHER)
        if self.running.pop(package, None) is self.front:
            self.start(LAUNCHER)

    def log(self, tag, text, package, age=0):
        self.lines.append((time.time() + CLOCK_ERROR - age, self.running[package].pid, tag, text))

    def picture(self):
        return Image.new("RGB", self.size) if self.black else self.front.draw(self.size)

    def _shell(self, command, stream):
        assert _INERT.fullmatch(command), f"a shell would interpret {command!r}"
        self.commands.append(words := shlex.split(command))
        fault = next(
            (f for start, f in list(self.faults.items()) if command.startswith(start)), None
        )
        result = fault(stream) if fault else None
        if result is None and words[0] == "screenrecord":
            result = screenrecord(self, stream, words)
        elif result is None:
            result = getattr(self, f"_{words[0]}")(*words[1:])
        status, output = result if isinstance(result, tuple) else (0, result)
        if output:
            stream.write(output.encode() if isinstance(output, str) else output, 2 if status else 1)
        return status

    def _getprop(self, name):
        return f"{self.api_level}\n" if name == "ro.build.version.sdk" else "\n"

    def _date(self, _format):
        return f"{time.time() + CLOCK_ERROR:.9f}\n"

    def _wm(self, _size):
        return "Physical size: 1440x2560\nOverride size: {}x{}\n".format(*self.natural_size)

    def _dumpsys(self, service, section=""):
        if service == "display":
            return f"  mViewports=[DisplayViewport{{valid=true, orientation={self.rotation}}}]\n"
        if service == "input_method":
            hint = (self.front.focus and self.front.focus.hint) or "null"
            return f"  mInputEditorInfo:\n    hintText={hint} label=null\n"
        if section != ("displays" if self.api_level >= 29 else "windows"):
            return "WINDOW MANAGER\n"
        package = self.front.package
        kind = "id=3 type=ime" if self.api_level >= 34 else "type=ITYPE_IME"
        frame = "[0,{}][{},{}]".format(self.keyboard_top or 0, *self.size)
        shown = "true" if self.keyboard_top else "false"
        return (
            f"  mCurrentFocus=Window{{4a1b u0 {package}/{package}.Main}}\n"
            f"    InsetsSource {kind} frame={frame} visibleFrame={frame} visible={shown}\n"
        )

    def _pidof(self, package):
        return f"{self.running[package].pid}\n" if package in self.running else (1, "")

    def _test(self, _directory, path):
        return int(path not in [f"/proc/{app.pid}" for app in self.running.values()]), ""

    def _screencap(self, _png):
        self.picture().save(out := io.BytesIO(), "PNG", compress_level=1)
        return out.getvalue()

    def _uiautomator(self, _dump, path):
        self.files[path] = self.front.dump(self.size, self.rotation, self.api_level >= 35)
        return f"UI hierchary dumped to: {path}\n"

    def _cat(self, path):
        return self.files.get(path, (1, f"cat: {path}: No such file or directory\n"))

    def _rm(self, _force, path):
        self.files.pop(path, None)

    def _pm(self, _path, package):
        return f"package:/data/app/{package}/base.apk\n" if package in self.installed else (1, "")

    def _cmd(self, *words):
        return f"1 activities found:\n  Activity #0:\n    priority=0\n    {words[-1]}/.Main\n"

    def _am(self, verb, *words):
        if verb == "force-stop":
            return self.kill(words[0])
        if verb == "broadcast":
            assert INPUT_METHOD.startswith(words[words.index("-p") + 1]), "any app could listen"
            if received := self.keyboard == INPUT_METHOD:
                self._type(base64.b64decode(words[-1]).decode())
            return f"Broadcast completed: result={-1 if received else 0}\n"
        package, activity = words[words.index("-n") + 1].split("/")
        if activity != ".Main":
            return f"Error type 3\nError: Activity class {{{package}/{activity}}} does not exist.\n"
        if "-S" in words:
            self.kill(package)
        self.start(package)
        return "Status: ok\nComplete\n"

    def _settings(self, *_):
        return f"{self.keyboard}\n"

    def _ime(self, verb, *words):
        if verb == "list":
            return "\n".join(self.keyboards if "-a" in words else self.enabled_keyboards)
        if verb == "set":
            assert words[0] in self.enabled_keyboards
            self.keyboard = words[0]
        else:
            self.enabled_keyboards -= {words[0]}
            self.enabled_keyboards |= {words[0]} if verb == "enable" else set()
        return ""

    def _logcat(self, *words):
        if "epoch" in words:
            return f"--------- beginning of main\n     {self.log_start:.3f} 1 1 I init: up\n"
        since = float(words[words.index("-T") + 1])
        pids = [int(word[6:]) for word in words if word.startswith("--pid=")]
        return "".join(
            f"01-01 00:00:00.000 {pid} {pid} I {tag}: {text}\n"
            for at, pid, tag, text in self.lines
            if at >= since and pid in (pids or [pid])
            if f"{tag}:S" not in words
            if "*:S" not in words or any(word.startswith(f"{tag}:") for word in words)
        )

    def _input(self, verb, *words):
        if verb == "text":
            (text,) = words
            assert text.isascii(), "Android's `input text` cannot type this"
            self._type(text.replace("%s", " "))
        elif verb == "keyevent":
            for key in words:
                self._key(key.removeprefix("KEYCODE_"))
        elif verb == "tap":
            self.front.touch(self.size, *map(int, words))
        elif verb == "swipe":
            x, y, to_x, to_y, duration = map(int, words)
            if (x, y) == (to_x, to_y):
                self.front.touch(self.size, x, y, long=duration >= 500)
            self.front.scrolled = max(0, self.front.scrolled + (y - to_y) // ROW)
        else:
            assert verb in ("draganddrop", "keycombination")

    def _type(self, text):
        if self.front.focus:
            self.front.focus.insert("".join(each for each in text if each not in self.dropped))

    def _key(self, key):
        field = self.front.focus
        if key in ("HOME", "BACK"):
            self.start(LAUNCHER)
        elif key == "ENTER":
            self._type("\n")
        elif field and key in ("DEL", "FORWARD_DEL"):
            field.delete(field.cursor - (key == "DEL"))
