"""A real adb server on a private loopback port, and test devices plugged into it."""

import os
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support.android.device import Device
from tests.support.waiting import eventually


class Bench:
    def __init__(self, port):
        self.address, self._port, self._devices = f"127.0.0.1:{port}", port, []

    def ask(self, request):
        with socket.create_connection(("127.0.0.1", self._port), 30) as connection:
            connection.sendall(f"{len(request):04x}{request}".encode())
            return connection.makefile("rb").read()[8:].decode()

    def state(self, device):
        states = dict(line.split("\t") for line in self.ask("host:devices").splitlines())
        return states.get(device.serial)

    def plug(self, state="ready"):
        self._devices.append(device := Device("ready" if state == "offline" else state))
        self._connect(device, "unauthorized" if state == "unauthorized" else "device")
        if state == "offline":
            device.transport.go_offline()
            eventually(lambda: self.state(device) == "offline")
        return device

    def replug(self, device):
        self.ask(f"host:disconnect:{device.serial}")
        eventually(lambda: self.state(device) is None)
        device.transport.state = "ready"
        self._connect(device, "device")

    def _connect(self, device, state):
        self.ask(f"host:connect:{device.serial}")
        eventually(lambda: self.state(device) == state, f"adb says {state}")

    def unplug_all(self):
        """Returns what went wrong inside the devices."""
        devices, self._devices = self._devices, []
        for device in devices:
            self.ask(f"host:disconnect:{device.serial}")
            device.transport.close()
        return [error for device in devices for error in device.transport.errors]

    def answers(self):
        with suppress(OSError):
            return self.ask("host:version")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


@contextmanager
def adb_server(folder):
    """It looks for no USB device, emulator or mDNS service, and makes its key in `folder`."""
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}
    env |= {"ADB_MDNS": "0", "ADB_EMU": "0", "ADB_USB": "0", "ADB_LOCAL_TRANSPORT_MAX_PORT": "0"}
    bench = Bench(port := free_port())
    command = ["adb", "-P", str(port), "nodaemon", "server"]
    with subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(lambda: server.poll() is not None or bench.answers(), "adb answers")
            assert server.poll() is None, "the adb server did not start"
            yield bench
        finally:
            server.kill()
