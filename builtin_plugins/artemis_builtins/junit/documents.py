"""Finds and parses JUnit XML files."""

import re
from contextlib import suppress
from pathlib import Path

from lxml import etree

from artemis_hookspecs import InputError, files_ending

Element = etree._Element

_MOST_TAGS = 5_000_000
_ROOTS = ("testsuites", "testsuite", "testrun")
# Passing over these could hide a failure. TestNG and Robot write JUnit XML beside their own.
_OTHER_RESULTS = {
    "test-run": "NUnit",
    "test-results": "NUnit",
    "assemblies": "xUnit.net",
    "TestRun": "Visual Studio",
    "Catch2TestRun": "Catch2",
    "TestLog": "Boost.Test",
}
# An attachment in an Allure folder may itself be a report.
_ALLURE_ATTACHMENT = re.compile(r"[0-9a-f-]{32,}-attachment\.")


def find_files(path: Path) -> list[Path]:
    if path.is_dir():
        return [each for each in files_ending(path, ".xml", ".trx") if _may_be_junit(each)]
    if path.suffix.lower() in (".csv", ".xlsx", ".yaml", ".yml"):
        raise InputError(f"{path} is not JUnit XML; to run the cases in it, use `artemis run`")
    return [path]


def _may_be_junit(path: Path) -> bool:
    """Only what is plainly something else is left out: a damaged report must be refused."""
    if _ALLURE_ATTACHMENT.match(path.name):
        return False
    if path.is_file():
        with suppress(etree.XMLSyntaxError), path.open("rb") as file:
            _, root = next(iter(etree.iterparse(file, ("start",), resolve_entities=False)))
            if tool := _OTHER_RESULTS.get(tag_of(root)):
                raise InputError(
                    f"{path} holds {tool} results, which cannot be read. Have the tool write "
                    "JUnit XML, or name only the files to import"
                )
            return tag_of(root) in _ROOTS
    return True


def parse(path: Path) -> Element:
    content = path.read_bytes().lstrip()
    # An element of four bytes takes thirty times as much memory.
    if content.count(b"<") > _MOST_TAGS:
        raise InputError(f"{path} has more than {_MOST_TAGS:,} tags; split it")
    parser = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
    try:
        root = etree.fromstring(content, parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path} is cut off, or is not XML: {error.msg}") from None
    if root.getroottree().docinfo.internalDTD is not None:
        raise InputError(f"{path} has a <!DOCTYPE>, which JUnit XML has no use for; remove it")
    if tag_of(root) not in _ROOTS:
        raise InputError(
            f"{path} is not JUnit XML: it starts with <{tag_of(root)}>, not <testsuites> or "
            "<testsuite>. Have its tool write JUnit XML"
        )
    return root


def tag_of(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def text_of(element: Element) -> str:
    return "".join(map(str, element.itertext())).strip()


def number(text: str | None, below: float = float("inf")) -> float:
    """A comma is a thousands mark beside a point, and else a decimal one."""
    text = text or ""
    with suppress(ValueError):
        value = float(text.replace(",", "" if "." in text else "."))
        if 0 < value < below:
            return value
    return 0
