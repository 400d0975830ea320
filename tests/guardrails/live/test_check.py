import msgspec
import pytest
from django.db import OperationalError
from django.test import Client

from experiments.results.services import Filter, Results
from experiments.runs import corpora
from forge_engine import Guard
from forge_engine.harness.corpus import catalog
from forge_engine.policy import preset_document
from forge_engine.sample import Sample
from guardrails.guardians.pins import unpin
from guardrails.guardians.services import change_guardian, create_guardian
from guardrails.live import deployments
from guardrails.live.recording import recorder
from guardrails.live.setup.services import change_settings, revoke_key
from tests.support.cast import Api
from tests.support.live import EMAIL, App, a_second_passes, pin_rules, version_of
from tests.support.runs import blocking, finished_run


def test_a_key_gets_the_decision_of_the_pinned_version(app):
    assert app.check(f"email me at {EMAIL}").json() == {
        "action": "mask",
        "blocked": False,
        "mutated": True,
        "sanitized": "email me at [EMAIL]",
        "violations": [
            {"policy": "pii", "code": "PII", "type": "pii", "action": "mask", "entity": "email"}
            | {"message_index": 0, "start": 12, "end": 25, "score": None}
        ],
        "errors": [],
    }


@pytest.mark.one_database
def test_every_bundled_item_gets_the_same_decision_in_a_run_live_and_in_the_library(admin, project):
    guardian = create_guardian(actor=admin, project=project, name="all")
    pin_rules(guardian, preset_document("baseline")["rules"])
    bundled = [entry for entry in catalog.entries().values() if entry.kind == "bundled"]
    run = finished_run(guardian, corpora.builtin_version([entry.name for entry in bundled]))
    traces, app = Results(run, Filter()).page(0, run.total).rows, App(guardian)
    guard = Guard.load({"name": "more", "rules": preset_document("baseline")["rules"]})
    assert len(traces) == sum(entry.rows for entry in bundled)
    for trace in traces:
        answer = app.check(**msgspec.to_builtins(trace.item))
        assert answer.content == msgspec.json.encode(trace.decision), trace.item.id
        sample = {name: getattr(trace.item, name) for name in Sample.__struct_fields__}
        assert msgspec.json.encode(guard.check(**sample)) == answer.content, trace.item.id


def test_nothing_in_the_body_chooses_the_policy(app, guardian):
    other = version_of(guardian, "other", blocking("zzz"))
    body = {"rules": other.rules, "policies": [{"policy_id": other.policy_id}], "guardrail_id": 99}
    assert app.check(EMAIL, **body).json()["sanitized"] == "[EMAIL]"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({}, 400, "either a text"),
        ({"messages": []}, 400, "either a text"),
        ({"text": "a", "stage": "ouput"}, 400, "'output'"),
        ({"messages": [{"role": "user", "content": "a"}], "stage": "output"}, 400, "assistant"),
        ({"messages": [{"role": "robot", "content": "a"}]}, 400, "role"),
        ({"text": 5}, 422, "text"),
        ({"text": "a", "user": "\0"}, 400, "NUL"),
        ({"text": "a", "session": "s" * 201}, 422, "200"),
        ({"text": "a" * 1_000_001}, 400, "1,000,000"),
    ],
)
def test_a_call_that_cannot_be_checked_is_refused(app, body, status, cause):
    answer = app.check(**body)
    assert answer.status_code == status
    assert cause in answer.json()["error"]["message"]


def test_a_key_opens_only_its_guardians_live_routes(admin, project, guardian, app):
    other = create_guardian(actor=admin, project=project, name="other")
    body = {"text": "a", "input_type": "request"}
    for headers in ({"Authorization": f"Bearer {app.key}"}, {"x-api-key": app.key}):
        client = Client(headers=headers)
        for route in ("check", "beta/litellm_basic_guardrail_api"):
            for number, status in ((guardian.pk, 200), (other.pk, 401), (10**6, 401)):
                path = f"/api/guardrail/{number}/{route}"
                assert client.post(path, body, "application/json").status_code == status
        for path in (f"{app.base}/keys", f"{app.base}/live/traces", "/api/guardrail/match"):
            assert client.get(path).status_code == 401
    assert Api(admin).send(f"{app.base}/check", body).status_code == 401
    assert Client().post(f"{app.base}/check", "{", "application/json").status_code == 401


def test_changes_take_effect_within_a_second(admin, guardian, policy, app):
    assert app.check("bluebird").json()["action"] == "pass"
    version = pin_rules(guardian, blocking("bluebird"))
    change_guardian(actor=admin, guardian=guardian, process_types=["input", "tool"])
    a_second_passes()
    assert app.check("bluebird", stage="tool").json()["action"] == "block"
    for pinned in (policy, version.policy):
        unpin(actor=admin, guardian=guardian, policy=pinned)
    a_second_passes()
    assert app.check("bluebird").status_code == app.litellm().status_code == 409
    revoke_key(actor=admin, key=app.row)
    a_second_passes()
    assert app.check("bluebird").status_code == 401


def test_most_calls_ask_no_query_and_only_a_change_compiles(
    admin, guardian, app, django_assert_num_queries, settings
):
    engine = deployments.deployment_for(app.key).pinned.engine()
    settings.FORGE_LIVE_LEASE = 1
    with django_assert_num_queries(0):
        assert app.check(EMAIL).status_code == 200
    a_second_passes()
    assert deployments.deployment_for(app.key).pinned.engine() is engine
    change_guardian(actor=admin, guardian=guardian, model_config={"timeout_ms": 5})
    a_second_passes()
    assert deployments.deployment_for(app.key).pinned.engine().runtime.model_config.timeout_ms == 5


@pytest.mark.parametrize(("on_error", "action"), [("block", "block"), ("pass", "mask")])
def test_a_model_that_is_no_longer_set_up_is_an_error_until_it_is_back(
    guardian, app, judge, on_error, action
):
    pin_rules(guardian, [judge.rule | {"on_error": on_error}])
    entry = judge.config.read_text()
    judge.config.write_text("")
    decision = app.check(EMAIL).json()
    assert (decision["action"], [error["code"] for error in decision["errors"]]) == (action, ["LLM_JUDGE"])
    judge.config.write_text(entry)
    a_second_passes()
    assert app.check(EMAIL).json()["errors"] == []


def test_the_openapi_page_lists_the_live_routes(admin):
    paths = Api(admin).get("/api/openapi.json").json()["paths"]
    for route in ("check", "beta/litellm_basic_guardrail_api"):
        schemes = paths[f"/api/guardrail/{{guardian_id}}/{route}"]["post"]["security"]
        assert schemes == [{"GuardianKeyBearer": []}, {"GuardianKeyHeader": []}]


def test_a_known_key_is_answered_while_the_database_is_away(app, guardian, monkeypatch):
    def away(digest):
        raise OperationalError

    assert app.check(EMAIL).status_code == 200
    monkeypatch.setattr(deployments, "_read", away)
    a_second_passes()
    assert app.check(EMAIL).json()["sanitized"] == "[EMAIL]"
    assert App(guardian).check(EMAIL).status_code == 503
    monkeypatch.setattr(deployments, "OUTAGE_SECONDS", 1)
    assert app.check(EMAIL).status_code == 503


def test_process_type_is_another_name_for_stage(app, guardian):
    pin_rules(guardian, [blocking("bluebird")[0] | {"stage": "output"}])
    assert [app.check("bluebird", process_type=one).json()["blocked"] for one in ("input", "output")] == [
        False,
        True,
    ]


def test_anthropics_system_is_read(app):
    answer = app.check(messages=[{"role": "user", "content": "hi"}], system=f"Write to {EMAIL}").json()
    assert answer["sanitized_system"] == "Write to [EMAIL]"


def test_at_output_the_sanitized_text_is_the_reply_and_not_an_unchecked_result(app):
    talk = [{"role": "assistant", "content": "Looking."}, {"role": "tool", "content": EMAIL}]
    assert app.check(messages=talk, stage="output").json()["sanitized"] == "Looking."


def test_a_vault_goes_back_to_its_caller_and_into_no_trace(admin, project):
    guardian = create_guardian(actor=admin, project=project, name="vault")
    pin_rules(guardian, [{"type": "pii", "action": "mask", "reversible": True}])
    app = App(guardian)
    vault = app.check(f"I am {EMAIL}", vault={}).json()["vault"]
    assert vault == {"[EMAIL_1]": EMAIL}
    change_settings(actor=admin, guardian=guardian, store_text=True)
    reply = app.check("Sent to [EMAIL_1].", stage="output", vault=vault, restore=True).json()
    assert (reply["sanitized"], reply["vault"]) == (f"Sent to {EMAIL}.", vault)
    recorder.flush()
    traces = str(list(guardian.live_traces.values()))
    assert "Sent to [EMAIL_1]." in traces and EMAIL not in traces
