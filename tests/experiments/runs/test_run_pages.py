import csv
import io
import json

import pytest
from django.utils import translation

from experiments.models import Experiment
from experiments.runs import lifecycle
from guardrails.policies.services import publish
from tests.support.cast import run_jobs, signed_in
from tests.support.runs import blocking, finished_run, import_rows, row, start_run

ROWS = [row("ok", "mail jane@acme.com", "mask"), row("miss", "=bluebird", "block"), row("calm", "hello")]


@pytest.fixture
def version(guardian):
    return import_rows(guardian, ROWS, goal=1.0)


@pytest.fixture
def browser(member):
    return signed_in(member)


def test_progress_is_polled_until_the_report_is_there(browser, guardian, version):
    progress = f"/console/runs/{start_run(guardian, version).pk}/progress"
    assert "0 / 3" in browser.get(progress).text
    run_jobs()
    assert browser.get(progress)["HX-Refresh"] == "true"


def test_with_no_worker_the_page_says_so_and_the_run_is_not_running(browser, guardian, version):
    run = start_run(guardian, version)
    Experiment.objects.update(status="running")
    page = browser.get(run.get_absolute_url()).text
    assert ("No worker is alive" in page, "is-queued" in page, "is-running" in page) == (True, True, False)
    assert Experiment.objects.get().status == "running"


def test_a_cancelled_run_says_how_far_it_got(browser, guardian, version):
    run = start_run(guardian, version)
    lifecycle.cancel(run)
    run_jobs()
    page = browser.get(run.get_absolute_url()).text
    assert ("0 of 3 items" in page, "No item failed" in page) == (True, False)


def test_the_history_searches_names_datasets_authors_and_numbers(browser, guardian, version):
    first, second = (start_run(guardian, version, name=name) for name in ("Nightly", "Other"))
    for text, found in {
        "nIGHT": [first],
        "CASES admin": [second, first],
        f"#{second.pk}": [second],
        "x": [],
    }.items():
        page = browser.get(f"/console/guardrails/{guardian.pk}/eval/history", {"q": text}).context["page"]
        assert page.rows == found


def test_a_trace_opens_the_version_that_fired_and_an_export_names_the_flaw(browser, guardian):
    rows = [row(1, "jane@acme.com or 1234", "mask", must_hide=["1234"], category="Mail")]
    address = finished_run(guardian, import_rows(guardian, rows, name="leaky")).get_absolute_url()
    assert "version=1&amp;view=form#rule-PII" in browser.get(f"{address}/results/0").text
    [result] = map(
        json.loads, browser.get(f"{address}/export?category=mail&rule=pii").getvalue().splitlines()
    )
    assert (result["failed"], result["leak"], result["damaged"], result["wrong_code"]) == (
        True,
        True,
        False,
        False,
    )


def test_the_report_gives_the_verdict_and_links_each_failure_to_its_trace(browser, guardian, version):
    run = finished_run(guardian, version)
    page = browser.get(run.get_absolute_url()).text
    assert all(part in page for part in ("FAIL", "66.7%", "under the Goal", f"/runs/{run.pk}/results/1"))
    assert "mail [EMAIL]" in browser.get(f"/console/runs/{run.pk}/results/0").text
    assert browser.get(f"/console/runs/{run.pk}/results/3").status_code == 404


def test_rows_whose_stage_the_guardian_lacks_are_skipped_with_the_reason(browser, guardian):
    saved = import_rows(guardian, [*ROWS, row("odd", "x", stage="tool")], kind="saved", guardian=None)
    run = finished_run(guardian, saved)
    assert (run.total, run.done, run.report["skipped"]) == (3, 3, 1)
    assert "&#x27;tool&#x27; is not known" in browser.get(run.get_absolute_url()).text


def test_editing_the_policy_changes_no_finished_run(admin, browser, guardian, policy, version):
    run = finished_run(guardian, version)
    before = browser.get(f"/console/runs/{run.pk}/export").getvalue()
    publish(actor=admin, policy=policy, rules=blocking("hello"))
    guardian.pins.all().delete()
    policy.delete()
    assert browser.get(f"/console/runs/{run.pk}/export").getvalue() == before
    assert json.loads(before.splitlines()[0])["sanitized"] == "mail [EMAIL]"
    assert browser.get(f"/console/runs/{run.pk}/results/0").status_code == 200


def test_the_csv_export_follows_the_filter_and_holds_no_formula(browser, guardian, version):
    export = browser.get(
        f"/console/runs/{finished_run(guardian, version).pk}/export?format=csv&outcome=failed"
    )
    [line] = csv.DictReader(io.StringIO(export.getvalue().decode("utf-8-sig")))
    assert (line["id"], line["text"], line["actual_action"]) == ("miss", "'=bluebird", "pass")


def test_three_runs_stand_side_by_side(browser, guardian, version):
    runs = [
        finished_run(guardian, version, rules) for rules in (None, blocking("bluebird"), blocking("hello"))
    ]
    query = {"run": [run.pk for run in runs], "with": runs[1].pk}
    page = browser.get(f"/console/guardrails/{guardian.pk}/compare", query)
    assert [[after.item.id for _before, after in page.context[kind]] for kind in ("fixed", "broken")] == [
        ["miss"],
        ["ok"],
    ]
    assert "could well be chance" in page.text


def test_traces_are_browsed_by_guardian_dataset_session_and_user(browser, project, guardian, version):
    first = finished_run(guardian, version, name="first")
    finished_run(guardian, import_rows(guardian, ROWS[:1], name="other"), name="second")

    def count(**query):
        return len(browser.get(f"/console/projects/{project.pk}/traces", query).context["page"].rows)

    assert count() == count(guardian=guardian.pk) == 4
    assert count(session="second") == count(user="other") == 1
    assert count(guardian=guardian.pk, dataset=version.dataset_id, experiment=first.pk) == 3
    assert count(environment="default") == 0


def test_only_someone_who_may_resume_a_run_is_told_to(admin, browser, guardian, version):
    run = start_run(guardian, version)
    lifecycle.cancel(run)
    run_jobs()
    pages = [one.get(run.get_absolute_url()).text for one in (signed_in(admin), browser)]
    assert ["Resume it" in page for page in pages] == [True, False]
    assert "Confusion matrix" not in pages[0]


def test_items_without_a_category_are_named_in_the_readers_language(browser, guardian, version):
    with translation.override("en"):
        address = finished_run(guardian, version).get_absolute_url()
        page = browser.get(address, headers={"Accept-Language": "ko"}).text
    assert '?category=uncategorised">카테고리 없음</a>' in page


def test_the_rules_of_a_cancelled_run_are_not_taken_for_those_of_all_items(browser, guardian, version):
    whole, stopped = finished_run(guardian, version), start_run(guardian, version)
    lifecycle.cancel(stopped)
    run_jobs()
    pages = [browser.get(f"/console/runs/{run.pk}/rules").text for run in (whole, stopped)]
    assert ["It stopped after 0 of 3 items" in page for page in pages] == [False, True]
