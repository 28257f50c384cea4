"""What a task needs of a worker, and which of a worker's resources it would get."""

from collections.abc import Collection, Container, Iterable, Mapping
from typing import Any

from attrs import frozen

from artemis_hookspecs import Case, HostAPI, InputError, Package, WorkerReport

PLATFORMS = ("linux", "darwin", "win32")


def _sorted(words: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(words)))


@frozen
class Needs:
    """Tasks with the same needs share a queue. Parts are sorted, so equal needs are equal."""

    mode: str
    platforms: tuple[str, ...]
    labels: tuple[str, ...]
    desktop: str
    """`private`, `current` or `auto`; empty if it uses none."""
    phone: str
    """`android` for any, or `android:SERIAL`; empty if it uses none."""
    others: tuple[str, ...]
    lock: str


def needs_of(host: HostAPI, case: Case, packages: Iterable[Package], names: Iterable[str]) -> Needs:
    def setting(key: str, otherwise: str = "") -> str:
        try:
            return str(host.settings.get(key, case))
        except InputError:  # Its plugin is disabled.
            return otherwise

    kinds = {name: name.partition(":")[0] for name in names}
    platforms = {each for each in PLATFORMS if setting("farm.platform", "any") in ("any", each)}
    kind, _, named = case.device.partition(":")
    serial = (named if kind == "android" else "") or setting("android.serial")
    return Needs(
        case.mode,
        _sorted(platforms.intersection(*(package.manifest.platforms for package in packages))),
        _sorted(setting("farm.labels").replace(",", " ").replace("，", " ").split()),
        setting("desktop.mode", "auto") if "desktop" in kinds.values() else "",
        f"android:{serial}".removesuffix(":") if "android" in kinds.values() else "",
        _sorted(name for name in kinds if kinds[name] not in ("desktop", "android")),
        setting("farm.lock"),
    )


@frozen
class Placing:
    resources: tuple[str, ...]
    settings: Mapping[str, Any]


def place(
    needs: Needs,
    worker: str,
    offer: WorkerReport,
    busy: Container[str] = (),
    quarantined: Collection[str] = (),
) -> Placing | None:
    """None if the worker cannot take such a task now. Its own name counts as one of its labels."""
    suits = needs.mode in offer.modes and offer.platform in needs.platforms
    if not suits or not {worker, *offer.labels}.issuperset(needs.labels):
        return None

    def is_free(resource: str, private: bool = False) -> bool:
        return resource not in quarantined and (private or resource not in busy)

    resources = [f"{worker}/{name}" for name in needs.others]
    resources += [f"lock:{needs.lock}"] if needs.lock else []
    if not all(map(is_free, resources)):
        return None
    settings = {}
    if needs.desktop:
        private = offer.devices.get("desktop")
        if private is None or needs.desktop not in ("auto", "private" if private else "current"):
            return None
        if not is_free(f"{worker}/desktop", private):
            return None
        resources.append(f"{worker}/desktop")
    if needs.phone:
        phones = (name for name in offer.devices if needs.phone in (name, name.partition(":")[0]))
        phone = next((name for name in phones if is_free(f"{worker}/{name}")), None)
        if phone is None:
            return None
        resources.append(f"{worker}/{phone}")
        settings["android.serial"] = phone.partition(":")[2]
    return Placing(tuple(resources), settings)
