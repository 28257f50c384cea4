"""Notices that tests have replaced the functions with which the host stores things."""

import builtins
import io
import json
import os
import pathlib
import sqlite3
import time


class Patches:
    def __init__(self) -> None:
        owners = (builtins, io, json, os, os.path, pathlib.Path, sqlite3, time)
        self._originals = [
            (vars(owner), name, value)
            for owner in owners
            for name, value in vars(owner).items()
            if callable(value) and not name.startswith("_")
        ]

    def active(self) -> bool:
        return any(now.get(name) is not value for now, name, value in self._originals)
