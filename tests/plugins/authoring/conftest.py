import re
import shlex
from pathlib import Path

import pytest

from tests.support.in_process import command as command

ROOT = Path(__file__).parents[3]


@pytest.fixture
def tutorial():
    """The code blocks of one language under one heading of the manual."""

    def blocks(heading, language):
        text = (ROOT / "docs/authoring.md").read_text("utf-8")
        section = text.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
        found = re.findall(rf"```{language}\n(.*?)```", section, re.DOTALL)
        return [shlex.split(line) for line in found[0].splitlines()] if language == "sh" else found

    return blocks
