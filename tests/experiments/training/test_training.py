import json
import re
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest

from experiments.labelling import giving
from experiments.models.learned import Training
from experiments.training import services as trainings
from forge.jobs.models import Job
from forge_engine.detectors.learned import training as fitting
from forge_engine.detectors.learned.examples import digest_of
from forge_engine.detectors.learned.model import load_model
from forge_engine.sample import Sample
from guardrails.learned import store
from tests.support import datasets, learning
from tests.support.cast import Api, run_jobs, signed_in
from tests.support.runs import finished_run, row


@pytest.fixture
def logs(guardian):
    unused = [row("held", "held out", "block", split="holdout"), row("waits", "not labelled", "unreviewed")]
    return datasets.make(guardian, [*unused, *learning.rows()], "Chat logs")


def test_a_model_is_fitted_to_the_labelled_tuning_items_and_changes_no_policy(
    developer, project, policy, logs
):
    api = Api(developer)
    started = api.send("/api/trainings", {"corpus_id": logs.pk}).json()
    assert api.send("/api/trainings", {"corpus_id": logs.pk}).status_code == 409
    run_jobs()
    done = api.get(f"/api/trainings/{started['id']}").json()
    model = done["model"]
    assert (done["status"], model["trained_on"], model["figures"]["items"]) == (
        "complete",
        "Chat logs v1",
        48,
    )
    assert [model["rule"][name] for name in ("model", "action", "stage")] == ["chat-logs@1", "block", "input"]
    fitted = load_model(store.resolver(project.pk)("chat-logs@1"))
    texts = (learning.ADVICE[0], "held out", "not labelled")
    assert [fitted.has_seen(digest_of(Sample(text=text))) for text in texts] == [True, False, False]
    opened = signed_in(developer).get(f"/console/models/{model['id']}/rule?policy={policy.pk}&action=flag")
    assert json.loads(parse_qs(urlsplit(opened.url).query)["add"][0]) == model["rule"] | {"action": "flag"}
    finished_run(logs.guardian, datasets.make(logs.guardian, name="Another").versions.get())
    panel = re.search(r'hx-get="([^"]*/score/panel[^"]*)', signed_in(developer).get(opened.url).text)[1]
    assert f'value="dataset:{logs.pk}" selected' in signed_in(developer).get(unescape(panel)).text
    policy.refresh_from_db()
    assert "learned" not in str(policy.draft)


def test_the_page_saves_an_open_sitting_first_and_ends_in_figures(developer, logs):
    giving.take(developer, logs, [giving.SentStep("a", "pass", 1, [1])])
    client, page = signed_in(developer), f"/console/datasets/{logs.pk}/train"
    assert "No worker is running" in client.post(page, {"name": "투자 조언"}, follow=True).text
    run_jobs()
    text = client.get(page).text
    assert "투자-조언@1" in text and "Fitted to 49 items" in text and "The curve" in text


@pytest.mark.parametrize(("action", "positives"), [(None, 24), ("mask", 27)])
def test_a_rule_does_not_learn_to_overrule_weaker_labels(developer, project, guardian, action, positives):
    masked = [row(name, f"Write to {name}@acme.com", "mask") for name in ("ann", "bob", "eve")]
    dataset = datasets.make(guardian, masked + learning.rows())
    Api(developer).send("/api/trainings", {"corpus_id": dataset.pk, "action": action})
    run_jobs()
    model = project.learned_models.get()
    assert (model.action, model.figures["items"], model.figures["positives"]) == (
        action or "block",
        51,
        positives,
    )


def test_too_few_labels_are_refused_before_any_job(developer, guardian):
    few = datasets.make(guardian, learning.rows()[20:])
    answer = Api(developer).send("/api/trainings", {"corpus_id": few.pk})
    assert (answer.status_code, Job.objects.count()) == (400, 0) and "has 4 and 24" in answer.text


@pytest.mark.parametrize("stop", [trainings.cancel, lambda training: training.dataset.delete()])
def test_a_training_that_is_stopped_midway_leaves_no_model(developer, project, logs, monkeypatch, stop):
    training, fit = (
        trainings.start(actor=developer, version=logs.versions.get(), name="advice"),
        fitting.fit_light,
    )
    monkeypatch.setattr(fitting, "fit_light", lambda *given: (stop(training), fit(*given))[1])
    run_jobs()
    assert not (project.learned_models.exists() or Job.objects.exists())
    assert not Training.objects.exclude(status="cancelled").exists()


def test_a_failure_is_shown_with_its_cause(developer, logs, monkeypatch):
    monkeypatch.setattr(fitting, "MAX_ITEMS", 10)
    trainings.start(actor=developer, version=logs.versions.get(), name="advice")
    run_jobs()
    assert "Training is limited to" in signed_in(developer).get(f"/console/datasets/{logs.pk}/train").text
