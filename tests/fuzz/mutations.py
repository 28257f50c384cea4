"""Damages a file a little: its bytes, or the tree, table or archive that they hold."""

import copy
import csv
import io
import json
import re
import warnings
from contextlib import suppress
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

import yaml
from lxml import etree

TEXTS = [
    *("", " ", "\n", "\r", "\t", "\0", "\x1b[31m", "\x7f", "\x85", "\u2028", "\ufeff", "\ufffe"),
    *("\ud83d", "\udc80", "😀", "中文，：", "\u202e", "İß", "\u200b", "\u3000", "²", "٣", "①"),
    *("0", "-1", "007", "1.10", "1e999", "-1e999", "nan", "inf", "1_0", "0x1", "9" * 20),
    *("9" * 400, "9" * 5000, "1e-999", "1e18", "true", "null", "~", "1,5", "XFD1048576", "A1:C9"),
    *(".", "..", "../x", "/", "a/b", "a\\b", "C:x", "CON", "x" * 300, "长" * 100, "x" * 40_000),
    *("${", "${dir}", "${saved.x}", "${secret.X}", "${settings.x}", "{0}", "{", "%s", "%"),
    *("<b>", "&amp;", "]]>", "'", '"', "\\", "=1+1", "_x0000_", "#", "*a", "&a", "!a", "- ", ": "),
    *("(", "[", "(a+)+$", "a{99999999999}", "(?P<", "(?R)", "\\N{", "\\p{", "(?L)(?u)", "[0]"),
    *("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "2026-02-30", "http://[", "a;b"),
]
VALUES = [
    *(None, True, False, 0, 1, -1, 2, 0.5, -0.0, 2**31, 2**63, -(2**63), 10**30, 10**400, 1e308),
    *(1e-320, float("inf"), float("nan"), [], {}, [[]], [None], [{}], {"": ""}, [0, 0, 0, 0]),
    *([-5, -5, 1e9, 1e9], [1e308, 1e308], [1, 2], {"$ref": "#"}, {"$ref": "#/x"}, {"type": 1}),
]
NUMBERS = [bytes(4), b"\xff" * 4, b"\xff\xff\xff\x7f", b"\xff\xff", b"\x01\x00", b"\x00\x08"]


def encoded(text):
    return text.encode(errors="surrogatepass")


def of_bytes(random, content):
    at, size = random.randint(0, len(content)), random.choice([1, 1, 2, 4, 16, 200])
    before, piece, after = content[:at], content[at : at + size], content[at + size :]
    match random.randrange(9):
        case 0:
            return before + after
        case 1:
            return before + random.randbytes(len(piece)) + after
        case 2:
            return before + piece * random.choice([2, 2, 50, 3000]) + after
        case 3:
            return before + (number := random.choice(NUMBERS)) + content[at + len(number) :]
        case 4:
            return before
        case 5:
            encoding = random.choice(["utf-16", "utf-16-be", "utf-32", "utf-8-sig", "gb18030"])
            return content.decode(errors="replace").encode(encoding)
        case 6 if words := list(re.finditer(rb"\w+", content[:50_000])):
            word = random.choice(words)
            other = random.choice([random.choice(words)[0], encoded(random.choice(TEXTS))])
            return content[: word.start()] + other + content[word.end() :]
    return before + encoded(random.choice(TEXTS)) + piece + after


def of_text(random, text):
    odd, at = random.choice(TEXTS), random.randint(0, len(text))
    return random.choice([odd, odd, text + odd, text[:at] + odd + text[at:], text.upper()])


def _places(data):
    found, waiting = [], [data]
    while waiting and len(found) < 5000:
        holder = waiting.pop()
        keys = list(holder) if isinstance(holder, dict) else range(len(holder))
        found += [(holder, key) for key in keys]
        waiting += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    return found


def of_tree(random, data):
    places = _places(top := [data])
    (holder, key), (donor, other) = random.choice(places), random.choice(places)
    old = holder[key]
    match random.randrange(12):
        case 0 if holder is not top:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(donor[other])
        case 2 if isinstance(holder, dict):
            holder[str(other)] = copy.deepcopy(donor[other])
        case 3 if isinstance(holder, dict):
            holder[of_text(random, str(key))] = holder.pop(key)
        case 4 if isinstance(holder, list):
            holder.insert(key, copy.deepcopy(old))
        case 5:
            for _ in range(random.choice([1, 1, 30, 55, 150, 280])):
                holder[key] = {key: holder[key]} if isinstance(key, str) else [holder[key]]
        case 6 | 7:
            holder[key] = copy.deepcopy(random.choice(VALUES))
        case _ if isinstance(old, int | float):
            holder[key] = random.choice([each for each in VALUES if isinstance(each, int | float)])
        case _:
            holder[key] = of_text(random, old if isinstance(old, str) else "")
    return top[0]


def structural(change):
    """Mostly `change`. Bytes are damaged now and then, and once they have lost their structure."""

    def mutate(random, content):
        if random.random() < 0.8:
            with suppress(Exception):
                return change(random, content)
        return of_bytes(random, content)

    return mutate


@structural
def of_json(random, content):
    return json.dumps(of_tree(random, json.loads(content))).encode()


@structural
def of_yaml(random, content):
    data = of_tree(random, yaml.load(content, yaml.CSafeLoader))
    if random.random() < 0.3:
        return json.dumps(data).encode()
    style = {"default_flow_style": random.choice([False, None]), "allow_unicode": True}
    return yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False, **style).encode()


@structural
def of_xml(random, content):
    root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    elements = list(root.iter("*"))
    element, other = random.choice(elements), random.choice(elements)
    match random.randrange(10):
        case 0:
            element.getparent().remove(element)
        case 1:
            element.append(copy.deepcopy(other))
        case 2:
            element.tag = other.tag
        case 3:
            element.attrib.update(other.attrib)
        case 4:
            del element.attrib[random.choice(element.keys())]
        case 5:
            element.append(random.choice([etree.Comment("x"), etree.ProcessingInstruction("x")]))
        case 6 | 7 | 8 if element.keys():
            name = random.choice(element.keys())
            element.set(name, of_text(random, element.get(name)))
        case _:
            element.text = of_text(random, element.text or "")
    return etree.tostring(root, encoding="utf-8")


@structural
def of_table(random, content):
    rows = list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))
    row, other = random.choice(rows), random.choice(rows)
    at = random.randrange(len(row))
    match random.randrange(8):
        case 0:
            rows.insert(random.randint(0, len(rows)), row[: random.choice([at, None])])
        case 1:
            rows.remove(row)
        case 2:
            row[at] = random.choice(other)
        case 3:
            rows = [each[:at] + each[at + 1 :] for each in rows]
        case 4:
            row[at] = of_bytes(random, row[at].encode()).decode()
        case _:
            row[at] = of_text(random, row[at])
    csv.writer(text := io.StringIO(), delimiter=random.choice(",,,,,;\t")).writerows(rows)
    return text.getvalue().encode()


def of_any(random, content):
    """Chooses by the file's first bytes."""
    kinds = {b"P": of_zip, b"{": of_json, b"<": of_xml}
    return kinds.get(content[:1], of_bytes)(random, content)


@structural
def of_zip(random, content):
    if random.random() < 0.25:
        # A field of one of the headers, which are few among the bytes.
        header = random.choice(list(re.finditer(rb"PK(\1\2|\3\4|\5\6)", content)))
        at, number = header.end() + 2 * random.randrange(22), random.choice(NUMBERS)
        return content[:at] + number + content[at + len(number) :]
    with ZipFile(io.BytesIO(content)) as archive:
        members = [[ZipInfo(it.filename), archive.read(it)] for it in archive.infolist()]
    read_most = [it for it in members if re.search(r"json$|sheet\d.xml$|Strings", it[0].filename)]
    info, data = member = random.choice(random.choice([members, read_most or members]))
    for each, _ in members:
        each.compress_type = ZIP_DEFLATED
    match random.randrange(12):
        case 0:
            members.remove(member)
        case 1 | 2:
            info.filename = of_text(random, info.filename)
        case 3:
            members.append([ZipInfo(of_text(random, info.filename)), data])
        case 4:
            info.external_attr = random.getrandbits(32)
            info.compress_type = random.choice([ZIP_STORED, ZIP_BZIP2])
        case 5:
            info.extra = random.choice([b"\x01\x00\x08\x00", b"up\x08\x00"]) + random.randbytes(8)
        case _:
            member[1] = of_any(random, data)
    with (
        warnings.catch_warnings(action="ignore"),
        ZipFile(result := io.BytesIO(), "w") as archive,
    ):
        for info, data in members:
            archive.writestr(info, data)
    return result.getvalue()
