import random

import pytest

from experiments.models import Experiment
from experiments.results.project_results import results_page
from experiments.results.services import Filter, Results
from forge_engine.engine import Engine
from guardrails.guardians import selection
from tests.support.runs import finished_run, import_rows, row

TEXTS = ["hello", "mail a@example.com", "100% a_b", "전화 010-2345-6789", "HELLO a@example.com 010-2345-6789"]


@pytest.fixture
def rows():
    pick = random.Random(1).choice
    return [
        row(n, pick(TEXTS), pick(["pass", "mask", "block"]), category=pick(["x", "y", None]))
        for n in range(420)
    ]


@pytest.fixture
def run(guardian, rows):
    return finished_run(guardian, import_rows(guardian, rows))


def masked(one):
    return "@" in one["text"] or "010" in one["text"]


@pytest.mark.parametrize(
    ("chosen", "matches"),
    [
        ({}, lambda one: True),
        ({"outcome": "fp"}, lambda one: masked(one) and one["expected_action"] == "pass"),
        ({"outcome": "right"}, lambda one: one["expected_action"] == ("mask" if masked(one) else "pass")),
        ({"category": "x", "actual": "mask"}, lambda one: one["category"] == "x" and masked(one)),
        ({"category": "uncategorised"}, lambda one: one["category"] is None),
        ({"rule": "PII", "entity": "phone"}, lambda one: "010" in one["text"]),
        (
            {"q": "hello", "expected": "block"},
            lambda one: "hello" in one["text"].lower() and one["expected_action"] == "block",
        ),
        ({"q": "%"}, lambda one: "%" in one["text"]),
        ({"rule": "nothing"}, lambda one: False),
    ],
)
def test_every_page_of_a_filter_agrees_with_a_plain_list(run, rows, chosen, matches):
    wanted, results = [one["id"] for one in rows if matches(one)], Results(run, Filter(**chosen))
    assert run.slices.count() > 3
    for offset in range(0, 430, 37):
        page = results.page(offset, 37)
        assert ([trace.item.id for trace in page.rows], page.count) == (
            wanted[offset : offset + 37],
            len(wanted),
        )
    assert [trace.item.id for trace in results.each()] == wanted


def test_a_stored_result_gives_back_the_engines_decision(run):
    engine = Engine(selection.parsed(run.policies))
    for trace in Results(run).each():
        fresh = engine.decide(trace.item)
        assert (trace.decision.sanitized, list(trace.decision.violations)) == (
            fresh.sanitized,
            list(fresh.violations),
        )


def test_the_next_failure_is_found_across_slices(run):
    failures = Results(run, Filter(outcome="failed"))
    positions = [trace.position for trace in failures.each()]
    assert [failures.following(position) for position in positions] == [*positions[1:], None]


def test_the_trace_browser_pages_across_runs_newest_first(guardian, run, rows):
    newer = finished_run(guardian, import_rows(guardian, rows[:70], name="short"))
    listed = [
        one for offset in range(0, 500, 50) for one in results_page(Experiment.objects.all(), offset).rows
    ]
    assert [(one.run, one.position) for one in listed] == [(newer, n) for n in range(70)] + [
        (run, n) for n in range(420)
    ]


def test_rare_results_are_read_without_a_query_for_each_slice(run, django_assert_num_queries):
    rare = Results(run, Filter(outcome="fp", category="x", entity="phone"))
    assert sum(bool(part.size) for part in rare.parts()) > 1
    with django_assert_num_queries(2):
        assert list(rare.each())
