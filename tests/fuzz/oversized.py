"""Gives each reader input past its limits, in a process whose memory and CPU time are capped.

`python -m tests.fuzz.oversized FOLDER` stops at the first that is not refused in the expected
words. The system ends it if one takes too long, and the last line printed names that input.
"""

import io
import json
import resource
import struct
import sys
import time
import zlib
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from artemis_builtins.bundle.verifying import verify
from artemis_hookspecs import Case, CaseFiles, Imports, InputError
from artemis_host import Host
from tests.fuzz import samples
from tests.plugins.batch.sheets import SEVEN, as_xlsx, with_parts
from tests.support.altered_screen import AlteredScreen, blank_picture

MEMORY = 768 * 2**20
CPU_SECONDS_FOR_EACH = 10
MANY = 100_000
ENDLESS = Path("/dev/zero")
SHEET = "xl/worksheets/sheet1.xml"
ENTITIES = '<!DOCTYPE x [<!ENTITY a0 "x">{}]>'.format(
    "".join(f'<!ENTITY a{n + 1} "{f"&a{n};" * 10}">' for n in range(12))
)


def doubling(first, following):
    return f"a0: &a0 {first}\n" + "".join(
        f"a{n + 1}: &a{n + 1} {following.replace('*', f'*a{n}')}\n" for n in range(38)
    )


def matching(pattern):
    steps = [{"expect": {"data": {"a": {"matches": pattern}}}}]
    return json.dumps({"cases": [{"id": "A", "title": "T", "steps": steps}]})


def bomb(name, declared, beside=None):
    """A ZIP whose entry unpacks to 2 GiB of spaces, whatever size it declares."""
    packer = zlib.compressobj(wbits=-15)
    mebibyte = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    with ZipFile(content := io.BytesIO(beside or b""), "a") as archive:
        archive.filelist = [each for each in archive.filelist if each.filename != name]
        archive.NameToInfo.pop(name, None)
        archive.writestr(name, mebibyte * 2048 + packer.flush())
        entry = archive.getinfo(name)
        entry.compress_type, entry.file_size = ZIP_DEFLATED, declared
    return content.getvalue()


def listing(entries):
    """A ZIP that says it holds one file, and lists more."""
    entry = b"PK\1\2" + bytes(24) + b"\1\0" + bytes(16) + b"a"
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, len(entry) * entries, 0, 0)
    return entry * entries + end


def case_files():
    yield "over 10 MB", ENDLESS
    yield "40 levels", "cases: " + "[" * MANY
    yield "aliases are expanded", doubling("[x, x]", "[*, *]")
    yield "aliases are expanded", doubling("{k: x}", "{<<: [*, *]}")
    yield "aliases are expanded", f"a: &a {'x' * MANY}\nb: [{'*a,' * 999}]"
    yield "copied to each case", f"plugins: {'x' * MANY}\ncases: [{'{},' * 1001}]"
    yield "many more problems", "a: 1\n" * 10**6
    yield "repeats something", matching("((a{999}){999}){999}")
    yield "longer than 10,000", matching("(a|b)" * 10**6)


def sheets():
    header = ",".join(SEVEN) + "\n"
    workbook = as_xlsx([SEVEN])
    yield "over 50 MB", ENDLESS
    yield "200,000 rows", header + "a\n" * 200_000
    yield "16,384 columns", header + "a," * 16_384
    yield "131,072 characters", header + "a" * 131_073
    yield "too large to read", header + "ab," * 10_000_001
    yield "unpacks to far more", bomb(SHEET, 2**31 - 1, workbook)
    yield "too large to read", as_xlsx([SEVEN], lambda sheet: sheet.cell(2**20, 2**14, "x"))
    yield "too large to read", as_xlsx([SEVEN], lambda sheet: sheet.cell(2**20, 90, "x"))
    changes = {"xl/styles.xml": lambda xml: ENTITIES.encode() + xml.replace(b"><", b">&a12;<", 1)}
    yield "damaged", with_parts(workbook, changes)


def packages():
    yield "larger than 1 MiB", samples.zipped({"plugin.json": " " * (2**20 + 1)})
    yield "64 levels", samples.zipped({"plugin.json": "[" * 65 + "]" * 65})
    yield "not valid JSON", samples.zipped({"plugin.json": "[" * MANY})
    yield "a path of more than", samples.zipped({"plugin.json": "", "a/" * 30_000 + "a": ""})
    yield "or 1 GiB", bomb("plugin.json", 2**31 - 1)
    yield "Bad CRC", bomb("plugin.json", 1000)
    yield "50,000 files", listing(2 * 10**6)


def bundles():
    yield "is over 1 GB", bomb("index.json", 2**31 - 1)
    yield "is not an evidence bundle", bomb("index.json", 1000)
    yield "is not an evidence bundle", samples.zipped({"index.json": "[" * MANY})
    yield "lists more files", listing(2 * 10**6)


def junit():
    yield "256 MiB", 2**32
    yield "report.xml", f"{ENTITIES}<testsuite name='&a12;'>&a12;</testsuite>"
    yield "5,000,000 tags", "<testsuite>" + "<a/>" * 10**7
    yield "depth", "<testsuite>" * MANY


def allure():
    yield "256 MiB", 2**32
    yield "5,000,000 lists", '{"steps": [' + "{}," * 10**7
    yield "nested", '{"steps": [' * MANY
    yield "nested more than 100", '{"name": "t", "steps": [' * 102 + "]}" * 102


def tool_results():
    attached = {"kind": "file", "path": "a", "media_type": "text/plain", "sha256": ""}
    nested = []
    for _ in range(MANY):
        nested = [nested]
    yield "must be an object", {"reply": {"attachments": [1] * 10**7}}
    yield "unknown key", {"reply": dict.fromkeys(map(str, range(5 * MANY)))}
    yield "1000 attachments", {"reply": {"attachments": [attached] * 1001}}
    yield "scripts cannot read", {"data": {"controls": nested}}
    yield "scripts cannot read", {"data": {"width": 50_000, "height": 50_000}}
    yield "the size that was stated", {"content": blank_picture(13_000)}
    yield "too large", {"content": blank_picture(14_000)}


def saved(path, content):
    """`content` is text, bytes, another file, or the size of an empty one."""
    path.parent.mkdir(exist_ok=True)
    path.unlink(missing_ok=True)
    if isinstance(content, Path):
        path.symlink_to(content)
    elif isinstance(content, int):
        with path.open("wb") as file:
            file.truncate(content)
    else:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def main(folder):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    plugins = ["case_files", "script", "cua", "batch", "messages", "importing", "junit", "allure"]
    screen, settings = AlteredScreen(), {"script.timeout": 0, "script.settle": 0}
    with Host(folder / "home", only=plugins, plugins=[screen], settings=settings) as host:
        host.packages.enable("cua-driver")
        host.packages.install(io.BytesIO(samples.packages()[0]))
        cases, imports = host.get(CaseFiles), host.get(Imports)

        def run(changes):
            screen.alter(**changes)
            task = host.tasks.run(Case("A", "T", steps=[{"window": "App"}, {"expect": "Saved"}]))
            assert task.verdict in ("blocked", "unverified")
            raise InputError(task.reason)

        def secrets():
            yield "10,000 characters", "x" * 2**20

        for inputs, read in {
            case_files: lambda it: cases.read([saved(folder / "cases.yaml", it)]),
            sheets: lambda it: cases.read([saved(folder / "cases.csv", it)]),
            packages: lambda it: host.packages.install(saved(folder / "package.zip", it)),
            bundles: lambda it: verify(saved(folder / "bundle.zip", it)),
            junit: lambda it: imports.read([saved(folder / "report.xml", it)]),
            allure: lambda it: imports.read([saved(folder / "allure/a-result.json", it).parent]),
            secrets: lambda it: host.packages.set_secret("fuzzed", "key", it),
            tool_results: run,
        }.items():
            for words, content in inputs():
                print(f"{time.process_time():.2f} s, {inputs.__name__}: {words}", flush=True)
                allowed = int(time.process_time()) + CPU_SECONDS_FOR_EACH
                resource.setrlimit(resource.RLIMIT_CPU, (allowed, resource.RLIM_INFINITY))
                assert words in (said := refusal(read, content)), said[:1000]
            assert inputs is tool_results or not host.tasks.count()
    print("All were refused.")


def refusal(read, content):
    try:
        read(content)
    except InputError as error:
        return str(error)
    return "accepted"


if __name__ == "__main__":
    main(Path(sys.argv[1]))
