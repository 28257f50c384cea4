"""`artemis market list`, `show`, `install` and `update`."""

import sys
from collections.abc import Iterator

from artemis_builtins.market.service import choose, misfit
from artemis_hookspecs import (
    ArtemisError,
    CatalogEntry,
    InputError,
    Invocation,
    Market,
    MarketListing,
    Offer,
    Update,
    grant_lines,
    grants,
    to_plain,
)


def _browse(invocation: Invocation) -> MarketListing:
    return invocation.host.get(Market).browse(invocation.args.catalog)


def listing(invocation: Invocation) -> None:
    found, text = _browse(invocation), invocation.args.text.casefold()
    offers = [
        offer
        for offer in found.offers
        for manifest in [offer.entry.manifest]
        if text in f"{manifest.id} {manifest.name} {manifest.description}".casefold()
    ]
    for problem in found.problems:
        invocation.note(f"Left out: {problem}")
    headers = ("ID", "VERSION", "STATE", "VERIFIED ON", "NAME")
    invocation.show(
        to_plain(found) | {"offers": offers},
        lambda: invocation.table(headers, map(_row, offers)) if offers else "No packages.",
    )


def _row(offer: Offer) -> tuple[str, ...]:
    entry, manifest = offer.entry, offer.entry.manifest
    return (
        manifest.id,
        manifest.version + " (preview)" * entry.preview,
        "incompatible" if misfit(offer) else offer.state,
        ", ".join(entry.verification.platforms) or "nothing",
        manifest.name,
    )


def show(invocation: Invocation) -> None:
    offer = choose(_browse(invocation), invocation.args.id, invocation.args.package_version)
    data = to_plain(offer) | {"grants": grants(offer.entry.manifest)}
    invocation.show(data, lambda: "\n".join(_description(offer)))


def _description(offer: Offer) -> Iterator[str]:
    entry, manifest = offer.entry, offer.entry.manifest
    yield f"{manifest.id} {manifest.version}: {manifest.name} ({misfit(offer) or offer.state})"
    yield from filter(None, (manifest.description, manifest.homepage, *_cautions(entry)))
    yield f"Licence: {manifest.license or 'not stated'}"
    yield f"Download: {entry.url} ({entry.size:,} bytes)\nSHA-256: {entry.sha256}"
    yield "Enabling it grants:"
    yield from grant_lines(grants(manifest))
    verification = entry.verification
    yield f"Verified on: {', '.join(verification.platforms) or 'nothing'}"
    yield f"Passed checks: {len(verification.verified)}"
    yield from (f"  Not verified: {each}" for each in verification.unverified)


def _cautions(entry: CatalogEntry) -> Iterator[str]:
    if entry.preview:
        yield "This version is a preview."
    if sys.platform not in entry.verification.platforms:
        yield f"Its publisher has not verified it on {sys.platform}."


def install(invocation: Invocation) -> None:
    args = invocation.args
    entry = choose(_browse(invocation), args.id, args.package_version).entry
    version = entry.manifest.version
    package = invocation.host.get(Market).install(args.id, version, args.catalog)
    lines = [f"Installed {package.id} {version}.", *_cautions(entry)]
    if not package.enabled:
        lines.append(f"`artemis plugin enable {package.id} --version {version}` grants:")
        lines += grant_lines(grants(package.manifest))
    data = {"id": package.id, "version": version, "enabled": package.enabled}
    invocation.show(data | {"digest": package.digest}, "\n".join(lines))


def update(invocation: Invocation) -> int:
    """Exits 1 if some update waits for a grant, or failed while the others went on."""
    args, market = invocation.args, invocation.host.get(Market)
    done, failed = [], []
    if args.id:
        done.append(market.update(args.id, args.package_version, args.catalog))
    elif args.package_version:
        raise InputError("--version needs the ID of one package")
    else:
        for name in _ours(invocation):
            try:
                done.append(market.update(name, None, args.catalog))
            except ArtemisError as error:
                invocation.note(f"{name} was not updated: {error}")
                failed.append({"id": name, "message": str(error)})
    lines = [line for each in done for line in _outcome(each)]
    invocation.show(
        {"updates": [*map(_update_data, done)], "failed": failed},
        "\n".join(lines) or "Nothing was updated.",
    )
    return int(bool(failed) or any(each.asks for each in done))


def _ours(invocation: Invocation) -> Iterator[str]:
    """The enabled packages that came from this market."""
    offered = {each.entry.manifest.id: each for each in _browse(invocation).offers}
    for name in (each.id for each in invocation.host.packages.enabled() if each.id in offered):
        if all(grant.kind != "origin" for grant in offered[name].asks):
            yield name
        else:
            advice = f"`artemis market update {name}` fetches the market's, for you to grant"
            invocation.note(f"Your {name} did not come from this market, so it stays; {advice}.")


def _update_data(done: Update) -> dict[str, object]:
    return {
        "id": done.package.id,
        "previous": done.previous.manifest.version,
        "version": done.package.manifest.version,
        "enabled": done.package.enabled,
        "asks": done.asks,
    }


def _outcome(done: Update) -> Iterator[str]:
    name, old, new = done.package.id, done.previous.manifest.version, done.package.manifest.version
    if done.asks:
        yield f"Installed {name} {new}, but {old} stays enabled, because {new} asks for more:"
        yield from grant_lines(done.asks)
        yield f"Grant it with `artemis plugin enable {name} --version {new}`."
    elif old == new:
        yield f"{name} {old} is up to date."
    elif done.package.enabled:
        yield f"Switched {name} from {old} to {new}. Unfinished tasks keep {old}."
    else:
        yield f"Installed {name} {new}. It is disabled, as {old} was."
