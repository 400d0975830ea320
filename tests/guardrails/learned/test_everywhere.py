"""NAME@VERSION means the same model wherever a server runs rules, and nothing outside the project."""

import json

import pytest

from experiments.models import Experiment
from guardrails.guardians.services import create_guardian
from guardrails.learned import store
from guardrails.live.recording import recorder
from guardrails.live.setup import services as live
from guardrails.policies.services import create_policy, publish
from tests.support import datasets
from tests.support.cast import Api, run_jobs, signed_in
from tests.support.learning import UNSEEN_ADVICE, learned, model_file, rows


@pytest.fixture
def guardian(admin, project, outsider, other_project):
    store.add(actor=outsider, project_id=other_project.pk, name="advice", data=model_file(inverted=True))
    store.add(actor=outsider, project_id=other_project.pk, name="theirs", data=model_file())
    for inverted in (False, True):
        store.add(actor=admin, project_id=project.pk, name="advice", data=model_file(inverted=inverted))
    version = create_policy(actor=admin, project=project, name="money", rules=learned())
    return create_guardian(actor=admin, project=project, name="chat", versions=[version])


def editor(rules):
    return {"view": "json", "source": json.dumps({"rules": rules})}


def test_the_test_tab_and_the_editor_use_the_projects_own_model(admin, outsider, guardian):
    body = {"rules": learned(), "text": UNSEEN_ADVICE}
    assert [Api(one).send("/api/guardrail/test", body).json()["action"] for one in (admin, outsider)] == [
        "block",
        "pass",
    ]
    page = f"/console/policies/{guardian.pins.get().policy_id}"
    for chosen in ("", guardian.pk):
        fields = editor(learned()) | {"text": UNSEEN_ADVICE, "shape": "text", "guardian": chosen}
        assert 'class="is-block"' in signed_in(admin).post(f"{page}/test", fields).text
    assert "has no model" not in signed_in(admin).get(page).text


def test_another_projects_model_and_a_path_are_refused(admin, guardian, tmp_path):
    (path := tmp_path / "advice@1").write_bytes(model_file())
    api, policy = Api(admin), guardian.pins.get().policy_id
    for name in ("theirs@1", "advice@3", "advice", str(path)):
        body = {"rules": learned(name)}
        for answer in (
            api.send("/api/guardrail/test", body | {"text": "hello"}),
            api.send(f"/api/policies/{policy}/versions", body),
            api.send(f"/api/guardrail/{guardian.pk}/eval", body | {"corpus_name": "pii_smoke"}),
        ):
            assert answer.status_code in (400, 422) and "has no model" in answer.text


def test_a_run_records_its_model_and_what_that_has_seen(admin, guardian):
    dataset = datasets.make(
        guardian, [*rows(), {"id": "new", "text": UNSEEN_ADVICE, "expected_action": "block"}]
    )
    api, client = Api(admin), signed_in(admin)
    api.send(f"/api/guardrail/{guardian.pk}/eval", {"corpus_id": dataset.pk})
    run_jobs()
    run = Experiment.objects.get()
    assert (run.report["accuracy"], run.report["seen_in_training"]) == (1, 48)
    assert [(one["name"], bool(one["revision"])) for one in run.backends] == [("advice@1", True)]
    client.post(f"/console/runs/{run.pk}/evasion/start")
    run_jobs()
    assert api.get(f"/api/guardrail/{guardian.pk}/eval/runs/{run.pk}/evasion").json()["status"] == "complete"


def test_the_draft_score_and_a_proposal_use_the_model(admin, guardian):
    dataset, api = datasets.make(guardian, rows(), goal=0.9), Api(admin)
    policy, body = f"/api/policies/{guardian.pins.get().policy_id}", {"rules": learned("advice@2")}
    assert len(api.send(f"{policy}/score", body | {"corpus_id": dataset.pk}).json()["broken"]) == 48
    proposal = api.send(f"{policy}/proposals", body).json()
    run_jobs()
    assert {run.report["accuracy"] for run in Experiment.objects.all()} == {0, 1}
    assert "has no model" not in signed_in(admin).get(f"/console/proposals/{proposal['id']}").text


def test_live_calls_and_the_shadow_use_it_and_a_key_opens_only_pinned_models(admin, guardian, client):
    candidate = publish(actor=admin, policy=guardian.pins.get().policy, rules=learned("advice@2"))
    live.change_settings(actor=admin, guardian=guardian, shadow=candidate)
    headers = {"Authorization": f"Bearer {live.issue_key(actor=admin, guardian=guardian, name='app')[1]}"}
    answer = client.post(
        f"/api/guardrail/{guardian.pk}/check", {"text": UNSEEN_ADVICE}, "application/json", headers=headers
    )
    recorder.flush()
    assert (answer.json()["action"], guardian.live_traces.get().disputed) == ("block", True)
    files = [
        client.get(f"/api/guardrail/connect/models/{name}", headers=headers)
        for name in ("advice@1", "advice@2", "theirs@1")
    ]
    assert (files[0].content, files[1].status_code, files[2].status_code) == (model_file(), 404, 404)
