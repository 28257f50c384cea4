import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from artemis_builtins.android.adb import Interrupted, Phone, Server
from artemis_hookspecs import ArtemisError, Case, Resources, hooks
from tests.support.android.bench import free_port
from tests.support.live_task import ending, live_task
from tests.support.waiting import eventually


def case(device="android", **options):
    steps = [{"call": "android.devices"}, {"expect": {"outcome": "completed"}}]
    return Case("PHONE", "Phone", steps=options.pop("steps", steps), device=device, **options)


@pytest.fixture
def host(host):
    host.packages.enable("android")
    return host


@pytest.fixture
def task(device, home):
    """In the test's own home, since some of these quarantine their phone."""
    with live_task(home, "android") as task:
        yield task


def test_with_no_serial_the_only_ready_phone_is_taken_or_all_are_named(host, bench):
    with pytest.raises(ArtemisError, match="no phone is ready: adb sees none"):
        host.tasks.enqueue(case())

    locked, gone = bench.plug("unauthorized"), bench.plug("offline")
    with pytest.raises(ArtemisError) as refusal:
        host.tasks.enqueue(case())
    assert f"{locked.serial} is unauthorized (unlock the phone" in str(refusal.value)
    assert f"{gone.serial} is offline (wait until" in str(refusal.value)

    first = bench.plug()
    data = host.tasks.run(case()).steps[0].calls[0].data
    assert data["serial"] == first.serial
    assert sorted(each["state"] for each in data["devices"]) == ["offline", "ready", "unauthorized"]

    second = bench.plug()
    with pytest.raises(ArtemisError, match=f"several phones are ready.*{second.serial}"):
        host.tasks.enqueue(case())
    for chosen in (
        case(f"android:{second.serial}"),
        case(settings={"android.serial": second.serial}),
    ):
        task = host.tasks.enqueue(chosen)
        assert host.tasks.needs([task.id]) == {task.id: {f"android:{second.serial}": True}}


def test_a_named_phone_that_is_not_ready_blocks_its_task_and_says_why(host, bench):
    serials = {state: bench.plug(state).serial for state in ("unauthorized", "offline")}
    for cause, serial in (serials | {"not connected": "R58M12345"}).items():
        task = host.tasks.run(case(f"android:{serial}"))
        assert task.verdict == "blocked"
        assert f"{serial} is {cause}" in task.reason


def test_a_missing_adb_server_is_named_and_never_started(host):
    port = free_port()
    with pytest.raises(ArtemisError, match=f"-P {port} start-server"):
        host.tasks.enqueue(case(settings={"android.server": f"127.0.0.1:{port}"}))
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    for address in ("5037", "127.0.0.1:70000", "tcp:127.0.0.1:1", ""):
        with pytest.raises(ArtemisError, match=r"android\.server"):
            Server(address)


def test_a_phone_serves_one_task_at_a_time_across_homes(host, open_host, tmp_path, device):
    (other := open_host(tmp_path / "other")).packages.enable("android")
    release, steps = threading.Event(), [{"call": "android.find_windows"}]
    device.faults = {"pidof": lambda _stream: release.wait(60) and None}
    with ThreadPoolExecutor(2) as threads:
        holding = threads.submit(host.tasks.run, case(steps=steps))
        eventually(lambda: device.commands)
        waiting = other.tasks.enqueue(case(f"android:{device.serial}", steps=steps))
        finished = threads.submit(other.tasks.execute, waiting.id)
        with pytest.raises(TimeoutError):
            finished.result(0.3)
        assert other.tasks.summary(waiting.id).status == "queued"
        release.set()
        assert (holding.result().status, finished.result().status) == ("completed", "completed")


def test_going_offline_in_mid_call_is_unknown_and_quarantines_the_phone(notes, host, bench, device):
    def pull_the_cable(_stream):
        if len(device.inputs) == 2:
            device.transport.go_offline()

    device.faults = {"input": pull_the_cable}
    call = notes.on("count", "click", count=3)

    assert ending(call) == ("unknown", "device_offline")
    assert call.error.resources == ("android:device",)
    outcomes = [tap["outcome"] for tap in call.data["sub_actions"]]
    assert outcomes == ["completed", "unknown", "not_executed"]
    assert [file.role for file in call.evidence] == ["before"]
    quarantined = [each.resource for each in host.get(Resources).quarantined()]
    assert quarantined == [f"android:{device.serial}"]

    bench.replug(device)
    assert ending(notes.call("press_key", key="Back"))[1] == "resource_quarantined"
    assert notes.call("observe").outcome == "completed"
    assert len(device.inputs) == 2


def test_going_offline_before_any_input_quarantines_nothing(notes, host, bench, device):
    def cut_in_mid_picture(stream):
        stream.write(b"\x89PNG\r\n")
        device.transport.go_offline()

    device.faults = {"screencap": cut_in_mid_picture}
    assert ending(notes.on("count", "click")) == ("not_executed", "device_offline")
    eventually(lambda: bench.state(device) == "offline")
    assert ending(notes.call("observe")) == ("not_executed", "device_offline")
    assert (device.inputs, host.get(Resources).quarantined()) == ([], [])


def test_a_command_that_never_ends_is_given_up(bench, device):
    device.faults = {"input": lambda stream: stream.closed.wait(60) and ""}
    with pytest.raises(Interrupted, match="`input` did not end within"):
        Phone(Server(bench.address), device.serial).run("input", "tap", 1, 1, timeout=0.05)


def test_a_garbled_answer_or_an_overlong_command_is_a_named_fault(bench, device):
    phone = Phone(Server(bench.address), device.serial)
    for channel in (3, 9):
        device.faults = {"input": lambda stream, to=channel: stream.write(b"", to) or ""}
        with pytest.raises(Interrupted, match="garbled"):
            phone.run("input", "tap", 1, 1)
    with pytest.raises(ArtemisError, match="too long for adb"):
        phone.run("am", "start", "-d", "x" * 2**16)


def test_the_doctor_and_the_device_list_tell_the_states_apart(artemis, host, bench):
    locked = bench.plug("unauthorized")
    (line,) = [each for each in artemis.json("doctor") if each["name"] == "Android"]
    assert not line["ok"]
    assert f"{locked.serial} is unauthorized" in line["detail"]

    ready = bench.plug()
    listed = {each["serial"]: each["state"] for each in artemis.json("android", "devices")}
    assert listed == {locked.serial: "unauthorized", ready.serial: "ready"}
    offered = host.collect(hooks.artemis_devices, host, "android")
    assert [each.value for each in offered] == [f"android:{ready.serial}"]
