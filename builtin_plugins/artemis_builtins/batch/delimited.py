"""Reads text whose cells are separated by commas, semicolons or tabs."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from bs4.dammit import UnicodeDammit

from artemis_builtins.batch.grid import HEADER_SEARCH_ROWS, MAX_ROWS, SPRAWLING, Grid, Row
from artemis_builtins.batch.remarks import Translate, Unreadable
from artemis_builtins.batch.synonyms import recognised

# Tried in this order. Statistical detectors take short UTF-8 and GBK files for something else.
_ENCODINGS = ("utf-8", "gb18030", "windows-1252")
# Big5, Shift JIS and EUC-KR are valid GBK too, so only words that cases use can vouch for it.
_EVERYDAY_CHINESE = re.compile(
    "用例|测试|測試|编号|編號|标题|標題|步骤|步驟|结果|結果|预期|操作|提示|登录|注册|密码|用户|账号|"
    "点击|单击|打开|关闭|输入|选择|保存|提交|删除|添加|新建|修改|查看|搜索|检查|验证|确认|显示|"
    "页面|按钮|文件|设置|成功|失败|正确|错误|名称|内容|中文|你好"
)
# Western words have few accented letters in a row; other alphabets read as nothing else.
_NOT_WESTERN = re.compile("[\xc0-\xff]{4}|[\xa1-\xff]{5}")
_MAX_COLUMNS = 16_384
_MAX_CELLS = 10_000_000
_SEPARATORS = ",;\t|"


def read_delimited(content: bytes, _: Translate) -> Grid:
    decoded = UnicodeDammit(content, user_encodings=_ENCODINGS)
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
    if decoded.contains_replacement_characters or not _is_credible(text, encoding):
        raise Unreadable(
            _(
                "is not UTF-8, and not plainly GBK or Western text (Big5, perhaps); "
                "save it as CSV UTF-8 or .xlsx"
            )
        )
    if text.lstrip().startswith("```"):
        raise Unreadable(_("starts with a Markdown fence (```); delete its first and last line"))
    separator = max(_SEPARATORS, key=lambda candidate: _fit(text[:100_000], candidate))
    if text.count(separator) + max(map(text.count, "\r\n")) > _MAX_CELLS:
        raise Unreadable(_(SPRAWLING))
    _check_quotes(text, separator, _)
    rows = list(islice(_rows(text, separator), MAX_ROWS + 1))
    if len(rows) > MAX_ROWS or any(len(row.cells) > _MAX_COLUMNS for row in rows):
        message = _("has more than {rows:,} rows or {columns:,} columns; split it")
        raise Unreadable(message.format(rows=MAX_ROWS, columns=_MAX_COLUMNS))
    return Grid("", rows)


def _is_credible(text: str, encoding: str) -> bool:
    if encoding == "gb18030":
        return bool(_EVERYDAY_CHINESE.search(text))
    if encoding == "windows-1252":
        return not _NOT_WESTERN.search(text)
    return encoding.startswith("utf-")


def _records(text: str, separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(text: str, separator: str) -> Iterator[Row]:
    for number, cells in enumerate(_records(text, separator), 1):
        if any(map(str.strip, cells)):
            yield Row(number, cells)


def _fit(text: str, separator: str) -> tuple[int, int]:
    """The right separator shows a header's names, or failing that the most rows that are split."""
    top = list(islice(_rows(text, separator), HEADER_SEARCH_ROWS))
    names = max(map(recognised, top), default=0)
    return names if names >= 2 else 0, sum(len(row.cells) > 1 for row in top)


def _check_quotes(text: str, separator: str, _: Translate) -> None:
    """A quote that is left open would swallow the rows after it."""
    # Spaces after a closing quote do no harm, but the strict reader refuses them.
    snug = re.sub(rf'" +(?=[{separator}\r\n]|\Z)', '"', text)
    good = 0
    try:
        for _cells in _records(snug, separator, strict=True):
            good += 1
    except csv.Error as error:
        if "field limit" in str(error):
            message = _("has a cell of over 131,072 characters, or a quote that is never closed")
        else:
            message = _(
                'has a stray or unclosed quote; put the whole cell in quotes and write "" for '
                "each quote inside it"
            )
        raise Unreadable(message, row=good + 1) from None
