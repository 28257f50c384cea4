"""pytest fixtures for plugin authors: `pytest_plugins = ["artemis_host.testing"]`."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import pytest

from artemis_host.host import Host


@pytest.fixture
def open_artemis_host(
    tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch
) -> Iterator[Callable[..., Host]]:
    """Opens hosts with `Host`'s options, each on a new data folder, and closes them afterwards.

    The user's `ARTEMIS_*` variables do not reach them. Real devices are still locked as usual.
    """
    for name in list(os.environ):
        if name.startswith("ARTEMIS_") and name != "ARTEMIS_DEVICE_LOCKS":
            monkeypatch.delenv(name)
    with ExitStack() as hosts:

        def open_host(**options: Any) -> Host:
            return hosts.enter_context(Host(tmp_path_factory.mktemp("artemis-home"), **options))

        yield open_host


@pytest.fixture
def artemis_host(open_artemis_host: Callable[..., Host]) -> Host:
    """A host with every installed extension, on a data folder of its own."""
    return open_artemis_host()
