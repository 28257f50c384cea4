"""Installing, updating and removing packages, and their secrets. All are for administrators."""

from pathlib import Path
from typing import Any

from attrs import frozen

from artemis_builtins.package_console.asking import asks
from artemis_builtins.package_console.uploads import MOST_BYTES, Uploads
from artemis_hookspecs import (
    ApiCall,
    Grant,
    HostAPI,
    InputError,
    Market,
    MarketListing,
    Operation,
    Package,
    Problem,
    Update,
    grants,
)

_VERSION = {"version": {"type": "string"}}


@frozen
class PackageGrants:
    """`asks` is the part of `grants` that the enabled version, if any, does not have."""

    version: str
    grants: list[Grant]
    asks: list[Grant]


def _body(**properties: dict[str, Any]) -> dict[str, Any]:
    required = {"required": [*properties], "additionalProperties": False}
    return {"type": "object", "properties": properties} | required


def operations(host: HostAPI) -> list[Operation]:
    return [*_installing(host), *_installed(host), *_market(host)]


def _installing(host: HostAPI) -> list[Operation]:
    def from_path(call: ApiCall) -> Package:
        # Windows' "Copy as path" adds the quotes.
        path = Path(call.body["path"].strip().strip('"'))
        if not path.is_absolute():
            raise InputError([Problem("path", "must be a whole path on the console's machine")])
        return host.packages.install(path)

    def receive(call: ApiCall) -> int:
        piece = call.decoded("content")
        return host.get(Uploads).add(call.path["upload_id"], int(call.body["offset"]), piece)

    def from_upload(call: ApiCall) -> Package:
        with host.get(Uploads).taken(call.path["upload_id"]) as archive:
            return host.packages.install(archive)

    return [
        Operation(
            "POST",
            "/api/package-installs",
            "Install a folder or ZIP that is on the console's machine",
            from_path,
            Package,
            body=_body(path={"type": "string", "minLength": 1, "maxLength": 4096}),
        ),
        Operation(
            "PUT",
            "/api/package-uploads/{upload_id}",
            "Add a piece to a ZIP, under an id of your choice; the reply is its size so far",
            receive,
            int,
            body=_body(
                offset={"type": "integer", "minimum": 0, "maximum": MOST_BYTES},
                content={"type": "string", "contentEncoding": "base64"},
            ),
        ),
        Operation(
            "POST",
            "/api/package-uploads/{upload_id}/install",
            "Install an uploaded ZIP",
            from_upload,
            Package,
        ),
    ]


def _installed(host: HostAPI) -> list[Operation]:
    packages = host.packages

    def granted(call: ApiCall) -> PackageGrants:
        package = packages.version(call.path["package_id"], call.query.get("version"))
        manifest = package.manifest
        return PackageGrants(manifest.version, grants(manifest), [*asks(host, package)])

    def uninstall(call: ApiCall) -> list[Package]:
        packages.uninstall(package_id := call.path["package_id"], call.query.get("version"))
        return [each for each in packages.list() if each.id == package_id]

    def set_secret(call: ApiCall) -> list[str]:
        package_id, value = call.path["package_id"], call.body["value"]
        if value is not None and (not isinstance(value, str) or not 0 < len(value) <= 10_000):
            raise InputError([Problem("body.value", "must be 1 to 10,000 characters, or null")])
        packages.set_secret(package_id, call.path["secret_id"], value)
        return sorted(packages.secrets_set(package_id))

    return [
        Operation(
            "GET",
            "/api/packages/{package_id}/grants",
            "List what enabling a version grants; by default the newest",
            granted,
            PackageGrants,
            query=_VERSION,
        ),
        Operation(
            "DELETE",
            "/api/packages/{package_id}",
            "Uninstall one version or all; the reply lists those that remain",
            uninstall,
            list[Package],
            query=_VERSION,
        ),
        Operation(
            "PUT",
            "/api/packages/{package_id}/secrets/{secret_id}",
            "Store a secret, or with null remove it; the reply names those that are set",
            set_secret,
            list[str],
            # A schema's refusal would quote the value.
            body=_body(value={"description": "Text of 1 to 10,000 characters, or null."}),
        ),
    ]


def _market(host: HostAPI) -> list[Operation]:
    def install(call: ApiCall) -> Package:
        return host.get(Market).install(call.path["package_id"], call.query.get("version"))

    def update(call: ApiCall) -> Update:
        return host.get(Market).update(call.path["package_id"], call.query.get("version"))

    return [
        Operation(
            "GET",
            "/api/market",
            "Read the market's catalog",
            lambda _call: host.get(Market).browse(),
            MarketListing,
        ),
        Operation(
            "POST",
            "/api/market/{package_id}/install",
            "Install a version from the market; it stays disabled",
            install,
            Package,
            query=_VERSION,
        ),
        Operation(
            "POST",
            "/api/market/{package_id}/update",
            "Install a version and switch to it, unless it asks for more",
            update,
            Update,
            query=_VERSION,
        ),
    ]
