import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from guardrails.guardians.services import create_guardian
from guardrails.live.monitor import figures
from guardrails.live.monitor.filters import RANGES
from guardrails.live.setup import services
from tests.support.cast import Api, signed_in
from tests.support.live import EMAIL, App, a_second_passes, pin_rules, version_of
from tests.support.runs import blocking, finished_run, import_rows, row


@pytest.fixture
def tab(guardian):
    return f"/console/guardrails/{guardian.pk}/live"


@pytest.fixture
def traffic(app, guardian, monkeypatch):
    pin_rules(guardian, blocking("bluebird"))
    then = timezone.now() - timedelta(days=3)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: then)
        app.traced("bluebird")
    app.traced("hello", f"{EMAIL} and {EMAIL}")
    app.traced("bluebird", stage="output")
    finished_run(guardian, import_rows(guardian, [row(1, "bluebird")]))


@pytest.mark.parametrize(
    ("query", "actions", "rules"),
    [
        ("range=1h", [1, 0, 1, 1], {"PII": 2, "WORDS": 1}),
        ("range=7d", [1, 0, 1, 2], {"PII": 2, "WORDS": 2}),
        ("range=30d&stage=output", [0, 0, 0, 1], {"WORDS": 1}),
        ("range=90d&action=mask", [0, 0, 1, 0], {"PII": 2}),
    ],
)
def test_the_figures_equal_the_rows_behind_them(member, app, traffic, query, actions, rules):
    api = Api(member)
    found = api.get(f"{app.base}/live/figures?{query}").json()
    assert list(found["actions"].values()) == actions
    assert {rule["code"]: rule["count"] for rule in found["rules"]} == rules
    assert api.get(f"/api/guardrail/match?{query}").json()["count"] == sum(rules.values())
    for step in found["steps"]:
        if calls := sum(step["actions"].values()):
            assert api.get(f"{app.base}/live/traces?{query}&at={step['start']}").json()["count"] == calls


def test_every_link_of_the_monitor_leads_to_a_page(admin, tab, traffic):
    client = signed_in(admin)
    links = set(re.findall(rf'href="({tab}[^"]*)"', client.get(f"{tab}?range=7d").text))
    assert len(links) > 12
    assert {client.get(html.unescape(link)).status_code for link in links} == {200}


def test_rule_errors_are_counted(member, app, guardian, judge, tab):
    pin_rules(guardian, [judge.rule])
    judge.reply = b"?"
    app.traced("hello")
    found = Api(member).get(f"{app.base}/live/figures").json()
    assert (found["failed"], found["errors"]) == (1, [{"policy": "more", "code": "LLM_JUDGE", "count": 1}])
    assert len(signed_in(member).get(f"{tab}/traces?only=failed").context["rows"]) == 1


@pytest.mark.parametrize(("percent", "ms"), [(50, 1), (95, 5), (99, 5), (100, 70)])
def test_a_percentile_is_the_class_that_reaches_it(percent, ms):
    assert figures._percentile({1: 50, 5: 49, 70: 1}, percent) == ms


def test_days_follow_the_sites_clock_changes(settings, monkeypatch):
    settings.TIME_ZONE = "Europe/Berlin"
    monkeypatch.setattr(timezone, "now", lambda: datetime(2026, 11, 1, 12, tzinfo=UTC))
    starts = RANGES["30d"].starts()
    assert [RANGES["30d"].after(start) for start in starts[:-1]] == starts[1:]
    assert starts[-1] - starts[0] == 29 * 86_400 + 3600


def test_matches_are_newest_first_and_stay_in_their_project(member, outsider, other_project, app, traffic):
    App(create_guardian(actor=outsider, project=other_project, name="theirs"))
    found = Api(member).get("/api/guardrail/match").json()
    assert [one["code"] for one in found["items"]] == ["WORDS", "PII", "PII", "WORDS"]
    narrowed = f"/api/guardrail/match?guardrail_id={found['items'][0]['guardrail_id']}&entity=email"
    assert Api(member).get(narrowed).json()["count"] == 2
    assert Api(outsider).get("/api/guardrail/match").json() == {"items": [], "count": 0}
    assert Api(outsider).get(narrowed).status_code == 404


@pytest.mark.parametrize("query", ["range=2y", "action=nope", "range=1h&at=99999999999999", "at=x"])
def test_a_bad_filter_is_refused(member, app, tab, query):
    assert signed_in(member).get(f"{tab}/traces?{query}").status_code == 400
    assert Api(member).get(f"{app.base}/live/traces?{query}").status_code == 422


@pytest.mark.parametrize("page", ["", "/matches", "/traces", "/keys"])
def test_queries_do_not_grow_with_the_rows(admin, app, guardian, tab, page):
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    a_second_passes()
    client, counts = signed_in(admin), []
    client.get(tab)
    for size in (1, 30):
        App(guardian).traced(*[EMAIL] * size)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(tab + page).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_top_rules_are_those_of_the_calls_that_the_action_filter_chooses(admin, app, guardian):
    pin_rules(guardian, blocking("bluebird"))
    app.traced(EMAIL, f"bluebird {EMAIL} {EMAIL}")
    for action, rules in (("mask", {"PII": 1}), ("block", {"PII": 2, "WORDS": 1})):
        shown = Api(admin).get(f"{app.base}/live/figures?action={action}").json()["rules"]
        assert {rule["code"]: rule["count"] for rule in shown} == rules
        assert (
            Api(admin).get(f"/api/guardrail/match?call_action={action}&code=PII").json()["count"]
            == rules["PII"]
        )


def test_filters_offer_their_values_and_ignore_case(admin, app, guardian):
    app.traced(EMAIL, session="Chat-7")
    tab, api = f"/console/guardrails/{guardian.pk}/live", Api(admin)
    assert '<option value="PII">' in signed_in(admin).get(f"{tab}/matches").text
    assert '<option value="Chat-7">' in signed_in(admin).get(f"{tab}/traces").text
    assert api.get("/api/guardrail/match?code=pii&entity=Email").json()["count"] == 1
    assert api.get(f"{app.base}/live/traces?session=chat-7").json()["count"] == 1


def test_a_shadows_list_holds_its_own_calls_only(admin, app, guardian):
    for word in ("walrus", "narwhal"):
        candidate = version_of(guardian, word, blocking(word))
        services.change_settings(actor=admin, guardian=guardian, shadow=candidate)
        app.traced(word, session=word)
    monitor = signed_in(admin).get(f"/console/guardrails/{guardian.pk}/live").text
    link = html.unescape(re.search(r'href="([^"]*only=disputed[^"]*)"', monitor)[1])
    assert [trace.session for trace in signed_in(admin).get(link).context["page"].rows] == ["narwhal"]
