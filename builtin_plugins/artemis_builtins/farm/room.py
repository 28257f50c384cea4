"""Keeps workers from filling the server's disk."""

import shutil
from collections import Counter

from artemis_hookspecs import HostAPI, StoreError

_MIB = 2**20
_BLOCK = 4096


def need_room(host: HostAPI, size: int = 0) -> None:
    """Raises `StoreError`, which a worker takes as a reason to wait."""
    least = host.settings.get("farm.free_megabytes")
    if shutil.disk_usage(host.home).free - size < least * _MIB:
        raise StoreError(
            f"the server's disk would have under {least} MiB free (farm.free_megabytes); "
            "delete old tasks there"
        )


class Quota:
    """Counts what has been sent for each task, stored or not, since the server started."""

    def __init__(self, host: HostAPI) -> None:
        self._host = host
        self._sent: Counter[str] = Counter()

    def spend(self, task_id: str, size: int) -> str | None:
        """Returns the limit, in words, once the task is over it."""
        most = self._host.settings.get("farm.task_megabytes")
        # Even an empty file takes room.
        self._sent[task_id] += max(size, _BLOCK)
        return f"{most} MiB (farm.task_megabytes)" if self._sent[task_id] > most * _MIB else None

    def forget(self, task_id: str) -> None:
        self._sent.pop(task_id, None)
