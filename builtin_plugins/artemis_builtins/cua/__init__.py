"""Offers the `cua-driver` package: desktop control through the Cua Driver."""

from collections.abc import Iterable
from pathlib import Path

from artemis_hookspecs import hookimpl


@hookimpl
def artemis_packages() -> Iterable[Path]:
    return [Path(__file__).with_name("package")]
