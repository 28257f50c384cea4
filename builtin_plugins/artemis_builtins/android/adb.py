"""The way to a phone: the user's adb server, and shell commands that say how they ended."""

import re
import shlex
import struct
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from socket import SHUT_RDWR

from adbutils import AdbClient, AdbConnection, AdbError, adb_path
from attrs import frozen

from artemis_hookspecs import InputError, UnavailableError

STDOUT, STDERR, EXIT = 1, 2, 3
_STREAMS = (STDOUT, STDERR)
MAX_OUTPUT = 64 * 2**20
MAX_COMMAND = 0xFFFF
"""Its length is sent as four hex digits."""
CONNECT_SECONDS = 10
_ADVICE = {
    "unauthorized": "unlock the phone and accept its USB debugging prompt",
    "offline": "wait until it has booted, or connect it again",
    "no permissions": "give this user access to the USB device with a udev rule",
    "missing": "connect it and turn on USB debugging",
}


class Unreachable(UnavailableError):
    """The phone cannot be reached, so the command was not sent."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Interrupted(Exception):
    """A command was sent and its end was not seen: it may still be running."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@frozen
class Device:
    serial: str
    state: str
    """`ready`, or adb's word for what keeps it from being so."""
    model: str = ""

    @property
    def advice(self) -> str:
        return "" if self.state == "ready" else _ADVICE.get(self.state, "boot it into Android")

    def __str__(self) -> str:
        return f"{self.serial} is {self.state}" + (f" ({self.advice})" if self.advice else "")


class _Connection(AdbConnection):  # type: ignore[misc]
    def _safe_connect(self) -> object:
        # adbutils would start a server here. As a tool's child, it would die with the task.
        return self._create_socket()

    def send_command(self, cmd: str) -> None:
        # adbutils sends only as much as the socket takes at once.
        data = cmd.encode()
        self.conn.sendall(b"%04x%b" % (len(data), data))

    def close(self) -> None:
        """Also wakes a thread that is reading."""
        with suppress(OSError):
            self.conn.shutdown(SHUT_RDWR)
        self.conn.close()


class Server(AdbClient):  # type: ignore[misc]
    """An adb server that someone else runs. It is never started or stopped from here."""

    def __init__(self, address: str) -> None:
        parts = re.fullmatch(r"([\w.-]{1,253}):(\d{1,5})", address, re.ASCII)
        if not parts or not 0 < int(parts[2]) < 2**16:
            raise InputError(f"android.server: '{address}' is not like 127.0.0.1:5037")
        super().__init__(parts[1], int(parts[2]))
        self.address = address

    def make_connection(self, timeout: float | None = None) -> AdbConnection:
        try:
            connection = _Connection(self.host, self.port)
        except (AdbError, UnicodeError) as error:
            message = f"no adb server answers at {self.address}; {self._start_advice()}"
            raise Unreachable("adb_unavailable", message) from error
        connection.conn.settimeout(timeout or CONNECT_SECONDS)
        return connection

    def _start_advice(self) -> str:
        port = "" if self.port == 5037 else f" -P {self.port}"
        try:
            return f"run `{shlex.quote(adb_path())}{port} start-server`, or set android.server"
        except AdbError:
            return f"install adb (Debian: `sudo apt install adb`) and run `adb{port} start-server`"

    def devices(self) -> list[Device]:
        try:
            listed = self.list(extended=True)
        except (AdbError, OSError, ValueError) as error:
            message = f"{self.address} does not answer as an adb server: {error}"
            raise Unreachable("adb_unavailable", message) from error
        # adbutils keeps only the first word of a state.
        states = {"device": "ready", "no": "no permissions"}
        return [
            Device(each.serial, states.get(each.state, each.state), each.tags.get("model", ""))
            for each in listed
        ]

    def ready(self, serial: str = "") -> Device:
        """The device with that serial or, with none, the only one that is ready."""
        devices = self.devices()
        seen = "; ".join(map(str, devices)) or f"adb sees none; {_ADVICE['missing']}"
        named = [each for each in devices if serial in ("", each.serial)]
        ready = [each for each in named if each.state == "ready"]
        if len(ready) == 1:
            return ready[0]
        if ready:
            message = f"several phones are ready: {seen}. Choose with `device: android:<serial>`"
            raise Unreachable("device_ambiguous", f"{message} or the setting android.serial")
        if not serial:
            raise Unreachable("device_missing", f"no phone is ready: {seen}")
        if not named:
            raise Unreachable("device_missing", f"the phone {serial} is not connected: {seen}")
        code = "device_unauthorized" if named[0].state == "unauthorized" else "device_offline"
        raise Unreachable(code, f"the phone {named[0]}")


@frozen
class Output:
    status: int
    stdout: bytes
    stderr: bytes

    @property
    def text(self) -> str:
        return self.stdout.decode(errors="replace")

    @property
    def words(self) -> str:
        """What it said, short enough for a message."""
        said = (self.stderr + self.stdout)[:400].decode(errors="replace")
        return " ".join(said.split()) or f"exit status {self.status}"


class Process:
    """A command that is running on the phone. Closing it hangs up on the command."""

    def __init__(self, connection: AdbConnection, name: str) -> None:
        self._connection, self._name = connection, name

    def packets(self, timeout: float | None) -> Iterator[tuple[int, bytes]]:
        """The shell protocol's packets, of which `EXIT` is the last."""
        connection, kind = self._connection, 0
        deadline = None if timeout is None else time.monotonic() + timeout
        try:
            while kind != EXIT:
                connection.conn.settimeout(deadline and max(deadline - time.monotonic(), 1e-6))
                kind, length = struct.unpack("<BI", connection.read_exact(5))
                if not (length == 1 if kind == EXIT else kind in _STREAMS and length <= MAX_OUTPUT):
                    raise Interrupted("device_offline", f"the answer to `{self._name}` is garbled")
                yield kind, connection.read_exact(length)
        except AdbError as error:
            message = f"`{self._name}` did not end within {timeout:g} seconds"
            raise Interrupted("device_timeout", message) from error
        except (EOFError, OSError) as error:
            message = f"the phone went offline during `{self._name}`"
            raise Interrupted("device_offline", message) from error

    def close(self) -> None:
        self._connection.close()


class Phone:
    def __init__(self, server: Server, serial: str) -> None:
        self.server, self.serial = server, serial

    def start(self, *argv: object) -> Process:
        """Every argument reaches the program as it is, whatever it means to a shell."""
        command = f"shell,v2,raw:{shlex.join(map(str, argv))}"
        if len(command.encode()) > MAX_COMMAND:
            message = (
                f"`{argv[0]}` with its arguments is over {MAX_COMMAND} bytes, too long for adb"
            )
            raise Unreachable("command_too_long", message)
        connection, sent = self.server.make_connection(), False
        try:
            connection.send_command(f"host:transport:{self.serial}")
            connection.check_okay()
            sent = True
            connection.send_command(command)
            connection.check_okay()
        except (AdbError, OSError) as error:
            connection.close()
            message = f"the phone {self.serial} did not take `{argv[0]}`: {error}"
            if sent:
                raise Interrupted("device_offline", message) from error
            self.server.ready(self.serial)
            raise Unreachable("device_offline", message) from error
        return Process(connection, str(argv[0]))

    def run(self, *argv: object, timeout: float = 30) -> Output:
        parts = {STDOUT: bytearray(), STDERR: bytearray(), EXIT: bytearray()}
        with closing(self.start(*argv)) as process:
            for kind, data in process.packets(timeout):
                parts[kind] += data
                if len(parts[kind]) > MAX_OUTPUT:
                    message = f"`{argv[0]}` printed more than {MAX_OUTPUT >> 20} MiB"
                    raise Interrupted("output_too_large", message)
        return Output(parts[EXIT][0], bytes(parts[STDOUT]), bytes(parts[STDERR]))

    def api_level(self) -> int:
        return int(self.run("getprop", "ro.build.version.sdk").text)
