"""A message that is reworded in the source must be reworded in its template too."""

import ast
import re
from itertools import product
from pathlib import Path

from babel.messages.pofile import read_po

import artemis_builtins
import artemis_hookspecs
import artemis_host

BUILTINS = Path(artemis_builtins.__path__[0])
SOURCES = [BUILTINS, Path(artemis_host.__path__[0]), Path(artemis_hookspecs.__path__[0])]
HOLE = "\0"
# Templates that the source puts together from these pieces.
ASSEMBLED = {
    "The result that junit recorded": ["The result that {} recorded"],
    "The result that allure recorded": ["The result that {} recorded"],
    "This needs the role {}; yours is {}.": ["This needs the role {}.", "; yours is {}"],
    "expected a title with {}, saw {}": ["expected a title {}, saw {}", "with {}"],
    "expected a title without {}, saw {}": ["expected a title {}, saw {}", "without {}"],
    "replayed: the script of task {}": ["{}: the script of task {}", "replayed"],
    "replayed and repaired: the script of task {}": ["replayed and repaired"],
    "1 finding; {}": ["{} finding; {}"],
    "the server closed its output: {}": ["the server {}: {}", "closed its output"],
    "the server exited with status {}: {}": ["the server {}: {}", "exited with status {}"],
    "install it (on Debian or Ubuntu, try `sudo apt install {}`)": [
        "install it",
        " (on Debian or Ubuntu, try `sudo apt install {}`)",
    ],
    "Typed 1 character": ["Typed {} character"],
    "'{}' showed no window within {} seconds": ["showed no window within {} seconds"],
    "'{}' exited with status {} and left no window": ["exited with status {} and left no window"],
    "scroll up": ["scroll", "up"],
    "scroll down": ["scroll", "down"],
    "wait {} s": ["wait", " s"],
    "exists true": ["exists"],
    "exists false": ["exists"],
}


def spellings(node):
    """The texts that an expression can give, with a hole for each part that varies."""
    match node:
        case ast.Constant(str(text)):
            return {text}
        case ast.JoinedStr(parts):
            return {"".join(each) for each in product(*map(spellings, parts))}
        case ast.FormattedValue(value):
            return {HOLE} | spellings(value)
        case ast.IfExp(_, one, other) | ast.BoolOp(_, [one, other]):
            return spellings(one) | spellings(other)
        case ast.BinOp(ast.Constant(str(text)), ast.Mult()):
            return {"", text}
    return {HOLE}


def outline(text):
    """Its words and the places of the holes between them."""
    text = re.sub(f"[{{}}']*{HOLE}(?:[{{}}.:' ]*{HOLE})*[{{}}']*", HOLE, text)
    return text.replace("_", " ").strip(f"{HOLE} ,.:;()\n")


def outline_of_template(template):
    return outline(
        re.sub(r"\{(\w+(:\w+\??)?)?\}", HOLE, template).replace("{{", "{").replace("}}", "}")
    )


def test_every_template_is_still_what_the_source_says():
    said = {
        outline(text)
        for folder in SOURCES
        for path in folder.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant | ast.JoinedStr)
        for text in spellings(node)
    }
    templates = []
    for path in (BUILTINS / "messages" / "sentences").glob("*/zh.po"):
        with path.open(encoding="utf-8") as lines:
            templates += [message.id for message in read_po(lines) if message.id]
    assert len(templates) > 300
    stale = [
        template
        for template in templates
        for piece in ASSEMBLED.get(re.sub(r"\{[\w:?]+\}", "{}", template), [template])
        if outline_of_template(piece) not in said
    ]
    assert stale == []
