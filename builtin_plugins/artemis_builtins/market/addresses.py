"""Which addresses may be fetched, and which catalog the settings select."""

from urllib.parse import urlsplit

_CURRENT = "catalog-v4.json"
_SUPERSEDED = ("catalog.json", "catalog-v3.json")


def is_secure(address: str) -> bool:
    try:
        parts = urlsplit(address)
        return (
            (parts.scheme == "https" and bool(parts.hostname) and parts.port != 0)
            and "@" not in parts.netloc
            and (address.isprintable() and address == address.strip())
        )
    except ValueError:
        return False


def shown(address: str) -> str:
    """Without its query, which in a signed link is a secret."""
    return address.partition("?")[0][:300]


def selected(address: str, official_base: str) -> str:
    """The official market's older catalogs lead to this host's. No other address is replaced."""
    base = official_base.rstrip("/")
    if base and address in ("", *(f"{base}/{name}" for name in _SUPERSEDED)):
        return f"{base}/{_CURRENT}"
    return address
