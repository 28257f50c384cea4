"""The examples of the two pages, run as they are written against a server on loopback."""

import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_publishing_then_installing(host, site, command, open_host, monkeypatch):
    lines = example("publishing.md", "sh") + example("market.md", "sh")
    for line in lines.replace("https://plugins.example.com", site.url).splitlines():
        printed = command(*shlex.split(line)[1:])
    assert "notes" in printed
    assert "is up to date" in printed

    monkeypatch.setenv("ARTEMIS_MARKET_ADDRESS", site.catalog)
    monkeypatch.setenv("ARTEMIS_MARKET_CA_FILE", host.settings.get("market.ca_file"))
    exec(example("market.md", "python"), names := {})
    assert (names["offered"], names["waiting_for"]) == (["notes", "task-review"], ())
    assert [each.id for each in open_host("qa-home").packages.enabled()] == ["notes"]
