import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from forge.jobs import queue
from forge.jobs.models import Job
from guardrails.policies.services import publish, save_draft
from tests.support.cast import Api, run_jobs, signed_in


def tagged(tag):
    return [{"type": "pii", "action": "mask", "mask_tag": tag}]


@pytest.fixture
def url(guardian):
    return f"{guardian.get_absolute_url()}/test"


@pytest.fixture
def service(policy, tmp_path, monkeypatch):
    """A moderation service that flags everything, named by the policy's draft."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"results": [{"flagged": True, "categories": {"hate": True}}]}).encode()
            )

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "forge.toml").write_text(
            f'[services.mod]\nkind = "openai_moderation"\nurl = "{address}/v1"'
        )
        monkeypatch.setenv("FORGE_CONFIG", str(tmp_path / "forge.toml"))
        rules = [{"type": "external", "action": "block", "service": "mod"}]
        save_draft(policy=policy, rules=rules, revision=policy.draft_revision)
        yield SimpleNamespace(address=address, calls=calls, rules=rules)
        server.shutdown()


@pytest.mark.parametrize(
    ("choice", "tag"),
    [({}, "[DRAFT]"), ({"versions": "latest"}, "[V2]"), ({"versions": "pinned"}, "[EMAIL]")],
)
def test_the_tab_runs_the_saved_drafts_unless_told_otherwise(admin, policy, url, choice, tag):
    publish(actor=admin, policy=policy, rules=tagged("[V2]"))
    save_draft(policy=policy, rules=tagged("[DRAFT]"), revision=policy.draft_revision)
    page = signed_in(admin).post(url, {"text": "email me at jane@acme.com"} | choice).text
    assert f"email me at {tag}" in page and ">jane@acme.com</mark>" in page


def test_a_conversation_is_checked_message_by_message(developer, url):
    turns = {
        "shape": "conversation",
        "role": ["user", "assistant", "user"],
        "content": ["a@b.com", "c@d.com", ""],
    }
    answer = signed_in(developer).post(url, turns | {"stage": "output"}).context["answer"]
    assert [message["content"] for message in answer.decision.sanitized_messages] == ["a@b.com", "[EMAIL]"]


def test_a_pass_that_no_rule_looked_at_says_so(admin, policy, url):
    publish(actor=admin, policy=policy, rules=[tagged("x")[0] | {"stage": "output"}])
    assert "nothing was checked" in signed_in(admin).post(url, {"text": "a"}).text
    assert "nothing was checked" not in signed_in(admin).post(url, {"text": "a", "stage": "output"}).text


@pytest.mark.parametrize(
    "typed",
    [
        {},
        {"text": "a\0"},
        {"text": "a", "stage": "x"},
        {"shape": "conversation", "role": "x", "content": "a"},
        {"shape": "conversation", "role": "call", "content": "{}"},
        {"shape": "json", "pasted": "[{"},
        {"shape": "json", "pasted": '{"model": "m"}'},
    ],
)
def test_a_sample_that_cannot_be_checked_is_refused(developer, url, typed):
    assert signed_in(developer).post(url, {"shape": "text"} | typed).status_code == 422


def test_nothing_is_sent_until_the_page_has_named_the_destination(developer, url, service):
    client = signed_in(developer)
    assert f"sent to mod at {service.address}" in client.get(url).text
    refused = client.post(url, {"text": "hello"}, headers={"HX-Request": "true"})
    assert refused.status_code == 422 and service.address in refused.text
    assert not Job.objects.exists() and not service.calls


def test_a_service_rule_runs_as_a_job_that_only_its_owner_collects_once(
    admin, developer, project, url, service
):
    client = signed_in(developer)
    assert "No worker is running" in client.post(url, {"text": "hello", "destination": service.address}).text
    poll = f"/console/projects/{project.pk}/tests/{Job.objects.get().pk}"
    assert poll in client.post(poll).text and not service.calls
    run_jobs()
    assert signed_in(admin).post(poll).status_code == 409
    assert client.post(poll).context["answer"].decision.violations[0].code == "EXTERNAL"
    assert not Job.objects.exists() and "has expired" in client.post(poll).text


def test_the_api_has_a_worker_ask_the_service(developer, service, monkeypatch):
    calls_before_the_worker = []

    def work(_seconds):
        calls_before_the_worker.append(len(service.calls))
        run_jobs()

    monkeypatch.setattr(queue, "time", SimpleNamespace(monotonic=time.monotonic, sleep=work))
    queue.check_in("worker")
    decision = Api(developer).send("/api/guardrail/test", {"rules": service.rules, "text": "hello"}).json()
    assert (decision["action"], calls_before_the_worker, len(service.calls)) == ("block", [0], 1)
    assert not Job.objects.exists()


def test_with_no_worker_the_api_asks_the_service_itself(developer, service):
    decision = Api(developer).send("/api/guardrail/test", {"rules": service.rules, "text": "hello"}).json()
    assert (decision["action"], decision["errors"], len(service.calls)) == ("block", [], 1)


def test_a_result_names_its_versions_and_goes_when_the_choice_changes(admin, policy, url):
    publish(actor=admin, policy=policy, rules=tagged("[V2]"))
    client = signed_in(admin)
    assert "pii v2 · input" in client.post(url, {"text": "a", "versions": "latest"}).text
    assert "pii v1 · input" in client.post(url, {"text": "a", "versions": "pinned"}).text
    assert 'id="test-result" hx-swap-oob' in client.post(url, {"setup": 1}).text


def test_calls_and_results_are_typed_and_shown_as_such(developer, url):
    turns = {"role": ["call", "tool"], "tool": ["send", ""], "content": ['{"to": "a@b.com"}', "sent"]}
    page = signed_in(developer).post(url, turns | {"shape": "conversation"})
    assert page.context["answer"].decision.violations[0].path == "/tool_calls/0/function/arguments"
    assert "tool call <code>send</code>" in page.text and "tool result <code>send</code>" in page.text


def test_a_pasted_request_is_read_as_it_is_sent(developer, url):
    blocks = [{"type": "tool_use", "name": "send", "input": {"to": "\na@b.com"}}, {"type": "image"}]
    request = {"model": "m", "system": "c@d.com", "messages": [{"role": "assistant", "content": blocks}]}
    page = signed_in(developer).post(url, {"shape": "json", "pasted": json.dumps(request)}).text
    assert ">a@b.com</mark>" in page and ">c@d.com</mark>" in page and "1 image" in page


def test_a_reply_is_played_as_a_stream(developer, policy, url):
    rule = {"type": "regex", "action": "mask", "pattern": "[a-z]+@acme[.]com", "mask_tag": "[EMAIL]"}
    save_draft(policy=policy, rules=[rule], revision=policy.draft_revision)
    text = "Write to jane@acme.com. " + "We answer every message on the same day. " * 10
    answer = signed_in(developer).post(url, {"text": text, "streamed": "on"}).context["answer"]
    assert "".join(step.piece for step in answer.playback.steps) == text.replace("jane@acme.com", "[EMAIL]")
    assert answer.sample.stage == "output" and answer.playback.early_share > 0.5
