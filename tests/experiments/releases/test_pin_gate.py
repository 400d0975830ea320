from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from experiments.datasets.services import change_settings
from experiments.releases import guardian_hooks as hooks
from forge.web.errors import Conflict
from forge_engine.harness.scoring import gates
from forge_engine.harness.scoring.outcomes import today
from forge_engine.harness.scoring.report import Floors
from guardrails.guardians.pins import pin
from guardrails.guardians.services import change_guardian
from guardrails.policies.services import create_policy, publish
from tests.support.cast import Api, run_jobs, signed_in
from tests.support.runs import blocking, finished_run, import_rows, row

ROWS = [row(1, "bluebird", "block"), row(2, "hello")]


@pytest.fixture
def required(guardian):
    return import_rows(guardian, ROWS, goal=1.0, required=True)


@pytest.fixture
def good(admin, policy):
    return publish(actor=admin, policy=policy, rules=blocking("bluebird"))


def is_pinnable(admin, guardian, version):
    try:
        pin(actor=admin, guardian=guardian, versions=[version])
    except Conflict:
        return False
    return guardian.pins.filter(version=version).exists()


def test_a_version_is_pinned_only_after_a_passing_run(admin, guardian, required, good):
    assert not is_pinnable(admin, guardian, good)
    finished_run(guardian, required)
    assert is_pinnable(admin, guardian, good)


def test_a_failing_run_does_not_count_even_under_a_lowered_goal(admin, guardian, policy, required):
    bad = publish(actor=admin, policy=policy, rules=blocking("other"))
    assert finished_run(guardian, required, floors=Floors(goal=0.0)).report["verdict"] == "PASS"
    assert not is_pinnable(admin, guardian, bad)


def test_a_draft_with_the_same_rules_does_not_count(admin, guardian, required, good):
    finished_run(guardian, required, good.rules)
    assert not is_pinnable(admin, guardian, good)


def test_a_run_on_an_older_dataset_version_does_not_count(admin, guardian, required, good):
    finished_run(guardian, required)
    import_rows(guardian, [*ROWS, row(3, "more")], required.dataset)
    assert not is_pinnable(admin, guardian, good)


def test_a_run_under_another_model_config_does_not_count(admin, guardian, required, good):
    finished_run(guardian, required)
    change_guardian(actor=admin, guardian=guardian, model_config={"temperature": 1.0})
    assert not is_pinnable(admin, guardian, good)


def test_the_run_must_hold_every_policy_that_would_be_pinned(admin, project, guardian, required, good):
    finished_run(guardian, required)
    assert is_pinnable(admin, guardian, good)
    second = create_policy(actor=admin, project=project, name="second", rules=blocking("hello"))
    assert not is_pinnable(admin, guardian, second)


def test_the_tab_names_the_requirement_and_the_passing_run_offers_the_pin(admin, guardian, required, good):
    browser = signed_in(admin)
    assert f"corpus=dataset:{required.dataset_id}" in browser.get(guardian.get_absolute_url()).text
    page = finished_run(guardian, required).get_absolute_url()
    assert f'name="pin" value="{good.policy_id}:2"' in browser.get(page).text
    browser.post(reverse("guardian-pin", args=[guardian.pk]), {"pin": f"{good.policy_id}:2"})
    assert guardian.pins.get().version == good
    assert 'name="pin"' not in browser.get(page).text


def reasons(guardian, version):
    return " ".join(hooks.proofs(guardian, [version])[0].reasons)


def run_as(user, guardian, version, **options):
    Api(user).send(f"/api/guardrail/{guardian.pk}/eval", {"corpus_id": version.dataset_id, **options})
    run_jobs()
    return guardian.experiments.latest("pk")


def test_a_run_that_skipped_rows_or_ran_at_another_stage_proves_nothing(admin, developer, guardian, policy):
    chats = [
        {"id": n, "messages": [{"role": "user", "content": "x"}], "expected_action": "block"}
        for n in range(9)
    ]
    version = import_rows(guardian, [row("ok", "hello"), *chats], goal=1.0, required=True)
    idle = publish(actor=admin, policy=policy, rules=blocking("other"))
    assert run_as(developer, guardian, version, process_type="output", allow_skipped=True).state == "PASS"
    assert "skipped (9)" in reasons(guardian, idle) and "stage output" in reasons(guardian, idle)
    assert not is_pinnable(admin, guardian, idle)


def test_a_run_takes_the_datasets_stage_and_floors(developer, guardian, good):
    version = import_rows(guardian, ROWS, goal=0.5, required=True, stage="output", category_floors={"*": 1})
    run = run_as(developer, guardian, version)
    assert (run.process_type, run.floors["category_floors"], reasons(guardian, good)) == (
        "output",
        {"*": 1},
        "",
    )


def test_a_version_that_still_leaks_can_be_pinned_while_an_admin_waives_it(
    admin, guardian, good, monkeypatch
):
    known = row(3, "secret", "mask", must_hide=["secret"])
    version = import_rows(guardian, [*ROWS, known], goal=0.6, required=True)
    run = finished_run(guardian, version)
    page = signed_in(admin).get(run.get_absolute_url()).text
    assert (run.report["verdict"], "may not ship" in page, "PASS" in page) == ("PASS", True, False)

    waived = known | {"waiver": "known", "waiver_until": today().isoformat()}
    finished_run(guardian, import_rows(guardian, [*ROWS, waived], version.dataset, actor=admin))
    assert is_pinnable(admin, guardian, good)
    assert hooks.standing(guardian).state == "proven"
    monkeypatch.setattr(gates, "today", lambda: today() + timedelta(1))
    assert hooks.standing(guardian).state == "unproven"


def test_a_pin_shows_what_changed_in_the_required_datasets(admin, guardian, required):
    since = timezone.now()
    assert hooks.dataset_changes(guardian, since) == []
    import_rows(guardian, [row(1, "bluebird", "pass")], required.dataset, actor=admin)
    [changed] = hooks.dataset_changes(guardian, since + timedelta(milliseconds=1))
    assert (changed.first, changed.last, changed.sentences) == (
        1,
        2,
        ["Items removed: 1.", "Items relabelled: 1."],
    )
    change_settings(membership=admin.memberships.get(), dataset=required.dataset, changes={"goal": 0.5})
    assert hooks.dataset_changes(guardian, since)[0].sentences[-1] == "admin changed goal from 100% to 50%."


def test_unpinning_warns_of_what_would_then_fail(admin, project, guardian, policy):
    words, idle = (
        create_policy(actor=admin, project=project, name=w, rules=blocking(w)) for w in ("bluebird", "x")
    )
    pin(actor=admin, guardian=guardian, versions=[words, idle])
    rows = [*ROWS, row(3, "jane@acme.com", "mask", must_hide=["jane@acme.com"])]
    finished_run(guardian, import_rows(guardian, rows, goal=0.7, required=True))
    assert hooks.unpin_warnings(guardian, idle.policy) == []
    assert "66.7% is under the Goal of 70%" in hooks.unpin_warnings(guardian, words.policy)[0]
    assert "must hide: 1" in hooks.unpin_warnings(guardian, policy)[0]


def test_a_proposal_is_run_beside_the_published_version(developer, guardian, policy, required):
    ids = hooks.run_proposal(developer.memberships.get(), policy, blocking("bluebird", "hello"))
    assert [effect.fixed for effect in hooks.proposal_effects(policy, ids)] == [None]
    run_jobs()
    [effect] = hooks.proposal_effects(policy, ids)
    assert (effect.fixed, effect.broken, effect.passed) == (1, 1, False)
    assert "1 fixed, 1 broken" in signed_in(developer).get(effect.compare_url).text
    hooks.run_proposal(developer.memberships.get(), policy, blocking("bluebird"))
    assert guardian.experiments.filter(draft=False).count() == 1


def test_the_evidence_says_what_is_live_and_who_put_it_there(admin, member, guardian, required, good):
    run = finished_run(guardian, required)
    path, browser = f"{run.get_absolute_url()}/evidence", signed_in(member)
    assert "Tested, and not live" in browser.get(path).text
    pin(actor=admin, guardian=guardian, versions=[good])
    page = browser.get(path)
    assert f"proven on the required dataset cases by run #{run.pk}" in page.text
    assert ">pii v2</td>" in page.text and ">admin</td>" in page.text
    assert "bluebird" not in page.text and "sha256-" in page["Content-Security-Policy"]
    korean = browser.get(path + "?language=ko").text
    assert '<html lang="ko">' in korean and ">차단</td>" in korean and ">block<" not in korean
