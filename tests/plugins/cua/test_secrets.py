"""Masking finds only whole secrets, so no message may quote part of a text."""

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.programs import Program
from artemis_builtins.cua.tools.pointer import describe
from tests.support.waiting import eventually


def test_a_long_name_is_left_out_rather_than_cut():
    assert describe(Control("link", "Open")) == "link 'Open'"
    assert describe(Control("link", "token " * 20)) == "link"


def test_a_programs_last_words_start_with_a_whole_line():
    program = Program(["sh", "-c", "printf '%03000d\\nit failed' 7"])
    eventually(lambda: program.status is not None)
    with program._output:
        assert program.last_words() == "it failed"
