"""The four indexes, and which of them may list a package."""

from collections.abc import Iterator

from attrs import frozen
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from artemis_hookspecs import Manifest


@frozen
class Channel:
    """An index for the hosts from `oldest` up to, and not including, `beyond`."""

    file: str
    schema_version: int
    oldest: tuple[int, int]
    beyond: tuple[int, int]

    def lists(self, manifest: Manifest) -> bool:
        """Old hosts refuse a whole index over one entry that they cannot parse."""
        admitted = SpecifierSet(manifest.artemis_version, prereleases=True)
        return _parsed_since(manifest) <= self.oldest and any(
            self.oldest <= (host.major, host.minor) < self.beyond and host in admitted
            for host in (Version("{}.{}.0".format(*self.oldest)), *_edges(admitted))
        )


CHANNELS = (
    Channel("catalog.json", 2, (2, 2), (2, 3)),
    Channel("catalog-v3.json", 3, (2, 3), (2, 4)),
    Channel("catalog-v4.json", 4, (2, 4), (3, 0)),
    Channel("catalog-v5.json", 5, (3, 0), (4, 0)),
)


def _parsed_since(manifest: Manifest) -> tuple[int, int]:
    if (workspace := manifest.workspace) and (
        {each.kind for each in workspace.panels} - {"initial_prompt", "form"}
        or {each.kind for each in workspace.fields} - {"choice", "text"}
    ):
        return 2, 4
    return (2, 3) if manifest.schema_version > 2 else (2, 2)


def _edges(admitted: SpecifierSet) -> Iterator[Version]:
    """If a range admits any release of a line, it admits the line's first or one of these."""
    for bound in (Version(each.version.removesuffix(".*")) for each in admitted):
        yield bound
        yield Version(f"{bound.major}.{bound.minor}.{bound.micro + 1}")
        yield Version(f"{bound.major}.{bound.minor + 1}.0")
