from html.parser import HTMLParser

import bleach
import pytest
from markdown_it import MarkdownIt

from artemis_hookspecs import Markdown

SCRIPT_LIKE = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "[link](javascript:alert(1))",
    "[link](JaVaScRiPt&#58;alert(1))",
    "[link](data:text/html,x)",
    '<a href="javascript:alert(1)" onclick="alert(1)">link</a>',
    "![picture](https://pictures.invalid/a.png)",
    '```"><svg onload=alert(1)>\ncode\n```',
]


@pytest.fixture
def markdown(open_host):
    return open_host(only=["markdown"]).get(Markdown)


def active_content(html):
    found = []

    class Finder(HTMLParser):
        def handle_starttag(self, tag, attributes):
            found.extend({tag} - {"p", "a", "pre", "code"})
            found.extend(name for name, _ in attributes if name not in ("href", "class"))
            links = [value for name, value in attributes if name == "href"]
            found.extend(link for link in links if not link.startswith("https://"))

    Finder().feed(html)
    return found


def test_ordinary_markdown_is_drawn(markdown):
    html = markdown.html("# 标题\n\n3. **保存**\n\n第一行\n第二行\n\n|a|\n|-|\n|`b`|")
    for piece in ("<h1>标题", '<ol start="3">', "<strong>保存", "第一行<br>", "<td><code>b"):
        assert piece in html


def test_raw_html_stays_text(markdown):
    assert markdown.html("<b>x</b>") == "<p>&lt;b&gt;x&lt;/b&gt;</p>\n"


@pytest.mark.parametrize("lost", ["neither", "cleaner", "parser"])
def test_either_guard_alone_keeps_scripts_and_remote_pictures_out(markdown, monkeypatch, lost):
    if lost == "cleaner":
        monkeypatch.setattr(bleach, "clean", lambda html, **_rules: html)
    if lost == "parser":
        monkeypatch.setattr(MarkdownIt, "render", lambda _parser, text: text)
    assert [active_content(markdown.html(text)) for text in SCRIPT_LIKE] == [[]] * len(SCRIPT_LIKE)
