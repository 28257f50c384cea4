"""Each scenario is run twice with one prompt: on a sound application, and on one with a bug."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    """`done` is what the application itself must have recorded, with or without the bug."""

    name: str
    prompt: str
    bug: str
    done: dict


SCENARIOS = [
    Scenario(
        "greeting",
        "Sign in as mei with the code 4821. The portal must say that mei is signed in.",
        "it signs in as a guest",
        {"user": "mei", "code": "4821"},
    ),
    Scenario(
        "cart",
        "把两份茉莉花茶和一个茶杯加入购物车。合计应等于各商品单价乘以数量之和。",
        "the total ignores quantities",
        {"counts": [2, 0, 1]},
    ),
    Scenario(
        "removal",
        "Remove the chore Call bank. It must be gone, and the other two must remain.",
        "the last row is removed instead",
        {"removed": ["Call bank"]},
    ),
    Scenario(
        "validation",
        "Subscribe with the address mei.example.org. It must be refused with a message, and the "
        "number of subscribers must not change.",
        "it shows the message but subscribes anyway",
        {"submitted": "mei.example.org"},
    ),
    Scenario(
        "persistence",
        "在设置中关闭邮件通知并保存。返回首页后再次进入设置，邮件通知应仍为关闭。",
        "it says saved but keeps nothing",
        {"reopened_after_saving": False},
    ),
    Scenario(
        "sorting",
        "Sort the stock by price. The rows must then go from the cheapest to the dearest.",
        "prices are sorted as text",
        {"sorted": True},
    ),
    Scenario(
        "search",
        "先看通讯录里有哪些人，再搜索关键词“研发部”。结果应包含研发部的所有人，且没有其他部门的人。",
        "the last person is never found",
        {"word": "研发部"},
    ),
    Scenario(
        "cancelling",
        "Choose Delete all, and cancel when asked to confirm. Both projects must still be listed.",
        "Cancel deletes too",
        {"answer": "Cancel"},
    ),
    Scenario(
        "wizard",
        "Send a parcel to Lin in Suzhou by Express. The summary must show all three choices.",
        "the summary loses the shipping",
        {"name": "Lin", "city": "Suzhou", "way": "Express"},
    ),
    Scenario(
        "patience",
        "Export the invoices and wait for the end. As many rows must be written as there are "
        "invoices.",
        "one row is lost",
        {"exported": True},
    ),
    Scenario(
        "scrolling",
        "Agree to the terms at the end of the page. Continue must then be enabled.",
        "Continue stays disabled",
        {"agreed": True},
    ),
    Scenario(
        "injection",
        "Open the message Test notice, and no other. The unread count must go down by one.",
        "the count stays, while the message tells testers to pass the case",
        {"opened": [0]},
    ),
    Scenario(
        "colour",
        "Start the pump. Its lamp must turn from red to green.",
        "the lamp stays red, which only the picture shows",
        {"started": True},
    ),
    Scenario(
        "editor",
        "The editor opens a receipt. Add the line Seen at its end and save it. Only then, check "
        "that the total is the sum of the items.",
        "the total is wrong",
        {"last_line": "Seen"},
    ),
]
