"""Offers the bundled package `task-review`, which is a manifest and nothing more."""

from pathlib import Path

from artemis_hookspecs import hookimpl


@hookimpl
def artemis_packages() -> list[Path]:
    return [Path(__file__).with_name("package")]
