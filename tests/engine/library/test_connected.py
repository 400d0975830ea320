"""A connected Guard against a real server."""

import subprocess
import sys

import pytest

from forge_engine import Guard, Unavailable
from tests.support.live import EMAIL, guardian_with_key
from tests.support.processes import eventually

# As a server does that loads its application and then forks its workers.
FORKING = """
import os, sys, time
from forge_engine import Guard

with Guard.connect(*sys.argv[1:], poll_seconds=0.5) as guard:
    guard.check("hello", session="parent")
    if os.fork():
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    guard.check("hello", session="child")
    print("forked", flush=True)
    deadline = time.monotonic() + 30
    while not guard.check("bluebird").blocked:
        assert time.monotonic() < deadline, "the child kept the old pins"
        time.sleep(0.2)
"""


def pin_bluebird(api, path):
    rules = [{"type": "keyword", "action": "block", "keywords": ["bluebird"]}]
    policy = api.post("/policies", json={"name": "words", "rules": rules}).json()
    api.post(f"{path}/pins", json={"policies": [{"policy_id": policy["id"]}]}).raise_for_status()


def refuses(guard):
    try:
        guard.check("hello")
    except Unavailable:
        return True
    return False


def test_a_guard_follows_pins_outlasts_its_server_and_stops_with_its_key(site):
    api = site.api()
    path, key = guardian_with_key(api, [{"type": "pii", "action": "mask", "reversible": True}])
    url = f"{site.url}/api{path}"

    def traces(session):
        return [one for one in api.get(f"{path}/live/traces").json()["items"] if one["session"] == session]

    empty = api.post("/guardrail/", json={"name": "empty"}).json()["id"]
    empty_key = api.post(f"/guardrail/{empty}/keys", json={"name": "app"}).json()["key"]
    for address, given, cause in [
        (site.url, empty_key, "no pinned"),
        (url, "wrong", "key"),
        (f"{url}0", key, "another"),
    ]:
        with pytest.raises(Unavailable, match=cause):
            Guard.connect(address, given)

    with Guard.connect(url, key, poll_seconds=0.1) as guard:
        chat = guard.session(session="first")
        assert chat.check(EMAIL).sanitized == "[EMAIL_1]"
        assert "".join(chat.stream(["[EMA", "IL_1]"])) == EMAIL
        eventually(lambda: len(traces("first")) == 2)
        shown = [api.get(f"{path}/live/traces/{one['id']}").text for one in traces("first")]
        assert "EMAIL" not in str(shown) and EMAIL not in str(shown)
        assert {(one["stage"], one["action"]) for one in traces("first")} == {
            ("input", "mask"),
            ("output", "pass"),
        }

        pin_bluebird(api, path)
        eventually(lambda: guard.check("bluebird").blocked)

        site.kill()
        assert guard.check("bluebird", session="away").blocked
        with pytest.raises(Unavailable, match="No policy"):
            Guard.connect(url, key)
        site.serve("--port", site.url.rpartition(":")[2], "--web-workers", "1", "--workers", "1")
        eventually(lambda: traces("away"))

        [held] = api.get(f"{path}/keys").json()["items"]
        api.delete(f"{path}/keys/{held['id']}").raise_for_status()
        eventually(lambda: refuses(guard))


def test_a_forked_process_follows_pins_and_sends_its_own_traces_only(site):
    api = site.api()
    path, key = guardian_with_key(api, [{"type": "pii", "action": "mask"}])
    with subprocess.Popen([sys.executable, "-c", FORKING, site.url, key], stdout=subprocess.PIPE) as program:
        assert program.stdout.readline() == b"forked\n"
        pin_bluebird(api, path)
    assert program.returncode == 0

    def sessions():
        traces = api.get(f"{path}/live/traces", params={"limit": 1000}).json()["items"]
        return sorted(filter(None, (one["session"] for one in traces)))

    eventually(lambda: {"child", "parent"} <= set(sessions()))
    assert sessions() == ["child", "parent"]
