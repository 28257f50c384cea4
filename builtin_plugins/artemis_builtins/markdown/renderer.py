"""The `Markdown` service: two guards, either of which keeps scripts out by itself."""

import bleach
from markdown_it import MarkdownIt

_TAGS = frozenset(
    {"p", "br", "hr", "blockquote", "pre", "code", "em", "strong", "s", "a", "ul", "ol", "li"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
)


class SafeMarkdown:
    def __init__(self) -> None:
        # This preset escapes raw HTML and refuses script links. A picture would make the browser
        # ask another server, so it stays a link.
        self._parser = MarkdownIt("js-default", {"breaks": True}).disable("image")

    def html(self, text: str) -> str:
        return bleach.clean(
            self._parser.render(text),
            tags=_TAGS,
            attributes={"a": ["href", "title"], "ol": ["start"]},
            protocols={"http", "https", "mailto"},
        )
