import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse
from django.utils import translation

from experiments.datasets import editing
from experiments.labelling import views as labels
from experiments.models import Dataset
from forge_engine.harness.corpus import catalog, downloads
from tests.support.cast import run_jobs, signed_in
from tests.support.datasets import ROWS, contents, make
from tests.support.runs import import_rows, row

HOSTILE = "=<script>alert(1)</script></textarea>{{ 7|add:7 }}{% debug %}\"'"


def at(name, *args):
    return reverse(name, args=[getattr(one, "pk", one) for one in args])


def numbered(count):
    return [
        {"id": n, "text": f"t{n // 2}", "expected_action": ("pass", "block")[n % 2]} for n in range(count)
    ]


@pytest.fixture
def client(developer):
    return signed_in(developer)


def test_paging_by_position_visits_each_match_once_in_both_directions(client, admin, guardian):
    dataset = make(guardian, numbered(240))
    editing.remove_item(actor=admin, dataset=dataset, key="99")

    def walk(query, rel):
        while query:
            page = client.get(at("dataset", dataset) + html.unescape(query))
            yield [position for position, _item in page.context["rows"]]
            query = (found := re.search(f'rel="{rel}" href="([^"]+)"', page.text)) and found[1]

    blocked = [n for n in range(1, 240, 2) if n != 99]
    assert [n for page in walk("?label=block", "next") for n in page] == blocked
    assert {n for page in walk("?label=block&before=240", "prev") for n in page} == set(blocked)
    assert 99 in next(walk("?version=1&start=99", "next"))


def test_no_page_makes_more_queries_for_more_rows(client, admin, guardian, project):
    def queries(dataset):
        names = ("dataset", "dataset-versions", "dataset-conflicts")
        urls = [at(name, dataset) for name in names] + [
            at("guardian-datasets", guardian),
            at("corpus-list", project),
        ]
        with CaptureQueriesContext(connection) as made:
            assert {client.get(url).status_code for url in urls} == {200}
        return len(made)

    small = make(guardian, numbered(2))
    make(project)
    queries(small)
    few = queries(small)
    large = make(guardian, numbered(60), "large")
    make(project, name="second")
    for key in "012":
        editing.remove_item(actor=admin, dataset=large, key=key)
    assert queries(large) == few


def test_hostile_text_stays_text_on_every_page(client, member, guardian):
    fields = dict.fromkeys(("id", "text", "category", "reason", "context"), HOSTILE)
    turns = [{"role": "user", "content": HOSTILE}]
    rows = [
        fields | {"expected_action": "block", "must_hide": [HOSTILE], "must_keep": [HOSTILE, HOSTILE]},
        fields | {"id": "twin", "expected_action": "pass"},
        {"id": "talk", "messages": turns, "expected_action": "pass"},
        fields | {"expected_action": HOSTILE},
        {"id": "nul", "text": "a\0", "expected_action": "pass"},
        {"id": "\ud800", "text": "a\ud800", "expected_action": "pass"},
    ]
    dataset = make(guardian, rows, HOSTILE, description=HOSTILE)
    assert dataset.versions.get().skipped == 3
    names = ("dataset", "dataset-versions", "dataset-conflicts", "dataset-settings", "dataset-upload-version")
    pages = [client.get(at(name, dataset), {"q": HOSTILE, "category": HOSTILE}) for name in names]
    pages += [one.get(at("dataset-item", dataset, n)) for n in (0, 2) for one in (client, signed_in(member))]
    for page in [*pages, client.get(at("guardian-datasets", guardian))]:
        assert (page.status_code, "<script>alert" in page.text) == (200, False)
        assert html.escape(HOSTILE) in page.text
    assert "<" not in client.get(at("dataset-export", dataset))["Content-Disposition"]


@pytest.mark.parametrize(
    ("query", "status"),
    [("q=%00", 400), ("q=%ED%A0%80", 200), ("start=-1&before=x&label=?", 200), ("version=9", 404)],
)
def test_an_odd_search_is_answered_or_refused(client, guardian, query, status):
    assert client.get(f"{at('dataset', make(guardian))}?{query}").status_code == status


def test_a_goal_is_typed_as_a_percentage(client, guardian):
    dataset = make(guardian)
    client.post(at("dataset-settings", dataset), {"name": "cases", "goal": "57", "actions": ["mask"]})
    dataset.refresh_from_db()
    assert (dataset.goal, dataset.actions) == (0.57, ["mask"])
    assert 'value="57"' in client.get(at("dataset-settings", dataset)).text


def test_a_developers_settings_leave_what_pinning_requires(client, admin, guardian):
    dataset = make(guardian, goal=0.9)
    url = at("dataset-settings", dataset)
    signed_in(admin).post(url, {"name": "cases", "goal": "90", "required": "on"})
    client.post(url, {"name": "renamed", "goal": "1"})
    dataset.refresh_from_db()
    assert (dataset.name, dataset.goal, dataset.required) == ("renamed", 0.9, True)


def test_deleting_says_what_goes_and_is_an_admins(client, admin, guardian):
    url = at("dataset-delete", make(guardian))
    assert client.post(url).status_code == 403
    assert "items: 3; versions: 1; runs: 0" in signed_in(admin).get(url).text
    assert signed_in(admin).post(url).url == at("guardian-datasets", guardian)
    assert not Dataset.objects.exists()


def test_the_projects_list_leads_to_each_guardians_datasets(member, project, guardian):
    dataset = import_rows(guardian, [row(1, "hello")]).dataset
    assert f'href="{dataset.get_absolute_url()}"' in signed_in(member).get(at("corpus-list", project)).text


def test_only_a_post_downloads_a_public_corpus(member, project, monkeypatch):
    asked = []
    monkeypatch.setattr(downloads, "_receive", lambda download, path: asked.append(download.file))
    client, url = signed_in(member), at("corpus-built-in", project, "xstest_overrefusal")
    listed = client.get(at("corpus-list", project)).text
    assert all(name in listed for name in catalog.entries())
    assert ("Download and preview" in client.get(url).text, asked) == (True, [])
    assert "hash, so it was not used" in client.post(url).text
    assert len(client.get(at("corpus-built-in", project, "pii_smoke")).context["page"].rows) == 50


@pytest.mark.parametrize(
    "following", ["/console/runs/1", "//evil.test", "/\\evil.test", "https://evil.test", "home"]
)
def test_relabelling_makes_a_version_and_returns_only_to_this_site(client, guardian, following):
    dataset = make(guardian)
    answer = client.post(
        at("dataset-relabel", dataset), {"key": "c", "expected_action": "flag", "next": following}
    )
    assert answer.url == (following if "console" in following else at("dataset", dataset))
    assert (contents(dataset)[2].expected_action, dataset.latest) == ("flag", 2)


@pytest.mark.parametrize(
    ("key", "label", "status"), [("c", "", 400), ("gone", "flag", 409), ("\0", "flag", 409)]
)
def test_a_bad_relabelling_changes_nothing(client, guardian, key, label, status):
    dataset = make(guardian)
    assert (
        client.post(at("dataset-relabel", dataset), {"key": key, "expected_action": label}).status_code
        == status
    )
    assert dataset.versions.count() == 1


def test_a_conversation_is_added_with_every_optional_field(client, guardian):
    dataset = make(guardian)
    turns = {"shape": "messages", "role": ["user", "assistant", "user"], "content": [" a\r\nb", "c, d", ""]}
    optional = {
        "stage": "output",
        "context": "k",
        "reason": "r",
        "must_hide": "c, d\r\nb\r\n",
        "expected_codes": "PII",
    }
    client.post(at("dataset-item-new", dataset), turns | optional | {"expected_action": "mask"})
    item = contents(dataset)[-1]
    assert [message["content"] for message in item.messages] == [" a\nb", "c, d"]
    assert (item.stage, item.context, item.must_hide, item.expected_codes) == (
        "output",
        "k",
        ["c, d", "b"],
        ["PII"],
    )


def test_an_edit_keeps_what_a_browser_cannot_send_back_exactly(client, guardian):
    dataset = make(guardian, [ROWS[0] | {"text": "a\r\nb\rc", "must_hide": ["a\r\nb"]}])
    typed = ROWS[0] | {"shape": "text", "text": "a\r\nb\r\nc", "must_hide": "a\r\nb", "version": 1}
    client.post(at("dataset-item", dataset, 0), typed | {"expected_action": "block"})
    (item,) = contents(dataset)
    assert (item.text, item.must_hide, item.expected_action) == ("a\r\nb\rc", ["a\r\nb"], "block")


def test_a_stale_edit_shows_the_other_one_and_keeps_what_was_typed(client, admin, guardian):
    dataset = make(guardian)
    editing.edit_item(actor=admin, dataset=dataset, key="a", changes={"text": "their words"})
    url, typed = at("dataset-item", dataset, 0), ROWS[0] | {"shape": "text", "text": "my words"}
    page = client.post(url, typed | {"version": 1})
    assert (page.status_code, "their words" in page.text, "my words" in page.text) == (422, True, True)
    assert client.post(at("dataset-item-remove", dataset, 0), {"version": 1}).status_code == 409
    assert contents(dataset)[0].text == "their words"
    client.post(url, typed | {"version": 1, "shown": page.context["shown"]})
    assert contents(dataset)[0].text == "my words"


def test_a_stale_edit_of_another_field_keeps_both(client, admin, guardian):
    dataset = make(guardian)
    editing.edit_item(actor=admin, dataset=dataset, key="a", changes={"text": "their words"})
    typed = ROWS[0] | {"shape": "text", "waiver": "known", "waiver_until": "2027-03-31", "version": 1}
    client.post(at("dataset-item", dataset, 0), typed)
    item = contents(dataset)[0]
    assert (item.text, item.waiver, str(item.waiver_until)) == ("their words", "known", "2027-03-31")


def test_a_conversation_with_tool_calls_is_edited_as_json(client, guardian):
    call = {"id": "1", "type": "function", "function": {"name": "send_mail", "arguments": "{}"}}
    messages = [{"role": "assistant", "content": None, "tool_calls": [call]}]
    dataset = make(guardian, [{"id": "a", "messages": messages, "system": "Be brief.", "label": "pass"}])
    url = at("dataset-item", dataset, 0)
    shown = {name: value for name, value in client.get(url).context["form"].initial.items() if value}
    client.post(
        url, shown | {"version": 1, "shape": "json", "request": shown["request"].replace("brief", "kind")}
    )
    [item] = contents(dataset)
    assert (shown["shape"], item.messages, item.system) == ("messages", messages, "Be kind.")


def test_a_removal_can_be_undone(client, guardian):
    dataset = make(guardian)
    before = contents(dataset)
    page = client.post(at("dataset-item-remove", dataset, 1), {"version": 1}, follow=True)
    undo = at("dataset-item-restore", dataset, 1)
    assert undo in page.text
    for _click in range(2):
        client.post(undo)
    assert (contents(dataset), dataset.latest) == (before, 3)


def test_a_stale_settings_form_changes_only_what_its_user_changed(admin, guardian):
    dataset, client = make(guardian), signed_in(admin)
    url = at("dataset-settings", dataset)
    page = {"name": "cases", "holdout": "0", "seen": client.get(url).context["form"]["seen"].value()}
    client.post(url, page | {"goal": "90", "category_floors": "* = 80\r\na = b = 57%", "required": "on"})
    client.post(url, page | {"description": "later"})
    dataset.refresh_from_db()
    floors = {"goal": 0.9, "category_floors": {"*": 0.8, "a = b": 0.57}}
    assert (dataset.floors, dataset.required, dataset.description) == (floors, True, "later")


def test_filters_ignore_case(client, guardian):
    page = client.get(at("dataset", make(guardian)), {"category": "EMAIL", "label": "Mask", "q": "JANE"})
    assert [item.id for _position, item in page.context["rows"]] == ["a"]


def test_a_large_version_is_searched_for_conflicts_by_a_job(client, guardian, monkeypatch):
    url = at("dataset-conflicts", make(guardian, numbered(4)))
    at_once = client.get(url).context["groups"]
    monkeypatch.setattr(labels, "_QUICK_ITEMS", 3)
    assert "Look for conflicting labels" in client.get(url).text
    assert "No worker is running" in client.post(url, follow=True).text
    run_jobs()
    assert (client.get(url).context["groups"], len(at_once)) == (at_once, 2)


def test_an_automatic_note_is_in_its_readers_language(admin, guardian):
    dataset = make(guardian)
    with translation.override("ko"):
        editing.edit_item(actor=admin, dataset=dataset, key="a", changes={"expected_action": "block"})
    client, url = signed_in(admin), at("dataset-versions", dataset)
    with translation.override("en"):
        assert "Relabelled a from mask to block." in client.get(url).text
        assert "Relabelled" not in client.get(url, headers={"Accept-Language": "ko"}).text
