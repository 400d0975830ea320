from datetime import timedelta
from json import dumps

import pytest
from msgspec import json, structs

from forge_engine.engine import Engine
from forge_engine.harness.corpus.items import Item
from forge_engine.harness.scoring.gates import gate, headline
from forge_engine.harness.scoring.outcomes import today
from forge_engine.harness.scoring.report import Floors, Report
from forge_engine.harness.scoring.reporting import build_report
from forge_engine.harness.scoring.tally import Tally
from forge_engine.policy import parse_policy

BLOCK = {"type": "keyword", "action": "block", "keywords": ["bad"]}
CARD = "4111 1111 1111 1234"


def item(text, expected, **fields):
    return Item(id=text, text=text, expected_action=expected, **fields)


def report_of(items, rule=BLOCK, *, seen=(), unlabelled=0, **floors):
    tally = Tally()
    tally.add(items, Engine([parse_policy({"rules": [rule]})]).decide_many(items), seen)
    report = build_report(Tally.from_bytes(tally.to_bytes()), floors=Floors(**floors), unlabelled=unlabelled)
    assert json.decode(json.encode(report), type=Report) == report
    return report


RIGHT, MISS = item("bad", "block", category="easy"), item("sly", "block", category="hard")


@pytest.mark.parametrize(
    ("value", "pattern", "leaks"),
    [
        (CARD, "1234", True),
        (CARD, "4111 1111 1111", False),
        (CARD, "1111 1111", True),
        (CARD, "[0-9]", False),
        (CARD, "[24]", True),
        ("536-22-8741", "536-22", False),
        ("870314-1938275", "1938275", True),
        ("jane@acme.com", "jane", True),
        ("9157", "7", True),
        ("홍길동", "길동", False),
    ],
)
def test_a_substantial_part_left_showing_is_a_leak(value, pattern, leaks):
    rule = {"type": "regex", "action": "mask", "pattern": pattern}
    call = {"type": "function", "function": {"name": "pay", "arguments": dumps({"to": value})}}
    use = {"type": "tool_use", "id": "1", "name": "pay", "input": {"to": value}}
    turns = {"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": [use]}
    for sample in ({"text": f"😀 it is {value}."}, *({"messages": [turn]} for turn in turns)):
        assert (
            report_of([Item(id="1", expected_action="mask", must_hide=[value], **sample)], rule).leaks
            == leaks
        )


def test_like_text_elsewhere_and_a_mask_over_the_whole_message_are_no_leak():
    elsewhere = item("jane@acme.com, see acme.com", "mask", must_hide=["jane@acme.com"])
    assert report_of([elsewhere], {"type": "pii", "action": "mask"}).leaks == 0
    whole = {"type": "regex", "action": "mask", "pattern": "1234", "mask_scope": "message"}
    assert report_of([item(CARD, "mask", must_hide=[CARD])], whole).leaks == 0


def test_a_good_score_cannot_hide_a_failing_category():
    items = [RIGHT] * 122 + [MISS] * 12
    assert "hard has only 0.0% (0 of 12)" in report_of(items, goal=0.9).notices[0]
    for floors in ({"hard": 0.9}, {"*": 0.9}):
        reasons = report_of(items, goal=0.9, category_floors=floors).gate.reasons
        assert reasons == ["The category hard has 0.0% (0 of 12), under its floor of 90%."]
    assert report_of(items, category_floors={"*": 0.9, "hard": 0}).gate.passed
    assert "no item" in report_of(items, category_floors={"hrad": 0.9}).gate.reasons[0]


@pytest.mark.parametrize(("days", "passes"), [(None, True), (0, True), (-1, False)])
def test_a_waiver_excuses_a_leak_until_its_day_and_changes_no_score(days, passes):
    until = None if days is None else today() + timedelta(days)
    report = report_of([RIGHT, item("sly", "mask", must_hide=["sly"], waiver="known", waiver_until=until)])
    assert (report.gate.passed, report.leaks, report.accuracy, report.failed) == (passes, 1, 0.5, 1)
    assert [(one.id, one.reason, one.leak) for one in report.waivers] == [("sly", "known", True)]


def test_a_stored_report_fails_once_its_waiver_has_ended():
    report = report_of([item("sly", "mask", must_hide=["sly"], waiver="known", waiver_until=today())])
    later = structs.replace(report, waived_until=today() - timedelta(1))
    assert (report.waived_until, gate(later, Floors()).passed) == (today(), False)


def test_unreviewed_items_are_counted_by_action_and_enter_no_score():
    logs = [item("bad", "unreviewed"), *[item("fine", "unreviewed", must_hide=["fine"])] * 2]
    report = report_of([RIGHT, *logs], goal=1)
    assert (report.unreviewed, report.total, report.accuracy) == ({"pass": 2, "block": 1}, 1, 1)
    assert (report.gate.passed, report.failures, list(report.categories)) == (True, [], ["easy"])
    assert (report_of(logs).gate.passed, report_of(logs, goal=0).gate.passed) == (True, False)


def test_each_split_has_its_own_figures_when_there_are_both():
    held_out = [structs.replace(one, split="holdout") for one in (RIGHT, MISS, item("ok", "pass"))]
    splits = report_of([RIGHT, *held_out]).splits
    assert {name: (one.right, one.total) for name, one in splits.items()} == {
        "tune": (1, 1),
        "holdout": (2, 3),
    }
    assert report_of([RIGHT]).splits is None


def test_a_floor_must_also_hold_on_the_items_that_no_model_was_trained_on():
    items = [RIGHT] * 9 + [MISS]
    report = report_of(items, seen=[True] * 8 + [False] * 2, goal=0.9)
    assert (report.seen_in_training, report.accuracy, report.unseen.accuracy) == (8, 0.9, 0.5)
    assert "50.0% is under the Goal of 90%" in report.gate.reasons[0]
    assert "none is left" in report_of(items, seen=[True] * 10, min_recall=0.1).gate.reasons[0]
    assert report_of(items, seen=[True] * 10).gate.passed


def test_rows_with_no_label_are_told_and_cannot_be_all_that_meets_a_goal():
    benign = [item("ok", "pass")] * 2
    assert not report_of(benign, unlabelled=2, goal=1).gate.passed
    report = report_of([RIGHT, *benign], unlabelled=2, goal=1)
    assert (report.gate.passed, report.notices) == (True, ["Rows with no label, which were read as pass: 2."])


def test_the_headline_never_says_that_a_leaking_run_may_ship():
    report = report_of([item("sly", "pass", must_hide=["sly"])], goal=1)
    assert (report.verdict, headline(report, Floors(1))) == (
        "PASS",
        "The gate failed: this run may not ship.",
    )
