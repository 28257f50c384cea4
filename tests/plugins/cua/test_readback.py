from hypothesis import given
from hypothesis import strategies as st

from artemis_builtins.cua.controls import Control
from artemis_builtins.cua.systems.x11_keymap import keysym, split
from artemis_builtins.cua.tools.keyboard import judge
from artemis_hookspecs.readback import Field, arrival

# Few characters, so that old and new text often look alike.
texts = st.text("01你😀", max_size=6)
typed = st.text("01你😀", min_size=1, max_size=6)


def field(value, selection=0, focused=True, handle=1):
    return Control(
        "textbox", value=value, selection=selection, editable=True, focused=focused, handle=handle
    )


@given(texts, texts, texts, typed)
def test_text_in_place_of_the_selection_is_exact(left, selected, right, text):
    before = field(left + selected + right, len(selected))
    assert judge(text, [before], [field(left + text + right)]) == "exact"


@given(texts, texts, texts, typed, st.data())
def test_one_dropped_character_is_always_noticed(left, selected, right, text, data):
    dropped = data.draw(st.integers(0, len(text) - 1))
    arrived = text[:dropped] + text[dropped + 1 :]
    before = field(left + selected + right, len(selected))
    assert judge(text, [before], [field(left + arrived + right)]) == "lost"


@given(texts, texts, typed, st.data())
def test_without_a_known_selection_only_whole_text_is_exact(left, right, text, data):
    def after(arrived):
        return arrival(text, [(Field(left + right), Field(left + arrived + right))])

    dropped = data.draw(st.integers(0, len(text) - 1))
    rest = text[:dropped] + text[dropped + 1 :]
    assert after(text) == "exact"
    # A field that now holds just the text looks like one that was all selected.
    assert after(rest) != "exact" or left + rest + right == text


def test_wrong_character_is_noticed_even_if_the_field_already_held_the_right_one():
    assert judge("你好", [field("好")], [field("好你你")]) == "lost"


def test_code_spread_over_several_fields_is_not_lost():
    before = [field("", handle=1), field("", focused=False, handle=2)]
    after = [field("4", focused=False, handle=1), field("2", handle=2)]
    assert judge("42", before, after) == "unconfirmed"


@given(st.text(min_size=1), st.integers(1, 5))
def test_parts_cover_the_text_and_fit_the_spare_keys(text, room):
    present = set(map(keysym, "abc123"))
    parts = list(split(text, present, room))
    assert "".join(part for part, _ in parts) == text
    for part, missing in parts:
        assert len(missing) <= room
        assert set(map(keysym, part)) <= present | set(missing)
