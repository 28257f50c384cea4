import re
import shlex
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect
from starlette.testclient import TestClient

from artemis_hookspecs import Relay, Resources, Storage, StoreError
from tests.support.browser import (
    NARROW,
    api_client,
    overflows,
    serious_violations,
    signed_in,
    visiting,
)
from tests.support.console import refusal, save_review, stored_review

MANUAL = (Path(__file__).parents[3] / "docs" / "access.md").read_text(encoding="utf-8")


def bearing(token):
    return {"authorization": f"Bearer {token}"}


def test_the_documented_commands_work_on_a_running_server_and_store_no_token(api, artemis, home):
    lines = re.search(r"```sh\n(.*?)```", MANUAL, re.DOTALL)[1].splitlines()
    create, listing, revoke = (shlex.split(line, comments=True)[1:] for line in lines)
    token = artemis(*create).stdout.strip()
    assert api.get("/api/me", headers=bearing(token)).json() == {"name": "李雷", "role": "reviewer"}
    signed = api.get(f"/?token={token}", follow_redirects=False)
    secrets = [token, signed.cookies["artemis-8420"], signed.headers["location"].split("=")[1]]
    stored = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert not any(secret.encode() in stored for secret in secrets)
    assert token not in artemis(*listing).stdout

    browser = TestClient(api.app, base_url=api.base_url, cookies=dict(signed.cookies))
    assert browser.get("/api/me").is_success
    artemis(*revoke)
    assert refusal(api.get("/api/me", headers=bearing(token))) == (401, "unauthorized")
    assert browser.get("/api/me").status_code == 401


def test_a_backup_keeps_the_tokens_and_the_audit(host, as_a, open_host, tmp_path):
    token = as_a("viewer", "Ann").headers["authorization"]
    host.get(Storage).backup(tmp_path / "backup")
    restored = api_client(open_host(tmp_path / "backup"))
    assert restored.get("/api/me", headers={"authorization": token}).json()["name"] == "Ann"
    assert [act["action"] for act in restored.get("/api/audit").json()] == ["token.created"]


def test_a_name_is_one_word_and_in_use_once(api, as_a):
    first = as_a("viewer", "Ann")
    for name, status in (("ann", 409), ("Console", 422), ("a/b", 422), ("", 422), ("..", 422)):
        assert api.post("/api/tokens", json={"name": name, "role": "viewer"}).status_code == status
    assert api.delete("/api/tokens/nobody").status_code == 404
    api.delete("/api/tokens/Ann")
    assert as_a("operator", "Ann").get("/api/me").json()["role"] == "operator"
    assert first.get("/api/me").status_code == 401


def test_a_damaged_list_lets_nobody_in_by_name_and_says_why(api, as_a, home):
    viewer = as_a("viewer")
    (home / "access" / "tokens.json").write_text("[")
    with pytest.raises(StoreError, match="cannot be read"):
        viewer.get("/api/tasks")
    assert api.get("/api/tasks").is_success


def test_reviews_judgements_releases_and_deletions_record_who_made_them(stage, api, as_a, host):
    task, doomed = stage.run(stage.ending("failed")), stage.run(stage.ending("passed"))
    reviewer, boss = as_a("reviewer", "李雷"), as_a("administrator", "boss")
    save_review(reviewer, task, execution_accuracy="通过").raise_for_status()
    reviewer.post(f"/api/tasks/{task.id}/reverifications", json={"verdict": "passed"})
    assert stored_review(api, task)["history"][-1]["updated_by"] == "李雷"
    assert host.tasks.get(task.id).reverifications[0].by == "李雷"

    relay, lost = host.get(Relay), host.tasks.enqueue(stage.case(stage.ending("passed"))).id
    relay.lend(lost, "w1", ["w1/desktop"], {})
    relay.give_up(lost, "it fell silent")
    body = {"resource": "w1/desktop", "note": "checked"}
    as_a("operator", "op").post("/api/resources/release", json=body).raise_for_status()
    assert host.get(Resources).quarantined(include_released=True)[0].released_by == "op"

    boss.delete(f"/api/tasks/{doomed.id}").raise_for_status()
    act = api.get("/api/audit").json()[0]
    assert (act["by"], act["action"], act["subject"]) == ("boss", "task.deleted", doomed.id)


def test_a_workers_token_signs_no_browser_in(as_a):
    worker = as_a("worker")
    token = worker.headers.pop("authorization").removeprefix("Bearer ")
    assert (worker.post("/", data={"token": token}).status_code, len(worker.cookies)) == (401, 0)


def test_guessing_is_slowed_without_locking_out_those_who_are_in(api, as_a, monkeypatch):
    working, newcomer = as_a("viewer", "in"), as_a("viewer", "new")
    assert working.get("/api/me").is_success
    stranger = TestClient(api.app, base_url=api.base_url)
    assert {stranger.get("/api/me", headers=bearing("old")).status_code for _ in range(20)} == {401}
    guesses = [
        *(stranger.get(f"/?token=link-{n}") for n in range(3)),
        *(stranger.post("/", data={"token": f"form-{n}"}) for n in range(3)),
        *(stranger.get("/", headers={"cookie": f"artemis-8420=c{n}"}) for n in range(3)),
    ]
    assert {reply.status_code for reply in guesses} == {401}

    limited = newcomer.get("/api/me")
    assert refusal(limited) == (429, "too_many_attempts")
    assert 0 < int(limited.headers["retry-after"]) <= 60
    assert "Too many wrong tokens" in stranger.post("/", data={"token": "more"}).text
    assert working.get("/api/me").is_success
    elsewhere = TestClient(api.app, str(api.base_url), client=("127.0.0.2", 1))
    assert elsewhere.get("/api/me", headers=newcomer.headers).is_success
    monotonic = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + 61)
    assert newcomer.get("/api/me").is_success


def test_a_token_made_on_the_page_signs_in_to_what_its_role_allows(stage, browser, address):
    task = stage.run(stage.ending("failed"))
    with visiting(browser, address) as context:
        page = signed_in(context, "/access")
        page.get_by_label("Who will hold it?").fill("韩梅梅")
        page.get_by_role("button", name="Create token").click()
        expect(page.locator("#tokens")).to_contain_text("韩梅梅")
        token = page.get_by_label("韩梅梅Copy it now").input_value()
        assert serious_violations(page) == []

    with visiting(browser, address, viewport=NARROW) as context:
        page = context.new_page()
        page.goto(f"/tasks/{task.id}")
        page.get_by_label("Token").fill(token)
        with page.expect_request(lambda request: request.method == "POST") as sent:
            page.get_by_role("button", name="Sign in").click()
        assert token not in sent.value.url
        expect(page.get_by_role("heading", level=1)).to_contain_text(task.title)
        assert not overflows(page)
        for hidden in ("New task", "Run again", "Delete", "Re-verify this task", "Settings"):
            expect(page.get_by_text(hidden, exact=True)).to_have_count(0)
        page.goto("/settings")
        expect(page.get_by_text("This needs the role administrator")).to_be_visible()
        page.get_by_text("韩梅梅").click()
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
        page.wait_for_load_state()
        assert page.evaluate("localStorage.getItem('artemis-key:')") is None
