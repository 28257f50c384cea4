"""What the interfaces are timed on: a shop's cases, and an extension that serves its one tool.

The tool answers in process, so that the time is the host's and not a server's or a screen's.
"""

import hashlib
import json
import random
import uuid
from pathlib import Path
from types import SimpleNamespace

from artemis_hookspecs import hookimpl

RARE_WORD = "罕见"
_WORDS = (
    "购物车 结算 优惠券 收货地址 发票抬头 退款 库存不足 登录 验证码 订单详情 𠮷野家 🛒 «Größe» "
    'checkout <b>total</b> 100% "quoted" O\'Brien a&b 第3页'
)
_PICTURES = 24


@hookimpl
def artemis_open_tools(run, package):
    def click(_tool, arguments, *_):
        shots = [_shot(run.trace, role, arguments["page"]) for role in ("before", "after")]
        data = {"text": f"已打开 {arguments['name']}"}
        return {"contract": 1, "outcome": "completed", "data": data, "attachments": shots}

    if package.id == "shop":
        return SimpleNamespace(call=click, close=lambda _timeout: None, kill=lambda: None)
    return None


def _shot(trace, role, page):
    # Bytes after a PNG's end make each picture a file of its own, as screenshots are.
    name = uuid.uuid4().hex
    content = Path(page).read_bytes() + name.encode()
    (trace / name).write_bytes(content)
    view = {"resource": "api:shop", "target": "shop", "capture_id": name}
    return {
        "kind": "image",
        "role": role,
        "path": name,
        "media_type": "image/png",
        "sha256": hashlib.sha256(content).hexdigest(),
        "view": view | {"width": 480, "height": 300},
    }


def publish(folder):
    """Draws the shop's pages, and returns a folder that loads this extension when on the path."""
    from PIL import Image, ImageDraw

    chance = random.Random(1)
    for number in range(_PICTURES):
        page = Image.new("RGB", (480, 300), "white")
        for row in range(0, 300, 30):
            colour = tuple(chance.randbytes(3))
            ImageDraw.Draw(page).text((10, row), chance.randbytes(24).hex(), colour, font_size=16)
        page.save(folder / f"{number}.png")
    (info := folder / "site" / "shop-1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: shop\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[artemis_host]\nshop = {__name__}\n")
    return info.parent


def write_cases(path, count, steps):
    """Of ten cases two fail and one checks nothing. The first alone has the rare word."""
    chance = random.Random(count)

    def phrase(most):
        return " ".join(chance.choices(_WORDS.split(), k=chance.randint(1, most)))

    def case(number):
        script = []
        while len(script) < steps:
            page, name = path.with_name(f"{chance.randrange(_PICTURES)}.png"), phrase(3)
            script += [
                {
                    "name": phrase(6),
                    "call": "shop.click",
                    "with": {"name": name, "page": str(page)},
                },
                {"expect": {"text": name}},
            ]
        if number % 10 in (3, 9):
            script[-1] = {"expect": {"text": "支付成功"}}
        elif number % 10 == 6:
            script.pop()
        return {
            "id": f"{path.stem}-{number}",
            "title": phrase(30) + ("" if number else RARE_WORD),
            "original": {"preconditions": phrase(9), "steps": phrase(60), "expected": phrase(9)},
            "steps": script,
        }

    cases = {"cases": [*map(case, range(count))]}
    path.write_text(json.dumps(cases, ensure_ascii=False, indent=1), encoding="utf-8")
    return path
