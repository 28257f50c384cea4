"""The two files that vouch for the others. The list of checksums also vouches for the index."""

from collections.abc import Mapping

INDEX = "index.json"
CHECKSUMS = "SHA256SUMS"
FORMAT, VERSION = "artemis-bundle", 1


def checksum_lines(digests: Mapping[str, str]) -> bytes:
    """As `sha256sum --check` reads them."""
    return "".join(f"{digest}  {place}\n" for place, digest in digests.items()).encode()
