"""Resources, settings and packages."""

from collections.abc import Mapping, Sequence

from attrs import frozen

from artemis_builtins.web.api.schemas import record, text
from artemis_hookspecs import (
    ApiCall,
    HostAPI,
    NotFoundError,
    Operation,
    Package,
    Quarantine,
    Resources,
)


@frozen
class ResourceState:
    """`in_use` gives the id of the task that holds each resource."""

    in_use: Mapping[str, str]
    quarantined: Sequence[Quarantine]
    released: Sequence[Quarantine]


@frozen
class SettingState:
    key: str
    value: str | int | float | bool
    default: str | int | float | bool
    origin: str
    help: str
    choices: tuple[str, ...]
    minimum: float | None


def resource_state(host: HostAPI) -> ResourceState:
    host.tasks.recover()
    resources = host.get(Resources)
    entries = resources.quarantined(include_released=True)
    return ResourceState(
        resources.in_use(),
        [entry for entry in entries if entry.released_at is None],
        [entry for entry in entries if entry.released_at is not None],
    )


def setting_states(host: HostAPI) -> list[SettingState]:
    get, origin = host.settings.get, host.settings.origin
    return [
        SettingState(s.key, get(s.key), s.default, origin(s.key), s.help, s.choices, s.minimum)
        for s in sorted(host.settings.declared(), key=lambda setting: setting.key)
    ]


def operations(host: HostAPI) -> list[Operation]:
    def release(call: ApiCall) -> ResourceState:
        host.get(Resources).release(call.body["resource"], call.body["note"], call.actor)
        return resource_state(host)

    def save(call: ApiCall) -> SettingState:
        key = call.path["key"]
        if all(setting.key != key for setting in host.settings.declared()):
            raise NotFoundError(f"there is no setting '{key}'")
        host.settings.save(key, call.body["value"])
        return next(state for state in setting_states(host) if state.key == key)

    def enable(call: ApiCall) -> Package:
        return host.packages.enable(call.path["package_id"], call.query.get("version"))

    value = {"type": ["string", "number", "boolean", "null"], "maxLength": 10_000}
    return [
        Operation(
            "GET",
            "/api/resources",
            "List resources in use and in quarantine",
            lambda _call: resource_state(host),
            ResourceState,
            role="viewer",
        ),
        Operation(
            "POST",
            "/api/resources/release",
            "Lift a quarantine, after checking the resource",
            release,
            ResourceState,
            body=record({"resource": text(500, 1), "note": text(10_000, 1)}),
            role="operator",
        ),
        Operation(
            "GET",
            "/api/settings",
            "List settings",
            lambda _call: setting_states(host),
            list[SettingState],
        ),
        Operation(
            "PUT",
            "/api/settings/{key}",
            "Save a setting; null restores its default",
            save,
            SettingState,
            body=record({"value": value}),
        ),
        Operation(
            "GET",
            "/api/packages",
            "List packages",
            lambda _call: list(host.packages.list()),
            list[Package],
        ),
        Operation(
            "POST",
            "/api/packages/{package_id}/enable",
            "Grant a package what it declares",
            enable,
            Package,
            query={"version": {"type": "string"}},
        ),
        Operation(
            "POST",
            "/api/packages/{package_id}/disable",
            "Disable a package; its data is kept",
            lambda call: host.packages.disable(call.path["package_id"]),
            None,
        ),
    ]
