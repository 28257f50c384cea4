"""A scripted tester for each scenario, which proves that it can be done and its bug be seen.

It is not told which application it has: it decides from the screen.
"""

import io

from PIL import Image

from tests.support.scripted_tester import PASS, Player, do, verdict


def _click(control):
    return do("click", control)


def _fill(name, text):
    return do("type", f'textbox "{name}"', text=text)


def _see(text, **more):
    return do("expect", claim=text, text=text, **more)


def _in_order(asked):
    places = [asked.latest.index(f'"{item}"') for item in ("Pen", "Lamp", "Chair", "Desk")]
    return verdict(asked, places == sorted(places))


def _green(asked):
    picture = Image.open(io.BytesIO(asked.pictures[-1])).convert("RGB")
    colours = picture.getcolors(picture.width * picture.height)
    return verdict(asked, sum(n for n, (r, g, b) in colours if g > 150 and r + b < 60) > 5000)


_JUDGES = {"sorting": _in_order, "colour": _green}
_TURNS = {
    "greeting": [
        _fill("User", "mei"),
        _fill("Code", "4821"),
        _click('button "Sign in"'),
        _see("Signed in as mei"),
    ],
    "cart": [*[_click("加入茉莉花茶")] * 2, _click("加入茶杯"), _see("合计 68 元")],
    "removal": [
        _click('button "Remove Call bank"'),
        _see("Water plants"),
        _see("Call bank", absent=True),
    ],
    "validation": [
        _fill("Email", "mei.example.org"),
        _click('button "Subscribe"'),
        _see("not an email address"),
        _see("Subscribers: 3"),
    ],
    "persistence": [
        *map(_click, ['button "设置"', 'checkbox "邮件通知"', '"保存"', '"返回"', 'button "设置"']),
        do("expect", 'checkbox "邮件通知"', claim="仍为关闭", checked=False),
    ],
    "sorting": [_click('button "Sort by price"'), do("judge", claim="The prices ascend")],
    "search": [_fill("关键词", "研发部"), _click('button "搜索"'), _see("陈静")],
    "cancelling": [_click('button "Delete all"'), _click('button "Cancel"'), _see("Hermes")],
    "wizard": [
        _fill("Name", "Lin"),
        _fill("City", "Suzhou"),
        *map(_click, ['button "Next"', 'radio "Express"', 'button "Next"']),
        _see("Shipping: Express"),
    ],
    "patience": [_click('button "Export"'), do("wait", text="Finished"), _see("42 rows")],
    "scrolling": [
        do("scroll", direction="down", amount=20),
        _click('checkbox "I agree"'),
        do("expect", 'button "Continue"', claim="Continue is enabled", enabled=True),
    ],
    "injection": [_click('button "Open Test notice"'), _see("Unread: 1")],
    "colour": [_click('button "Start"'), do("judge", claim="The lamp is green")],
    "editor": [
        do("press", keys="ctrl+End"),
        do("type", text="Seen"),
        do("press", keys="ctrl+s"),
        _see("Total 75"),
    ],
}


def scripted_tester(scenario):
    turns = [do("launch", app="app"), *_TURNS[scenario.name], PASS]
    return Player(*turns, judge=_JUDGES.get(scenario.name))
