from forge_engine.backends import breaker
from guardrails.guardians.pins import pin
from guardrails.live.recording import recorder
from guardrails.live.setup import services
from guardrails.policies.services import publish
from tests.support.cast import Api, signed_in
from tests.support.live import EMAIL, a_second_passes, pin_rules, version_of
from tests.support.runs import blocking


def test_the_monitor_shows_where_the_candidate_disagrees(admin, member, app, guardian, policy):
    rules = [{"code": "PII", "type": "pii", "action": "mask", "entities": ["email"]}, *blocking("bluebird")]
    candidate = publish(actor=admin, policy=policy, rules=rules)
    services.change_settings(actor=admin, guardian=guardian, shadow=candidate)
    assert app.check("bluebird").json()["action"] == "pass"
    app.traced("bluebird!", "hello", EMAIL, f"{EMAIL} 010-1234-5678")
    api = Api(member)
    assert api.get(f"{app.base}/live/figures").json()["shadow"] == {
        "compared": 5,
        "disputed": 3,
        "changes": [
            {"pinned": "pass", "shadow": "block", "count": 2},
            {"pinned": "mask", "shadow": "mask", "count": 1},
        ],
        "codes": {"WORDS": 2, "PII": 1},
    }
    disputed = api.get(f"{app.base}/live/traces?only=disputed&action=pass").json()
    assert [one["shadow"]["label"] for one in disputed["items"]] == ["pii v2", "pii v2"]
    assert api.get("/api/guardrail/match?code=WORDS").json()["count"] == 0
    assert "on 3 of 5 calls (60.0%)" in signed_in(member).get(f"/console/guardrails/{guardian.pk}/live").text

    pin(actor=admin, guardian=guardian, versions=[candidate])
    a_second_passes()
    app.traced("bluebird")
    assert api.get(f"{app.base}/live/figures").json()["shadow"]["compared"] == 5


def test_the_shadow_runs_after_the_answer_and_the_trace(admin, app, guardian, judge):
    services.change_settings(
        actor=admin, guardian=guardian, shadow=version_of(guardian, "judged", [judge.rule])
    )
    app.check("hello")
    recorder.traces.work()
    assert (guardian.live_traces.count(), judge.bodies) == (1, [])
    recorder.flush()
    assert guardian.live_traces.get().disputed


def test_a_failing_shadow_does_not_trip_the_breaker_of_live_calls(admin, app, guardian, judge, monkeypatch):
    pin_rules(guardian, [judge.rule])
    services.change_settings(
        actor=admin, guardian=guardian, shadow=version_of(guardian, "other", blocking("x"))
    )
    app.check("hello")
    monkeypatch.setattr(breaker, "LIMIT", 0)
    judge.status = 401
    recorder.flush()
    assert guardian.live_traces.get().disputed
    judge.status = 200
    assert app.check("hello").json()["errors"] == []
