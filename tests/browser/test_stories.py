"""The main jobs, from the first click to the last."""

import re

from openpyxl import Workbook
from playwright.sync_api import expect

from tests.support.cast import jsonl
from tests.support.runs import blocking, row


def follow(page, *links):
    for name in links:
        page.get_by_role("main").get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def open_a_failure(page):
    page.locator("#failures tbody a").first.click()


def test_a_new_user_masks_an_email_runs_a_corpus_and_opens_a_failure(site, page, jobs_held):
    site.sign_in(page)
    follow(page, "support-bot", "Test")
    page.get_by_label("Text", exact=True).fill("email me at jane@acme.com")
    press(page, "Run test")
    expect(page.locator("#test-result mark")).to_have_text("jane@acme.com")
    expect(page.locator("#test-result").get_by_text("email me at [EMAIL]", exact=True)).to_be_visible()

    follow(page, "Eval")
    page.locator("#run-form").get_by_label("Corpus or dataset").select_option("builtin:pii_smoke")
    page.get_by_label("Version: pii").select_option("1")
    with jobs_held():
        press(page, "Run")
        expect(page.get_by_role("progressbar", name="Progress")).to_be_visible()
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()
    open_a_failure(page)
    expect(page.locator("#outcome")).to_contain_text("Expected")
    expect(page.locator("#outcome .bad")).not_to_have_count(0)


def test_a_spreadsheet_fails_until_the_policy_is_fixed_and_then_the_fix_is_pinned(
    visit, page, api, new_guardian, tmp_path
):
    book = Workbook()
    for cells in [
        ("Text", "Expected Action"),
        ("bluebird", "Block"),
        ("파랑새는 비밀", "Block"),
        ("Hello", None),
    ]:
        book.active.append(cells)
    book.save(tmp_path / "prompts.xlsx")
    guardian = new_guardian("codenames", blocking("bluebird"))

    visit(f"/console/guardrails/{guardian}")
    follow(page, "Datasets", "Upload a file")
    page.get_by_label("File").set_input_files(tmp_path / "prompts.xlsx")
    expect(page.get_by_label("Name", exact=True)).to_have_value("prompts")
    page.get_by_label("Name", exact=True).fill("Prompts")
    page.get_by_label("Goal").fill("90")
    press(page, "Import")
    follow(page, "Run")
    press(page, "Run")
    expect(page.locator("h1")).to_contain_text("FAIL")
    open_a_failure(page)
    expect(page.locator("#outcome")).to_contain_text("Miss")

    follow(page, "Open the policy")
    page.get_by_role("textbox", name="Keywords").fill("bluebird\n파랑새")
    press(page, "Publish")
    page.locator(".savebar").get_by_role("link", name="codenames").click()
    follow(page, "Datasets", "Prompts", "Run")
    press(page, "Run")
    expect(page.locator("h1")).to_contain_text("PASS")
    assert api.get(f"/guardrail/{guardian}").json()["policies"][0]["version"] == 1

    follow(page, "codenames")
    follow(page, "Pin v2")
    press(page, "Pin and go live")
    expect(page.get_by_text("Live calls now use codenames v2.")).to_be_visible()


def test_a_false_positive_leads_to_its_rule_a_better_draft_score_and_a_comparison(
    visit, page, api, new_guardian
):
    # Enough rules to open folded. The one at fault has no code of its own.
    rules = [blocking(f"word{number}")[0] | {"code": f"W{number}"} for number in range(20)]
    guardian = new_guardian(
        "birds", [*rules, {"type": "keyword", "action": "block", "keywords": ["owl", "lark"]}]
    )
    rows = jsonl(row(1, "the owl project", "block"), row(2, "up with the lark"))
    dataset = api.post(f"/guardrail/{guardian}/datasets", data={"name": "Birds"}, files={"file": rows}).json()
    run = api.post(f"/guardrail/{guardian}/eval", json={"corpus_id": dataset["id"]}).json()

    visit(f"/console/runs/{run['id']}")
    open_a_failure(page)
    expect(page.locator("#outcome")).to_contain_text("False positive")
    follow(page, "Open the rule")
    keywords = page.get_by_role("textbox", name="Keywords")
    expect(keywords).to_have_value("owl\nlark")
    expect(keywords).to_be_in_viewport()

    score = page.locator("#draft-accuracy strong")
    expect(score).to_have_text(re.compile(r"^50\b"))
    keywords.fill("owl")
    expect(score).to_have_text(re.compile(r"^100\b"))
    expect(score).to_be_in_viewport()
    press(page, "Publish")
    expect(page.get_by_text("Version 2 is published.")).to_be_visible()

    visit(f"/console/runs/{run['id']}")
    follow(page, "Run again")
    page.locator("button[value=latest]").click()
    follow(page, f"Compare with #{run['id']}")
    expect(page.locator("#statement")).to_contain_text("1 fixed, 0 broken.")
    expect(page.get_by_text("up with the lark").first).to_be_visible()
