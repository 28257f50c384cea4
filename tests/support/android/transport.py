"""The device's end of the ADB transport protocol, on the loopback interface.

It runs no programs: each shell command is handed to a Python function.
"""

import itertools
import os
import socket
import struct
import threading
import traceback
from contextlib import suppress

BANNER = b"device::ro.product.model=Loopback;features=shell_v2,cmd"
VERSION, MAX_PAYLOAD = 0x01000001, 2**18


class HungUp(Exception):
    pass


class Stream:
    def __init__(self, link, own, peer):
        self._link, self._ids = link, (own, peer)
        self.closed, self.acknowledged = threading.Event(), threading.Semaphore(0)

    def write(self, data, channel=1):
        packet = struct.pack("<BI", channel, len(data)) + data
        for start in range(0, len(packet), MAX_PAYLOAD):
            if self.closed.is_set():
                raise HungUp
            self._link.send(b"WRTE", *self._ids, packet[start : start + MAX_PAYLOAD])
            self.acknowledged.acquire()

    def hang_up(self):
        self.closed.set()
        self.acknowledged.release()

    def serve(self, shell, command):
        try:
            self.write(bytes([shell(command, self)]), channel=3)
        except HungUp:
            pass
        except Exception:
            self._link.transport.errors.append(traceback.format_exc())
        self._link.send(b"CLSE", *self._ids)


class Link:
    """One connection from the adb server."""

    def __init__(self, transport, connection):
        self.transport, self._socket = transport, connection
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._streams, self._numbers, self._sending = {}, itertools.count(1), threading.Lock()

    def send(self, word, first, second, data=b""):
        (code,) = struct.unpack("<I", word)
        header = struct.pack("<6I", code, first, second, len(data), sum(data), code ^ 0xFFFFFFFF)
        with self._sending, suppress(OSError):
            self._socket.sendall(header + data)

    def serve(self):
        with self._socket, self._socket.makefile("rb") as incoming, suppress(OSError):
            while len(header := incoming.read(24)) == 24:
                word, first, second, length = struct.unpack("<4s3I", header[:16])
                self._handle(word, first, second, incoming.read(length))
        for stream in self._streams.values():
            stream.hang_up()

    def _handle(self, word, first, second, data):
        stream = self._streams.get(second)
        if word == b"CNXN" and self.transport.state == "ready":
            self.send(b"CNXN", VERSION, MAX_PAYLOAD, BANNER)
        elif word in (b"CNXN", b"AUTH") and self.transport.state == "unauthorized":
            # Every signature is turned down, and nobody accepts the key that is then offered.
            if word == b"CNXN" or first != 3:
                self.send(b"AUTH", 1, 0, os.urandom(20))
        elif word == b"OPEN":
            self._open(first, *data.rstrip(b"\0").decode().split(":", 1))
        elif word == b"OKAY" and stream:
            stream.acknowledged.release()
        elif word == b"CLSE" and stream:
            self._streams.pop(second).hang_up()

    def _open(self, peer, service, command):
        if not service.startswith("shell,v2"):
            self.send(b"CLSE", 0, peer)
            return
        own = next(self._numbers)
        stream = self._streams[own] = Stream(self, own, peer)
        self.send(b"OKAY", own, peer)
        arguments = (self.transport.shell, command)
        threading.Thread(target=stream.serve, args=arguments, daemon=True).start()

    def cut(self):
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


class Transport:
    """`state` is `ready`, `unauthorized`, or `offline`, in which it answers nothing."""

    def __init__(self, shell, state):
        self.shell, self.state, self.errors, self._links = shell, state, [], []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with self._listener, suppress(OSError):
            while True:
                self._links.append(link := Link(self, self._listener.accept()[0]))
                threading.Thread(target=link.serve, daemon=True).start()

    def go_offline(self):
        self.state = "offline"
        for link in self._links:
            link.cut()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self.go_offline()
