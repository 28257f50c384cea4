"""Fetches over HTTPS alone, within a size and at a least speed."""

import ssl
import time
from collections.abc import Callable
from contextlib import closing
from importlib.metadata import version

import httpx2

from artemis_builtins.market.addresses import is_secure, shown
from artemis_hookspecs import CodedConflict, Settings

MOST_REDIRECTS = 10
LEAST_BYTES_A_SECOND = 10_000


def fetch(settings: Settings, url: str, most_bytes: int, keep: Callable[[bytes], object]) -> int:
    """Hands the body to `keep` piece by piece, and returns its size."""
    timeout, started, size = settings.get("market.timeout"), time.monotonic(), 0
    try:
        with _client(settings, url) as client, closing(_final_response(client, url)) as response:
            for piece in response.iter_bytes():
                size += len(piece)
                if size > most_bytes:
                    raise _refusal("too_large", url, f"is larger than {most_bytes:,} bytes")
                if time.monotonic() - started > timeout + size / LEAST_BYTES_A_SECOND:
                    raise _refusal("cut_off", url, "came at less than 10 kB/s; try again later")
                keep(piece)
    except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
        raise _failure(url, error, size) from error
    return size


def _client(settings: Settings, url: str) -> httpx2.Client:
    headers = {
        "accept-encoding": "identity",
        "cache-control": "no-cache",
        "user-agent": f"artemis-host/{version('artemis-host')}",
    }
    trust, timeout = _trust(settings), settings.get("market.timeout")
    try:
        return httpx2.Client(verify=trust, timeout=timeout, headers=headers)
    except (ImportError, ValueError) as error:
        advice = "check the variables HTTPS_PROXY and ALL_PROXY"
        raise _refusal("unreachable", url, f"needs a usable proxy ({error}); {advice}") from error


def _trust(settings: Settings) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if path := settings.get("market.ca_file"):
        try:
            context.load_verify_locations(path)
        except (OSError, ValueError) as error:
            message = f"market.ca_file: {path} is no readable PEM file of certificates: {error}"
            raise CodedConflict("untrusted", message) from error
    return context


def _final_response(client: httpx2.Client, url: str) -> httpx2.Response:
    """Redirects are followed here, so that each is judged before it is sent and none is read."""
    if not is_secure(url):
        raise _refusal("insecure", url, "is not an https:// address without a user name")
    request = client.build_request("GET", url)
    for _ in range(MOST_REDIRECTS + 1):
        response = client.send(request, stream=True)
        if response.status_code == 200:
            return response
        response.close()
        if response.next_request is None:
            answer = (
                f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}"
            )
            raise _refusal("unreachable", url, f"answered {answer}; check the address")
        request = response.next_request
        if not is_secure(target := str(request.url)):
            why = f"redirects to {shown(target)}, which is not plain HTTPS; tell its publisher"
            raise _refusal("insecure", url, why)
    raise _refusal("unreachable", url, f"redirects more than {MOST_REDIRECTS} times")


def _failure(url: str, error: Exception, received: int) -> CodedConflict:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if cause:
        advice = "if your organisation signed it, name its CA's file in the setting market.ca_file"
        return _refusal("untrusted", url, f"has an untrusted certificate ({error}); {advice}")
    if received:
        return _refusal("cut_off", url, f"was cut off after {received:,} bytes; try again")
    return _refusal("unreachable", url, f"cannot be reached ({error}); check it and the network")


def _refusal(code: str, url: str, why: str) -> CodedConflict:
    return CodedConflict(code, f"{shown(url)} {why}")
