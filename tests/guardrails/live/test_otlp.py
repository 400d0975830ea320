import json

import pytest

from guardrails import otlp
from guardrails.live.setup import services
from tests.support.cast import Api
from tests.support.live import EMAIL, a_second_passes, listening, received_spans
from tests.support.runs import finished_run, import_rows, row


@pytest.fixture
def receiver(settings, monkeypatch):
    settings.FORGE_OTLP = True
    otlp._sender.cache_clear()
    with listening() as server:
        monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", server.url)
        yield server


def test_a_live_call_is_a_span_without_text(app, receiver):
    app.traced(f"walrus {EMAIL}", session="s1", user="김")
    assert received_spans(receiver) == [
        {
            "langfuse.environment": "default",
            "langfuse.observation.type": "guardrail",
            "langfuse.observation.output": '{"action":"mask","codes":["PII"],"errors":[]}',
            "langfuse.trace.tags": ["input", "mask"],
            "langfuse.trace.metadata.guardian": "chat",
            "langfuse.trace.metadata.policies": "pii v1",
            "langfuse.trace.metadata.stage": "input",
            "langfuse.trace.metadata.action": "mask",
            "session.id": "s1",
            "user.id": "김",
        }
    ]


def test_every_item_of_a_large_experiment_is_a_span(guardian, receiver):
    finished_run(
        guardian, import_rows(guardian, [row(n, f"walrus {n}") for n in range(2500)]), name="첫 실험"
    )
    spans = received_spans(receiver)
    assert sorted(int(span["langfuse.trace.metadata.item_id"]) for span in spans) == list(range(2500))
    assert {(one["langfuse.environment"], one["session.id"], one["user.id"]) for one in spans} == {
        ("forge", "첫 실험", "cases")
    }
    assert b"walrus" not in b"".join(receiver.bodies)


def test_live_text_needs_both_the_operator_and_the_admin(admin, app, guardian, receiver, settings):
    settings.FORGE_OTLP_TEXT = True
    app.traced(EMAIL)
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    a_second_passes()
    app.traced(EMAIL)
    settings.FORGE_OTLP_TEXT = False
    app.traced(EMAIL)
    spans = received_spans(receiver)
    assert [span.get("langfuse.observation.input") for span in spans] == [None, EMAIL, None]
    outputs = [json.loads(span["langfuse.observation.output"]) for span in spans]
    assert [output.get("sanitized") for output in outputs] == [None, "[EMAIL]", None]


def test_a_failing_receiver_is_left_alone_and_the_loss_is_told(admin, app, guardian, receiver, caplog):
    receiver.status = 400
    app.traced("a", "b")
    run = finished_run(guardian, import_rows(guardian, [row(1, "a")]))
    assert len(receiver.bodies) == 1
    figures = Api(admin).get(f"{app.base}/live/figures").json()
    assert (figures["calls"], figures["lost"]) == (2, {"spans_lost": 2})
    assert f"1 spans of run {run.pk} did not reach" in caplog.text
