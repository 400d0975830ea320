import json
import re
from html import unescape
from urllib.parse import urlencode

import pytest

from forge_engine.rules import RULE_TYPES
from guardrails.models import Policy
from guardrails.policies.services import publish, save_draft
from tests.support.cast import signed_in
from tests.support.forms import submitted

THEIRS = [{"code": "THEIRS", "type": "secrets", "action": "mask"}]


class Browser:
    def __init__(self, user, policy, query=""):
        self.client, self.url = signed_in(user), policy.get_absolute_url()
        self.data = submitted(self.client.get(self.url + query).text, "editor")

    def press(self, command, typed=()):
        answer = self.client.post(
            self.url, self.data | dict(typed) | {"do": command}, headers={"HX-Request": "true"}
        )
        self.data = submitted(answer.text)
        return answer


def test_an_edit_is_saved_and_published_with_its_note(admin, policy, guardian):
    browser = Browser(admin, policy)
    browser.press("add:keyword")
    assert "The draft is saved." in browser.press("save", {"rules[1].keywords": "a, b"}).text
    policy.refresh_from_db()
    assert (policy.draft[1]["keywords"], policy.latest) == (["a, b"], 1)
    assert "not live until it is pinned" in browser.press("publish", {"note": "Words"}).text
    assert "already has these rules" in browser.press("publish").text
    assert list(policy.versions.filter(number__gt=1).values_list("note", "rules")) == [
        ("Words", policy.draft)
    ]
    assert guardian.pins.get().version.number == 1


def test_an_error_stands_beside_its_field_and_what_was_typed_survives_every_view(admin, policy):
    browser = Browser(admin, policy)
    browser.press("add:regex")
    answer = browser.press("save", {"rules[1].pattern": " (a ", "note": "later"})
    assert answer.status_code == 422
    assert "not an RE2 pattern" in answer.text.split('<div id="rules[1].pattern:help">')[1].split("</div>")[0]
    for view in ("yaml", "json", "form"):
        assert browser.press(f"view:{view}").status_code == 200
    assert (browser.data["rules[1].pattern"], browser.data["note"]) == ([" (a "], ["later"])


@pytest.mark.parametrize("command", ["save", "publish"])
def test_two_edits_of_one_rule_ask_for_a_choice_and_both_stay_recoverable(admin, policy, command):
    browser, theirs = Browser(admin, policy), [policy.draft[0] | {"message": "THEIRS"}]
    save_draft(policy=policy, rules=theirs, revision=policy.draft_revision)
    overwritten = policy.draft_revision
    answer = browser.press(command, {"rules[0].message": "MINE"})
    assert (answer.status_code, browser.data["rules[0].message"]) == (409, ["MINE"])
    assert "THEIRS" in answer.text and browser.press(command).status_code == 409
    assert browser.press(command, {f"keep:{answer.context['clashes'][0].key}": "ours"}).status_code == 200
    policy.refresh_from_db()
    assert (policy.draft[0]["message"], policy.latest) == ("MINE", 2 if command == "publish" else 1)
    assert f"?saved={overwritten}" in browser.client.get(f"{browser.url}/versions").text
    assert Browser(admin, policy, f"?saved={overwritten}").data["rules[0].message"] == ["THEIRS"]


def test_edits_of_different_rules_merge_and_are_seen_before_they_are_published(admin, policy):
    browser = Browser(admin, policy)
    save_draft(policy=policy, rules=policy.draft + THEIRS, revision=policy.draft_revision)
    assert "saved, but not published" in browser.press("publish", {"rules[0].message": "MINE"}).text
    assert (browser.data["rules[1].code"], policy.versions.count()) == (["THEIRS"], 1)
    browser.press("publish")
    mine, theirs = policy.versions.get(number=2).rules
    assert (mine["message"], [theirs]) == ("MINE", THEIRS)


@pytest.mark.parametrize("command", ["save", "publish"])
def test_an_old_version_does_not_wipe_a_colleagues_draft(admin, policy, command):
    first = policy.draft
    publish(actor=admin, policy=policy, rules=[first[0] | {"action": "flag"}])
    save_draft(policy=policy, rules=policy.draft + THEIRS, revision=policy.draft_revision)
    Browser(admin, policy, "?version=1").press(command)
    policy.refresh_from_db()
    assert policy.draft == first + THEIRS
    assert [one.rules for one in policy.versions.filter(number=3)] == (
        [first] if command == "publish" else []
    )


def test_removed_rules_come_back_in_their_places_even_after_a_save(admin, policy):
    rules = [*policy.draft, *THEIRS, {"type": "regex", "action": "flag", "pattern": "a"}]
    save_draft(policy=policy, rules=rules, revision=policy.draft_revision)
    browser = Browser(admin, policy)
    for command in ("remove:rules[1]", "remove:rules[0]", "save", "undo", "undo", "undo", "save"):
        assert browser.press(command).status_code == 200
    policy.refresh_from_db()
    assert policy.draft == rules


@pytest.mark.parametrize("command", ["check", "save", "publish"])
@pytest.mark.parametrize(
    ("rule", "field"),
    [
        ({"type": "llm_judge", "judge_rubric": "Rude?"}, "judge_model"),
        ({"type": "llm_judge", "judge_rubric": "Rude?", "judge_model": "unnamed"}, "judge_model"),
        ({"type": "classifier", "model": "unnamed"}, "model"),
        ({"type": "external", "service": "unnamed"}, "service"),
        ({"type": "secrets", "stage": "ouput"}, "stage"),
    ],
)
def test_what_a_rule_lacks_is_said_beside_its_field(admin, policy, guardian, command, rule, field):
    browser = Browser(admin, policy, "?" + urlencode({"add": json.dumps(rule | {"action": "block"})}))
    page = browser.press(command).text
    notes = page.split(f'<div id="rules[1].{field}:help">')[1].split("</div>")[0]
    assert ("caution" in notes or "errorlist" in notes) and "The rules are valid" not in page


def test_a_keyword_with_commas_prompts_a_question_until_it_is_saved(admin, policy):
    browser = Browser(admin, policy)
    browser.press("add:keyword")
    assert "Did you mean several?" in browser.press("save", {"rules[1].keywords": "a, b"}).text
    assert "Did you mean several?" not in browser.press("check").text
    browser.press("split:rules[1]")
    assert browser.data["rules[1].keywords"] == ["a\r\nb"]


def test_the_page_says_which_rules_hold_the_whole_reply(admin, member, policy):
    judge = {"type": "llm_judge", "action": "block", "judge_rubric": "Rude?"}
    rules = [judge | {"code": stage, "stage": stage} for stage in ("input", "output")]
    save_draft(policy=policy, rules=rules, revision=policy.draft_revision)
    page = signed_in(member).get(policy.get_absolute_url()).text
    assert page.count("holds the whole reply") == 1 and "need all of it: output." in page


def test_a_developer_proposes_and_revises_from_the_editor(developer, policy):
    browser = Browser(developer, policy)
    assert browser.press("propose").status_code == 422
    assert "data-unsaved" not in browser.press("propose", {"rules[0].message": "one", "note": "Why"}).text
    proposal = policy.proposals.get()
    Browser(developer, policy, f"?proposal={proposal.pk}").press("propose", {"rules[0].message": "two"})
    proposal = policy.proposals.get()
    assert (proposal.note, proposal.rules[0]["message"], policy.versions.count()) == ("Why", "two", 1)
    earlier = Browser(developer, policy, f"?proposal={proposal.pk}&earlier={proposal.events.get().pk}")
    assert earlier.data["rules[0].message"] == ["one"]


def test_a_developer_edits_but_cannot_save_and_a_member_only_reads(developer, member, policy):
    assert Browser(developer, policy).press("add:regex").status_code == 200
    for command in ("save", "publish"):
        assert Browser(developer, policy).press(command, {"rules[0].code": "X"}).status_code == 403
    assert Browser(member, policy).press("add:regex").status_code == 403
    assert 'name="do"' not in signed_in(member).get(policy.get_absolute_url()).text


def test_the_test_panel_runs_the_unsaved_rules(developer, policy, guardian):
    browser = Browser(developer, policy)
    typed = {"rules[0].mask_tag": "[GONE]", "text": "jane@acme.com", "guardian": guardian.pk}
    assert "[GONE]" in browser.client.post(f"{browser.url}/test", browser.data | typed).text


@pytest.mark.parametrize(
    "typed",
    [
        {"rules[0].code": "a\0"},
        {"rules[0].code": "A", "note": "a\0"},
        {"rules[0].mask_tag:was": '"\\ud800"'},
        {"rules[0].entities:was": "7"},
        {"view": "json", "source": '[{"type": "regex", "action": "flag", "pattern": "\\ud800"}]'},
        {"view": "yaml", "source": "- {type: regex, action: flag, pattern: !!binary YQ==}"},
    ],
)
def test_text_that_cannot_be_stored_is_refused(admin, policy, typed):
    assert Browser(admin, policy).press("publish", typed).status_code in (400, 422)
    assert policy.versions.count() == 1


def test_a_refused_publish_leaves_the_edit_unsaved_and_ready_to_save(admin, policy):
    browser = Browser(admin, policy)
    browser.press("add:external")
    refused = browser.press("publish", {"rules[1].service": "unnamed"})
    assert refused.status_code == 422 and "forge.toml" in refused.text and "data-unsaved" in refused.text
    assert "The draft is saved" not in refused.text
    assert browser.press("save").status_code == 200


def test_a_blank_choice_of_what_is_masked_names_the_default_of_its_rule(admin, policy):
    rules = [{"type": kind, "action": "mask"} for kind in ("pii", "prompt_injection")]
    save_draft(policy=policy, rules=rules, revision=policy.draft_revision)
    page = signed_in(admin).get(policy.get_absolute_url()).text
    assert re.findall(r'<option value="">([^<]*) \(default\)', page) == ["the match", "the whole message"]


def test_the_actions_by_entity_are_in_the_order_of_their_names(admin, policy):
    page = signed_in(admin).get(policy.get_absolute_url()).text
    names = re.findall(r'<label>([^<]+)<select name="rules\[0\].entity_actions"', page)
    assert names[:2] == ["AWS access key", "Bitcoin address"]


def learned(model, threshold=0.5, **others):
    return {"type": "learned", "action": "flag", "model": model, "threshold": threshold} | others


RETRAINED = learned("advice@2", 0.7, action="block")
OTHER = learned("advice-ko@1")


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([OTHER], [OTHER, RETRAINED], "has been added at the end"),
        (
            [learned("advice@1", code="MINE", stage="input"), OTHER],
            [learned("advice@2", 0.7, code="MINE", stage="input"), OTHER],
            "has been moved to advice@2",
        ),
        (
            [learned("advice@1", 0.4), learned("advice@1", 0.9, action="block")],
            [learned("advice@2", 0.4), learned("advice@2", 0.9, action="block")],
            "have been moved to advice@2",
        ),
        ([learned("advice@2", 0.6)], [learned("advice@2", 0.6)], "already has a rule for advice@2"),
    ],
)
def test_a_retrained_model_takes_the_place_of_its_other_version(admin, policy, before, after, words):
    Policy.objects.filter(pk=policy.pk).update(draft=before)
    query = {"add": json.dumps(RETRAINED), "view": "json"}
    page = signed_in(admin).get(policy.get_absolute_url(), query).text
    assert json.loads(submitted(page, "editor")["source"][0])["rules"] == after
    assert words in page and ("data-unsaved" in page) == (before != after)
    policy.refresh_from_db()
    assert policy.draft == before


FIRST_FIELDS = {
    "keyword": "keywords",
    "regex": "pattern",
    "max_chars": "max_chars",
    "learned": "model",
    "topic": "topics[0].code",
    "llm_judge": "judge_rubric",
    "external": "service",
}


def test_a_new_rule_takes_the_keyboard_to_its_first_required_field(admin, policy):
    for kind in RULE_TYPES:
        page, wanted = Browser(admin, policy).press(f"add:{kind}").text, FIRST_FIELDS.get(kind, "code")
        assert f'data-keyboard="rules[1].{wanted}"' in page and f'id="rules[1].{wanted}"' in page, kind


def test_the_tool_rule_offers_only_actions_and_an_example_that_are_valid(admin, policy):
    browser = Browser(admin, policy)
    page = browser.press("add:tool_call").text
    actions = page.split('name="rules[1].action"')[1].split("</select>")[0]
    assert sorted(re.findall(r'value="(\w+)"', actions)) == ["block", "flag"]
    example = unescape(re.search(r"\{.*\}", page.split('id="rules[1].schemas:help"')[1])[0])
    assert "The rules are valid." in browser.press("check", {"rules[1].schemas": example}).text
