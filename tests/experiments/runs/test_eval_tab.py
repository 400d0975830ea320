import pytest

from experiments.models import Experiment
from guardrails.guardians.grants import grant
from guardrails.policies.services import publish, save_draft
from tests.support.cast import run_jobs, signed_in
from tests.support.runs import blocking, finished_run, import_rows, row

ROWS = [row(1, "mail jane@acme.com", "mask"), row(2, "bluebird", "block")]


@pytest.fixture
def tab(guardian):
    return f"/console/guardrails/{guardian.pk}/eval"


@pytest.fixture
def form(policy):
    return {"corpus": "builtin:pii_smoke", f"use_{policy.pk}": "on"}


def test_the_whole_form_reaches_the_snapshot(admin, guardian, policy, tab, form):
    publish(actor=admin, policy=policy, rules=blocking("x"))
    options = {
        "process_type": "output",
        "name": "이름",
        "goal": "57.1",
        "timeout_ms": "5",
        f"version_{policy.pk}": "1",
    }
    assert signed_in(admin).post(tab, form | options).status_code == 302
    run = Experiment.objects.get()
    assert (run.name, run.label, run.process_type) == ("이름", "pii v1", "output")
    assert (run.floors["goal"], run.model_config["timeout_ms"]) == (0.571, 5)


def test_a_run_without_a_policy_is_refused_on_the_form(member, tab):
    response = signed_in(member).post(tab, {"corpus": "builtin:pii_smoke", "name": "kept"})
    assert response.status_code == 422
    assert "at least one policy" in response.text
    assert 'value="kept"' in response.text


def test_a_member_needs_a_grant_for_a_guardians_dataset(admin, member, guardian, tab, form):
    form["also"] = f"dataset:{import_rows(guardian, ROWS).dataset_id}"
    assert signed_in(member).post(tab, form).status_code == 403
    grant(actor=admin, guardian=guardian, user=member)
    signed_in(member).post(tab, form)
    run_jobs()
    assert Experiment.objects.get().report["categories"]["cases"]["total"] == 2


def test_only_a_developer_runs_the_saved_draft(member, developer, policy, tab, form):
    policy.refresh_from_db()
    save_draft(policy=policy, rules=blocking("x"), revision=policy.draft_revision)
    form[f"version_{policy.pk}"] = "draft"
    assert [signed_in(user).post(tab, form).status_code for user in (member, developer)] == [403, 302]
    assert (Experiment.objects.get().draft, Experiment.objects.get().policies[0]["rules"]) == (
        True,
        blocking("x"),
    )


def test_the_picker_shows_the_licence_and_a_preview_but_downloads_nothing(member, tab, form):
    assert "model-labelled" in signed_in(member).get(f"{tab}/plan", form).text
    public = signed_in(member).get(f"{tab}/plan", form | {"corpus": "builtin:hatecheck"}).text
    assert "CC-BY-4.0" in public
    assert "downloaded when it is first run" in public


def test_the_history_is_filtered_and_charted(member, guardian, tab):
    version = import_rows(guardian, ROWS, goal=0.5)
    passed, failed = finished_run(guardian, version), finished_run(guardian, version, blocking("nothing"))
    assert signed_in(member).get(tab, {"verdict": "FAIL"}).context["page"].rows == [failed]
    assert signed_in(member).get(tab, {"q": "PII"}).context["page"].rows == [passed]
    accuracy = signed_in(member).get(tab).context["chart"].lines[-1]
    assert [dot.y for dot in accuracy.dots] == [0.5, 0]


def test_running_again_takes_the_latest_versions_or_the_same(admin, guardian, policy):
    run = finished_run(guardian, import_rows(guardian, ROWS))
    publish(actor=admin, policy=policy, rules=blocking("bluebird"))
    assert "pii v2" in signed_in(admin).get(f"/console/runs/{run.pk}/again").text
    for choice in ("latest", "same"):
        signed_in(admin).post(f"/console/runs/{run.pk}/again", {"with": choice})
    assert [one.label for one in Experiment.objects.order_by("pk")] == ["pii v1", "pii v2", "pii v1"]


def test_a_goal_typed_as_a_ratio_is_refused_but_a_low_ceiling_is_not(member, tab, form):
    assert signed_in(member).post(tab, form | {"goal": "0.95"}).status_code == 422
    assert signed_in(member).post(tab, form | {"max_fpr": "0.5"}).status_code == 302


def test_the_form_opens_on_a_dataset_that_gives_a_score(admin, guardian, tab):
    def chosen(**query):
        return signed_in(admin).get(tab, query).context["form"]["corpus"].value()

    logs = import_rows(guardian, [row(1, "hello", "unreviewed")], name="a")
    assert chosen().startswith("builtin:")
    labelled = import_rows(guardian, ROWS, name="b")
    assert chosen() == f"dataset:{labelled.dataset_id}"
    assert chosen(corpus=f"dataset:{logs.dataset_id}") == f"dataset:{logs.dataset_id}"


def test_a_required_dataset_leads_a_member_to_its_page_and_not_to_another_corpus(member, developer, guardian):
    dataset = import_rows(guardian, ROWS, goal=0.5, required=True).dataset
    links = {member: dataset.get_absolute_url(), developer: f"?corpus=dataset:{dataset.pk}"}
    for user, link in links.items():
        assert f'{link}">cases</a>' in signed_in(user).get(guardian.get_absolute_url()).text
