from datetime import timedelta

import pytest
from django.apps import apps
from django.db import DataError, OperationalError
from django.utils import timezone

from forge_engine.decision import Decision, Violation
from guardrails.guardians.services import create_guardian, delete_guardian
from guardrails.live.recording import recorder, retention, trace_json, writing
from guardrails.live.setup import services
from guardrails.models import LiveCount, LiveMatch, LiveTrace
from tests.support.cast import Api, signed_in
from tests.support.live import EMAIL, App, a_second_passes, pin_rules, version_of
from tests.support.runs import blocking


def everything():
    return str([list(model._base_manager.values()) for model in apps.get_models()])


def test_a_call_is_traced_with_its_matches(app, guardian):
    app.traced("hello", f"{EMAIL} 010-1234-5678", session="s", user="김", stage="output")
    traces = LiveTrace.objects.order_by("pk")
    assert list(traces.values_list("action", "stage", "session", "user", "label")) == [
        (action, "output", "s", "김", "pii v1") for action in ("pass", "mask")
    ]
    assert set(LiveMatch.objects.values_list("trace", "entity")) == {
        (traces[1].pk, "email"),
        (traces[1].pk, "phone"),
    }
    assert guardian.keys.get().last_used == traces[1].created


def test_by_default_no_text_is_stored_not_even_a_models_quotation(admin, app, guardian, judge):
    pin_rules(guardian, [judge.rule])
    candidate = version_of(guardian, "stricter", [judge.rule | {"action": "block"}])
    services.change_settings(actor=admin, guardian=guardian, shadow=candidate)
    assert f"It names {EMAIL}" in app.check(f"walrus {EMAIL}", context="narwhal").text
    recorder.flush()
    assert LiveTrace.objects.get().disputed
    assert not [word for word in (EMAIL, "walrus", "narwhal", app.key) if word in everything()]


def test_what_a_service_put_in_a_matchs_place_is_not_stored():
    violation = Violation("p", "C", "external", "mask", None, 0, 0, 1, None, replacement="walrus")
    assert "walrus" not in trace_json.pack_findings(Decision("mask", False, True, "walrus", [violation], []))


def test_text_is_stored_only_while_the_switch_is_on(admin, app, guardian):
    app.check("before")
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    a_second_passes()
    app.traced("during")
    app.check("waiting")
    services.change_settings(actor=admin, guardian=guardian, store_text=False)
    recorder.flush()
    assert [text.sample.text for _id, text in trace_json.texts_of(LiveTrace.objects.values("pk"))] == [
        "during"
    ]
    assert Api(admin).delete(f"{app.base}/live/text").status_code == 204
    assert (LiveTrace.objects.count(), LiveTrace.objects.exclude(text=None).count()) == (3, 0)


def test_a_deleted_guardian_does_not_spoil_its_batch(admin, project, policy, app, guardian):
    doomed = create_guardian(actor=admin, project=project, name="doomed", versions=[policy.versions.get()])
    other = App(doomed)
    other.traced(EMAIL)
    other.check(EMAIL)
    delete_guardian(actor=admin, guardian=doomed)
    app.traced(EMAIL)
    for model in (LiveTrace, LiveMatch, LiveCount):
        assert set(model.objects.values_list("guardian", flat=True)) == {guardian.pk}


@pytest.mark.parametrize(
    ("fault", "patience", "traces", "lost"),
    [
        (OperationalError, 900, 1, {}),
        (OperationalError, 0, 0, {"traces_failed": 1}),
        (DataError, 900, 0, {"traces_failed": 1}),
    ],
)
def test_traces_wait_for_a_database_that_is_away(admin, app, monkeypatch, fault, patience, traces, lost):
    def fail(*arguments):
        raise fault

    with monkeypatch.context() as patch:
        patch.setattr(writing, "insert_rows", fail)
        patch.setattr(recorder.traces, "outage_seconds", patience)
        assert app.check(EMAIL).json()["action"] == "mask"
        for _try in range(100):
            recorder.flush()
    recorder.flush()
    assert LiveTrace.objects.count() == traces
    assert Api(admin).get(f"{app.base}/live/figures").json()["lost"] == lost


def test_a_full_buffer_drops_traces_and_tells_admins(admin, developer, app, guardian, monkeypatch):
    monkeypatch.setattr(recorder.traces, "most_bytes", 2500)
    app.traced("a", "b", "c", "d", "e")
    assert LiveTrace.objects.count() == 2
    page = f"/console/guardrails/{guardian.pk}/live"
    assert "fell behind: 3" in signed_in(admin).get(page).text
    assert "fell behind" not in signed_in(developer).get(page).text
    assert Api(developer).get(f"{app.base}/live/figures").json()["lost"] is None


def test_a_trace_keeps_the_first_hundred_matches_of_each_kind(app):
    app.traced(f"{EMAIL} " * 300 + "010-1234-5678")
    assert [LiveMatch.objects.filter(entity=name).count() for name in ("email", "phone")] == [100, 1]


def test_retention_deletes_only_that_guardians_old_traces(admin, project, policy, app, guardian, monkeypatch):
    other = create_guardian(actor=admin, project=project, name="other", versions=[policy.versions.get()])
    services.change_settings(actor=admin, guardian=guardian, retention_days=7)
    monkeypatch.setattr(retention, "_CHUNK", 2)
    then = timezone.now() - timedelta(days=7, minutes=1)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: then)
        app.traced(EMAIL, EMAIL, EMAIL)
        App(other).traced(EMAIL)
    app.traced(EMAIL)
    retention.discard_expired()
    for model in (LiveTrace, LiveMatch):
        assert sorted(model.objects.values_list("guardian", flat=True)) == [guardian.pk, other.pk]
    assert set(other.live_counts.values_list("period", flat=True)) == {"hour", "day", "ever"}


@pytest.mark.parametrize(("settings", "kept"), [({}, 1), ({"retention_days": None}, 2)])
def test_a_new_guardian_keeps_traces_for_thirty_days(admin, app, guardian, settings, kept):
    if settings:
        services.change_settings(actor=admin, guardian=guardian, **settings)
    app.traced("a", "b")
    for trace, days in zip(LiveTrace.objects.all(), (29, 31), strict=True):
        LiveTrace.objects.filter(pk=trace.pk).update(created=timezone.now() - timedelta(days=days))
    retention.discard_expired()
    assert LiveTrace.objects.count() == kept


def test_with_masked_storage_no_masked_value_is_kept(admin, app, guardian, judge):
    pin_rules(guardian, [*blocking("bluebird"), judge.rule])
    services.change_settings(actor=admin, guardian=guardian, store_text=True, masked_only=True)
    talk = [{"role": "user", "content": EMAIL}, {"role": "assistant", "content": f"walrus {EMAIL}"}]
    app.traced(f"walrus {EMAIL}", f"bluebird {EMAIL}", context=EMAIL)
    app.traced(None, messages=talk, system=EMAIL)
    app.traced(None, messages=talk, stage="output")
    assert EMAIL not in everything()
    pages = [signed_in(admin).get(one.get_absolute_url()).text for one in LiveTrace.objects.order_by("pk")]
    assert ["walrus [EMAIL]" in page for page in pages] == [True, False, True, True]
    assert signed_in(admin).get(f"/console/guardrails/{guardian.pk}/live/matches").status_code == 200


def test_the_keys_of_a_tools_arguments_are_text_too(app):
    use = {"type": "tool_use", "id": "1", "name": "send", "input": {"walrus": EMAIL}}
    assert "/input/walrus" in app.check(messages=[{"role": "assistant", "content": [use]}]).text
    recorder.flush()
    assert "walrus" not in everything() and "/content/0/input" in everything()


def test_a_trace_shows_tool_calls_and_opens_the_version_that_fired(admin, app, guardian, policy):
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    use = {"type": "tool_use", "id": "1", "name": "send_mail", "input": {"to": EMAIL}}
    app.traced(None, messages=[{"role": "assistant", "content": [use]}])
    page = signed_in(admin).get(LiveTrace.objects.get().get_absolute_url()).text
    assert "send_mail" in page and f"/policies/{policy.pk}?version=1&amp;view=form#rule-PII" in page
    assert Api(admin).get("/api/guardrail/match").json()["items"][0]["text"] == EMAIL
