"""The rule editor and the settings page, also over a slow connection."""

import json
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

RULES = [{"code": code, "type": "keyword", "action": "block", "keywords": [code.lower()]} for code in "ABC"]


@pytest.fixture
def editor(request, visit, page, api):
    """Opens a new policy, and returns its path in the API."""
    policy = api.post("/policies", json={"name": request.node.name[:100], "rules": RULES}).json()
    visit(f"/console/policies/{policy['id']}")
    return f"/policies/{policy['id']}"


@pytest.fixture
def answers(page):
    """Until it is called, holds back the answer to the editor's next request."""
    held = []
    page.route("**/console/policies/*", lambda route: held.append((route, route.fetch())), times=1)

    def release():
        while not held:
            page.wait_for_timeout(10)
        route, response = held.pop()
        route.fulfill(response=response)

    return release


def field(page, name):
    return page.locator(f'[name="{name}"]')


def test_keys_typed_during_a_slow_save_stay_and_count_as_unsaved(editor, answers, page, api):
    field(page, "rules[0].keywords").fill("one")
    page.locator("#note").fill("Why")
    page.locator("#save").click()
    field(page, "rules[0].keywords").focus()
    page.keyboard.press("End")
    page.keyboard.type(" two")
    answers()
    expect(page.get_by_text("The saved draft differs from v1")).to_be_visible()
    page.keyboard.type(" three")
    expect(page.get_by_text("unsaved edits")).to_be_visible()
    page.locator("#save").click()
    expect(page.get_by_text("The draft is saved.")).to_be_visible()
    expect(page.locator("#note")).to_have_value("Why")
    assert api.get(f"{editor}/draft").json()["rules"][0]["keywords"] == ["one two three"]


def test_a_double_click_removes_one_rule_and_keys_typed_meanwhile_stay(editor, answers, page):
    page.get_by_role("button", name="Remove the rule").first.dblclick()
    field(page, "rules[2].keywords").fill("typed")
    answers()
    expect(page.locator(".rule summary code")).to_have_text(["B", "C"])
    expect(field(page, "rules[1].keywords")).to_have_value("typed")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".rule summary code")).to_have_text(["A", "B", "C"])


def test_valid_and_the_header_follow_edits_and_a_save_leaves_an_old_address(editor, visit, page):
    visit(f"/console{editor}?version=1")
    page.locator("#check").click()
    expect(page.get_by_text("The rules are valid.")).to_be_visible()
    field(page, "rules[0].code").fill("NEW")
    field(page, "rules[0].action").select_option("flag")
    expect(page.get_by_text("The rules are valid.")).to_be_hidden()
    expect(page.locator(".rule summary").first).to_contain_text("NEW flag")
    page.locator("#save").click()
    page.wait_for_url(f"**{editor}")


def test_a_grant_leaves_unsaved_settings_alone(site, visit, page, api, new_guardian):
    guardian = new_guardian("granted", RULES)
    site.run("user", "grantee")
    api.post("/projects/1/members", json={"username": "grantee", "role": "member"})
    visit(f"/console/guardrails/{guardian}/settings")
    page.get_by_label("Description").fill("Not saved yet")
    page.get_by_role("button", name="Grant").click()
    expect(page.get_by_role("button", name="Revoke")).to_be_visible()
    expect(page.get_by_label("Description")).to_have_value("Not saved yet")


def test_a_rule_is_added_tested_unsaved_published_and_pinned(visit, page, new_guardian):
    visit(f"/console/guardrails/{new_guardian('helpdesk', [{'type': 'pii', 'action': 'mask'}])}")
    page.get_by_role("rowheader").get_by_role("link", name="helpdesk").click()
    page.get_by_text("Add a rule").click()
    page.get_by_role("button", name="Keywords").click()
    expect(page.locator('[name="rules[1].keywords"]')).to_be_focused()
    page.get_by_role("textbox", name="Keywords").fill("파랑새\nblue, bird")

    page.get_by_label("Text", exact=True).fill("파랑새는 jane@acme.com")
    page.get_by_role("button", name="Run test").click()
    expect(page.locator("#test-result mark")).to_have_text(["파랑새", "jane@acme.com"])

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("link", name="History").click(no_wait_after=True)
    page.get_by_role("button", name="YAML").click()
    expect(page.locator("#editor-source")).to_contain_text("- blue, bird")

    page.get_by_role("button", name="Publish").click()
    page.locator(".savebar").get_by_role("link", name="helpdesk").click()
    page.get_by_role("link", name="Pin v2").click()
    page.get_by_role("button", name="Pin and go live").click()
    expect(page.get_by_text("Live calls now use helpdesk v2.")).to_be_visible()


def test_escape_closes_the_rule_types_and_a_removal_leads_to_undo(editor, page):
    add, keywords = page.locator("#add-rule"), page.get_by_role("button", name="Keywords")
    add.press("Enter")
    keywords.press("Escape")
    expect(keywords).to_be_hidden()
    expect(add).to_be_focused()
    page.get_by_role("button", name="Remove the rule").first.press("Enter")
    expect(page.get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".rule summary code")).to_have_text(["A", "B", "C"])


def test_an_offered_rule_is_a_few_keys_from_its_score(editor, visit, page):
    visit(f"/console{editor}?{urlencode({'add': json.dumps({'type': 'pii', 'action': 'mask'})})}")
    keep = page.get_by_role("button", name="Keep as a run")
    expect(keep).to_be_visible()
    expect(page.locator(":focus")).to_contain_text("One rule has been added")
    for key in ("Tab", "Enter", "Tab", "Tab"):
        page.keyboard.press(key)
    expect(keep).to_be_focused()
