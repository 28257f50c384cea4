"""Whatever a real HTTPS server does wrong, nothing is installed."""

import time

import pytest

from artemis_hookspecs import CodedConflict, InputError, Market
from tests.support.market import redirect, sending, serving_folder, stored
from tests.support.packages import manifest


@pytest.fixture
def entry(site):
    site.offer(entry := site.entry(manifest(), {"说明.txt": "原文"}))
    return entry


def path_of(entry):
    return "/" + entry["url"].rpartition("/")[2]


def refused(host, code, words):
    before = stored(host), sorted(host.home.iterdir())
    with pytest.raises(CodedConflict, match=words) as refusal:
        host.get(Market).install("notes")
    assert refusal.value.code == code
    assert stored(host) == before[0]
    assert {*host.home.iterdir()} - {*before[1]} <= {host.home / "packages", host.home / "locks"}


def test_a_sound_package_is_installed_disabled_through_https_redirects(host, site, entry):
    site.faults["/moved"] = redirect(entry["url"])
    site.faults["/first"] = redirect("/moved")
    site.offer(entry | {"url": f"{site.url}/first", "sha256": entry["sha256"].upper()})
    package = host.get(Market).install("notes")
    assert ((package.path / "说明.txt").read_text("utf-8"), package.enabled) == ("原文", False)


def test_a_wrong_hash(host, site, entry):
    site.faults[path_of(entry)] = sending(bytes(entry["size"]))
    refused(host, "wrong_hash", f"not {entry['sha256']}")


@pytest.mark.parametrize("declares_its_length", [True, False])
def test_a_download_that_is_cut_off(host, site, entry, declares_its_length):
    start = (site.folder / path_of(entry)[1:]).read_bytes()[:100]
    site.faults[path_of(entry)] = sending(start, entry["size"] if declares_its_length else None)
    refused(host, "cut_off", "after 100 ")


def test_a_download_that_never_ends(host, site, entry):
    def flood(handler):
        sending(b"")(handler)
        while True:
            handler.wfile.write(bytes(4096))

    site.faults[path_of(entry)] = flood
    refused(host, "too_large", f"larger than {entry['size']} bytes")
    site.faults["/catalog-v4.json"] = flood
    refused(host, "too_large", "16,777,216")


def test_a_download_that_trickles(host, site):
    def trickle(handler):
        sending(b"")(handler)
        while True:
            handler.wfile.write(b" ")
            time.sleep(0.01)

    site.faults["/catalog-v4.json"] = trickle
    host.settings.save("market.timeout", 0.5)
    # On a loaded machine the plain timeout may come first; either way the wait ends.
    with pytest.raises(CodedConflict, match=r"less than 10 kB/s|cut off|timed out"):
        host.get(Market).browse()


@pytest.mark.parametrize("moved", ["zip", "catalog"])
def test_a_redirect_to_http_is_never_followed(host, site, entry, moved):
    path = path_of(entry) if moved == "zip" else "/catalog-v4.json"
    with serving_folder(site.folder) as plain:
        site.faults[path] = redirect("/hop")
        site.faults["/hop"] = redirect(f"{plain.url}{path}?signature=private")
        refused(host, "insecure", f"redirects to {plain.url}{path}, which")
        assert plain.asked == []


def test_http_is_refused_as_a_setting_an_option_and_an_entry(host, site, entry):
    with serving_folder(site.folder) as plain:
        with pytest.raises(InputError, match="must be an https:// address"):
            host.settings.save("market.address", plain.catalog)
        with pytest.raises(CodedConflict, match="is not an https:// address"):
            host.get(Market).browse(plain.catalog)
        site.offer(entry | {"url": plain.url + path_of(entry)})
        with pytest.raises(InputError, match="url: must be an https://"):
            host.get(Market).install("notes")
        assert plain.asked == []


@pytest.mark.parametrize(
    ("target", "words"), [("/catalog-v4.json", "more than 10 times"), ("/gone", "404 Not Found")]
)
def test_a_redirect_that_leads_nowhere(host, site, target, words):
    site.faults["/catalog-v4.json"] = redirect(target)
    refused(host, "unreachable", words)


@pytest.mark.parametrize("target", ["mailto:nobody", "file:///a.zip", "https://[", "https://:x"])
def test_a_redirect_to_nonsense(host, site, target):
    site.faults["/catalog-v4.json"] = redirect(target)
    with pytest.raises(CodedConflict, match=site.catalog):
        host.get(Market).browse()


def test_a_proxy_that_cannot_be_used_is_named(host, site, monkeypatch):
    monkeypatch.setenv("all_proxy", site.url.replace("https", "gopher"))
    refused(host, "unreachable", "ALL_PROXY")


def test_an_untrusted_certificate(host, site, entry):
    with pytest.raises(InputError, match="whole path"):
        host.settings.save("market.ca_file", "ca.pem")
    host.settings.save("market.ca_file", None)
    refused(host, "untrusted", r"market\.ca_file")
    host.settings.save("market.ca_file", str(site.folder / "catalog-v4.json"))
    refused(host, "untrusted", "no readable PEM file")
    assert site.asked == []


@pytest.mark.parametrize(
    "change", [{"version": "1.0.1"}, {"id": "other"}, {"resources": ["file:everything"]}], ids=str
)
def test_a_zip_that_is_not_what_the_catalog_announced(host, site, change):
    site.offer(site.entry(manifest() | change) | {"manifest": manifest()})
    refused(host, "other_content", f"differs in {next(iter(change))} ")


def test_an_installed_version_that_has_changed_in_the_market(host, site, entry):
    package = host.get(Market).install("notes")
    assert host.get(Market).install("notes") == package
    site.offer(site.entry(manifest(), {"说明.txt": "改过"}))
    refused(host, "version_exists", "never overwritten")
    assert (package.path / "说明.txt").read_text("utf-8") == "原文"


def test_a_correctly_hashed_zip_is_still_unpacked_safely(host, site):
    site.offer(site.entry(manifest(), {"../escape": "x"}))
    with pytest.raises(InputError, match="outside the package"):
        host.get(Market).install("notes")
    assert stored(host) == ([], [])


@pytest.mark.parametrize(
    ("keys", "words"),
    [({"platforms": ["win32"]}, "is for win32"), ({"artemis_version": ">=3,<4"}, "is 2.4.0")],
)
def test_an_incompatible_version_is_not_even_fetched(host, site, keys, words):
    site.offer(site.entry(manifest(**keys)), channel=5)
    refused(host, "incompatible", words)
    assert site.asked == ["/catalog-v4.json"]
