import html
import re

import pytest

from experiments.models import Dataset
from guardrails.guardians.services import create_guardian
from guardrails.live.setup import services
from guardrails.models import LiveSettings
from guardrails.policies.services import create_policy
from tests.support.cast import Api, signed_in
from tests.support.datasets import contents
from tests.support.forms import submitted
from tests.support.live import EMAIL, App, a_second_passes, version_of
from tests.support.runs import blocking


@pytest.fixture
def tab(guardian):
    return f"/console/guardrails/{guardian.pk}/live"


@pytest.fixture
def trace(admin, guardian, app):
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    app.traced(f"<b>walrus</b>\n{EMAIL}", context="narwhal", stage="output")
    return guardian.live_traces.get()


def activity(project, count):
    return list(project.activity.order_by("pk").values_list("verb", "detail"))[-count:]


def test_stored_text_is_for_developers_and_admins(admin, developer, member, outsider, app, tab, trace):
    pages = [f"{tab}/matches", f"{tab}/traces", trace.get_absolute_url()]
    routes = ["/api/guardrail/match", f"{app.base}/live/traces/{trace.pk}"]
    for user in (admin, developer, member):
        client, api = signed_in(user), Api(user)
        for answer in (*map(client.get, pages), *map(api.get, routes)):
            assert answer.status_code == 200
            assert (EMAIL in answer.text) == (user != member)
            assert user != member or not re.search("walrus|narwhal", answer.text)
    assert "<b>walrus" not in "".join(signed_in(admin).get(page).text for page in pages)
    assert {signed_in(outsider).get(page).status_code for page in (tab, *pages)} == {404}


def test_a_false_positive_becomes_a_harmless_item(developer, guardian, trace):
    client = signed_in(developer)
    page = client.get(trace.get_absolute_url()).text
    assert re.findall(r"expected_action=(\w+)", page) == ["mask", "pass"]
    sample = html.unescape(re.search(r'name="sample" value="([^"]*)"', page)[1])
    form = {"sample": sample, "name": "from traffic", "expected_action": "pass"}
    assert client.post(re.search(r'hx-post="([^"]*)"', page)[1], form).status_code == 200
    [item] = contents(Dataset.objects.get(guardian=guardian))
    assert (item.text, item.context, item.stage) == (f"<b>walrus</b>\n{EMAIL}", "narwhal", "output")


def test_only_admins_manage_keys_and_settings(developer, app, tab):
    client, api = signed_in(developer), Api(developer)
    for page in ("keys", f"keys/{app.row.pk}/delete", "settings", "text/delete"):
        assert client.get(f"{tab}/{page}").status_code == client.post(f"{tab}/{page}").status_code == 403
    assert api.send(f"{app.base}/keys", {"name": "mine"}).status_code == 403
    assert api.send(f"{app.base}/live", {"store_text": True}, "PATCH").status_code == 403
    assert api.get(f"{app.base}/keys").status_code == 403
    assert {api.delete(f"{app.base}/{end}").status_code for end in (f"keys/{app.row.pk}", "live/text")} == {
        403
    }


def test_a_key_is_shown_once_and_can_be_revoked_through_the_api(admin, project, app):
    api = Api(admin)
    created = api.send(f"{app.base}/keys", {"name": "web"})
    app.key, key_id = created.json()["key"], created.json()["id"]
    assert (created.status_code, app.check("a").status_code) == (201, 200)
    assert app.key not in api.get(f"{app.base}/keys").text
    other = App(create_guardian(actor=admin, project=project, name="other"))
    assert api.delete(f"{other.base}/keys/{key_id}").status_code == 404
    assert api.delete(f"{app.base}/keys/{key_id}").status_code == 204
    a_second_passes()
    assert app.check("a").status_code == 401
    assert activity(project, 1) == [("revoked", "chat")]


def test_a_key_is_shown_once_and_can_be_revoked_on_the_page(admin, guardian, tab):
    client = signed_in(admin)
    assert client.post(f"{tab}/keys", {"name": " "}).status_code == 422
    secret = re.search(r'id="secret">(forge_live_\S+)<', client.post(f"{tab}/keys", {"name": "web"}).text)[1]
    assert secret not in client.get(f"{tab}/keys").text
    revoke = f"{tab}/keys/{guardian.keys.get().pk}/delete"
    assert (client.get(revoke).status_code, guardian.keys.count()) == (200, 1)
    assert (client.post(revoke).status_code, guardian.keys.count()) == (302, 0)


def test_settings_change_one_at_a_time_and_are_recorded(admin, project, guardian, app, tab):
    candidate = version_of(guardian, "words", blocking("x"))
    form = {"text": "original", "retention_days": 7, "shadow": candidate.pk}
    assert signed_in(admin).post(f"{tab}/settings", form).status_code == 302
    assert Api(admin).send(f"{app.base}/live", {"store_text": False}, "PATCH").json() == {
        "store_text": False,
        "masked_only": False,
        "retention_days": 7,
        "shadow": {"policy_id": candidate.policy_id, "version": 1},
    }
    assert [verb for verb, _detail in activity(project, 3)] == [
        "text_storage_on",
        "changed",
        "text_storage_off",
    ]
    assert {"field": "retention_days", "old": 30, "new": 7} in project.activity.get(verb="changed").changes


def storage():
    return LiveSettings.objects.values_list("store_text", "masked_only").get()


def test_each_choice_of_stored_text_does_what_it_says(admin, guardian, tab):
    client = signed_in(admin)
    for choice, stored in (("masked", (True, True)), ("none", (False, True)), ("original", (True, False))):
        assert client.post(f"{tab}/settings", {"text": choice}).status_code == 302
        assert (storage(), submitted(client.get(f"{tab}/settings").text)["text"]) == (stored, [choice])


def test_masked_only_alone_turns_no_storage_on_and_the_form_says_so(admin, guardian, app, tab):
    client = signed_in(admin)
    Api(admin).send(f"{app.base}/live", {"masked_only": True}, "PATCH")
    form = submitted(client.get(f"{tab}/settings").text)
    assert client.post(f"{tab}/settings", form | {"retention_days": 7}).status_code == 302
    assert (form["text"], storage()) == (["none"], (False, True))


def test_an_older_tab_that_narrows_storage_is_told_that_it_is_off(admin, guardian, tab):
    client = signed_in(admin)
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    form = submitted(client.get(f"{tab}/settings").text)
    services.change_settings(actor=admin, guardian=guardian, store_text=False)
    answer = client.post(f"{tab}/settings", form | {"text": "masked"})
    assert "changed this to “Store no text”" in answer.text and storage() == (False, False)


def test_an_unknown_address_is_not_blamed_on_the_project(client, admin, app):
    def message(answer):
        assert answer.status_code == 404
        return answer.json()["error"]["message"]

    assert message(client.post(f"{app.base}/check/")) == "There is no such address. Leave out the last slash."
    for address in (f"{app.base}/chek", "/api/nothing/", "/api/"):
        assert message(Api(admin).get(address)) == "There is no such address."
    assert "a project that you are not in" in message(Api(admin).get("/api/guardrail/999999/live"))


def test_an_older_tab_does_not_turn_text_storage_on_again(admin, guardian, tab):
    client = signed_in(admin)
    services.change_settings(actor=admin, guardian=guardian, store_text=True)
    seen = re.search(r'name="seen" value="([^"]*)"', client.get(f"{tab}/settings").text)[1]
    services.change_settings(actor=admin, guardian=guardian, store_text=False)
    assert (
        client.post(f"{tab}/settings", {"seen": seen, "text": "original", "retention_days": 7}).status_code
        == 302
    )
    assert LiveSettings.objects.values_list("store_text", "retention_days").get() == (False, 7)


def test_a_shadow_that_is_pinned_foreign_or_unrunnable_changes_nothing(
    admin, outsider, other_project, guardian, policy, app, tab
):
    foreign = create_policy(actor=outsider, project=other_project, name="theirs", rules=blocking("x"))
    unrunnable = version_of(guardian, "tools", [blocking("x")[0] | {"stage": "tool"}])
    for version in (policy.versions.get(), foreign, unrunnable):
        body = {"store_text": True, "shadow": {"policy_id": version.policy_id}}
        assert Api(admin).send(f"{app.base}/live", body, "PATCH").status_code == 400
        form = {"text": "original", "shadow": version.pk}
        assert signed_in(admin).post(f"{tab}/settings", form).status_code == 422
    assert not LiveSettings.objects.exists()
