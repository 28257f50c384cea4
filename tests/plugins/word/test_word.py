import re
import subprocess
from io import BytesIO
from zipfile import ZipFile

import docx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markupsafe import Markup
from PIL import Image as Pillow
from PIL import ImageChops

from artemis_hookspecs import (
    Chart,
    Exports,
    Facts,
    FileRef,
    Image,
    Label,
    Missing,
    Section,
    Share,
    Table,
    Text,
)
from tests.support.staged_runs import contributing, picture, staged

TEXT_WIDTH_EMU = 6_120_130


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("word")
    extra = contributing(lambda _task: stage.extra)
    with staged(folder, extra) as stage:
        stage.folder, stage.extra = folder, []
        yield stage


def export(stage, play=lambda _run: None, blocks=(), title="Extra", **case):
    stage.extra = [Section("extra", title, blocks)] if blocks else []
    task = stage.run(play, **case)
    return stage.host.get(Exports).task(task.id, "docx", to=stage.folder / "report.docx")


def text_of(path):
    return "\n".join(each.text for each in docx.Document(path).element.xpath("//w:p"))


def media(path):
    with ZipFile(path) as package:
        return [package.read(name) for name in package.namelist() if "/media/" in name]


def without_jfif(jpeg):
    assert jpeg[6:10] == b"JFIF"
    return jpeg[:2] + jpeg[4 + int.from_bytes(jpeg[4:6]) :]


@pytest.mark.parametrize("format", ["png", "jpeg", "webp", "gif", "bmp", "tiff", "avif"])
def test_any_picture_format_is_embedded(stage, format):
    content = picture("red", format=format)
    content = without_jfif(content) if format == "jpeg" else content

    def play(_run):
        stage.click(stage.shot("after", content, f"image/{format}"))

    path = export(stage, play)
    [embedded] = [Pillow.open(BytesIO(each)) for each in media(path)]
    assert embedded.format in ("PNG", "JPEG")
    assert embedded.convert("RGB").getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=8)


def test_identical_pictures_are_stored_once_and_every_picture_fits(stage):
    sizes = [(4000, 100), (100, 4000), (4000, 100)]

    def play(_run):
        for size in sizes:
            stage.click(*(stage.shot(role, picture(size=size)) for role in ("before", "after")))

    path = export(stage, play)
    assert len(media(path)) == 2
    shapes = list(docx.Document(path).inline_shapes)
    assert [shape.width / shape.height for shape in shapes[::2]] == pytest.approx(
        [width / height for width, height in sizes], rel=0.01
    )
    assert len(shapes) == 6
    assert max(shape.width for shape in shapes) <= TEXT_WIDTH_EMU / 2
    assert max(shape.height for shape in shapes) <= TEXT_WIDTH_EMU


@pytest.mark.parametrize("content", [b"<svg/>", picture()[:-40], picture(format="jpeg")[:-300]])
def test_a_file_that_is_no_whole_picture_is_stated(stage, content):
    (stage.folder / "broken").write_bytes(content)
    path = export(stage, blocks=[Image(stage.folder / "broken", "Login")])
    assert "Login: the file is not a picture" in text_of(path)
    assert not media(path)


def test_markup_in_any_text_stays_text(stage):
    markup = '</w:t>"<b>&amp;{{ 1 }}'
    (stage.folder / "a.png").write_bytes(picture())
    blocks = [
        Text(Markup(markup)),
        Facts({markup: Label(markup, "bad")}),
        Table([markup], [[markup]]),
        Chart([Share(markup, 1)]),
        Image(stage.folder / "a.png", markup),
        FileRef(markup, stage.folder / "a.png"),
        Missing(markup),
    ]
    assert text_of(export(stage, blocks=blocks)).count(markup) == 9


@settings(max_examples=15)
@given(st.text(st.characters(exclude_categories=())))
def test_no_text_breaks_the_document(stage, text):
    text += "\x00\x0c\x1b\ud800\uffff &#xFFFE; &#12;"
    blocks = [Text(text), Text(text, "markdown"), Facts({text: text}), Chart([Share(text, 0)])]
    assert "<U+0000><U+000C><U+001B><U+D800>" in text_of(export(stage, blocks=blocks, title=text))


def test_markdown_is_drawn_and_loses_no_text(stage):
    prompt = "# Goal\n3. Open **the** [shop](http://shop.test)\n\n<Enter>\n\n[unused]: /kept"
    path = export(stage, prompt=prompt, blocks=[Text(">" * 50 + "deep", "markdown")])
    assert "Goal\n3.\tOpen the shop (http://shop.test)\n<Enter>\n[unused]: /kept" in text_of(path)
    assert "deep" in text_of(path)
    runs = [run for paragraph in docx.Document(path).paragraphs for run in paragraph.runs]
    assert [run.text for run in runs if run.bold] == ["Goal", "the"]


def test_libreoffice_lays_out_contents_headers_chinese_and_the_mark(stage, tmp_path):
    rows = [[f"行 {number}"] for number in range(70)]
    stage.extra = [Section("long", "长表", [Table(["表头"], rows)])]
    batch, (passed, failed) = stage.batch(
        stage.ending("passed"), stage.ending("failed", "合计不对"), title="每日回归"
    )
    path = stage.host.get(Exports).batch(batch.id, "docx", to=tmp_path / "a.docx", language="zh")

    def run(*command):
        return subprocess.run(
            command, cwd=tmp_path, check=True, capture_output=True
        ).stdout.decode()

    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    run("soffice", profile, "--headless", "--convert-to", "pdf", path)
    *pages, _ = (
        re.sub(" +", "", it) for it in run("pdftotext", "-layout", "a.pdf", "-").split("\f")
    )

    assert re.search(r"(?ms)本批次未通过.*^目录\n+用例列表\.+1$.*^用例列表$", pages[0])
    contents = re.findall(r"^(\d\.TC-\d+).*?(不?通过)\.+(\d+)$", pages[0], re.MULTILINE)
    expected = [(f"1.{failed.case_id}", "不通过"), (f"2.{passed.case_id}", "通过")]
    assert [entry[:2] for entry in contents] == expected
    for title, _conclusion, page in contents:
        assert re.search(rf"^{title}·Staged$", pages[int(page) - 1], re.MULTILINE)
    for number, page in enumerate(pages, 1):
        assert page.rstrip().endswith(f"每日回归{number}/{len(pages)}")
        assert ("表头" in page) == bool(re.search(r"^行\d", page, re.MULTILINE))
    assert sum("表头" in page for page in pages) >= 4

    # The after picture is gray, and as large as the before picture to its left.
    number = str(max(n for n, page in enumerate(pages, 1) if "操作前" in page))
    run("pdftoppm", "-f", number, "-l", number, "-singlefile", "-r", "150", "a.pdf", "page")
    sheet = Pillow.open(tmp_path / "page.ppm")
    left, top, right, bottom = area_of(sheet, (128, 128, 128))
    ring = area_of(sheet, (255, 0, 102))
    margin = 150 * 2 / 2.54
    x = ((ring[0] + ring[2]) / 2 - margin) / (right - left)
    y = ((ring[1] + ring[3]) / 2 - top) / (bottom - top)
    assert (x, y) == pytest.approx((0.25, 0.75), abs=0.02)


def area_of(sheet, colour):
    difference = ImageChops.difference(sheet, Pillow.new("RGB", sheet.size, colour))
    return difference.convert("L").point(lambda level: level == 0).getbbox()
