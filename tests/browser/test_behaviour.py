"""The keyboard, Back and reload, a sign-in that ends, and error pages."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.runs import blocking


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"The keyboard does not reach {target}.")


def test_a_sample_is_tested_with_the_keyboard_alone(visit, page):
    visit("/console/guardrails/1")
    page.keyboard.press("Tab")
    skip = page.get_by_role("link", name="Skip to the content")
    expect(skip).to_be_focused()
    expect(skip).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    tab_to(page, page.get_by_role("link", name="Test", exact=True))
    expect(page.locator(":focus")).not_to_have_css("outline-style", "none")
    page.keyboard.press("Enter")
    page.wait_for_url("**/test")

    text = page.get_by_label("Text", exact=True)
    tab_to(page, text)
    page.keyboard.type("jane@acme.com")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#test-result mark")).to_have_text("jane@acme.com")
    expect(text).to_be_focused()


def test_the_focus_stays_with_the_work_when_the_editor_is_swapped(visit, page, new_guardian):
    visit(f"/console/guardrails/{new_guardian('focus', blocking('owl'))}")
    page.get_by_role("link", name="focus", exact=True).click()
    page.wait_for_url("**/policies/*")
    keywords = page.get_by_role("textbox", name="Keywords")
    keywords.fill("")
    page.get_by_role("button", name="Save draft").press("Enter")
    expect(keywords).to_have_attribute("aria-invalid", "true")
    expect(keywords).to_be_focused()

    keywords.fill("lark")
    page.get_by_role("button", name="Save draft").press("Enter")
    expect(page.get_by_text("The draft is saved.")).to_be_visible()
    expect(page.get_by_role("button", name="Save draft")).to_be_focused()


def test_back_and_reload_give_whole_pages_with_their_filters(visit, page):
    visit("/console/runs/1/results")
    page.get_by_label("Outcome").select_option("fn")
    page.wait_for_url(re.compile("outcome=fn"))
    misses = page.locator("tbody tr").count()
    page.locator("tbody a").first.click()
    expect(page.locator("#outcome")).to_contain_text("Miss")
    for step in (page.go_back, page.reload):
        step()
        expect(page.get_by_label("Outcome")).to_have_value("fn")
        expect(page.locator("tbody tr")).to_have_count(misses)
    page.go_back()
    expect(page).to_have_url(re.compile("/results$"))
    expect(page.get_by_label("Outcome")).to_have_value("")


@pytest.mark.parametrize(
    ("path", "name"), [("/console/runs/1/results", "outcome"), ("/console/guardrails/1/live", "action")]
)
def test_the_arrow_keys_go_on_through_the_options_of_a_filter(visit, page, path, name):
    visit(path)
    choice = page.locator(f"select[name={name}]")
    choice.focus()
    for option in choice.locator("option").all()[1:3]:
        value = option.get_attribute("value")
        page.keyboard.press("ArrowDown")
        page.wait_for_url(re.compile(f"{name}={value}"))
        expect(choice).to_be_focused()
    visit(path)
    expect(choice).not_to_be_focused()


def test_back_from_a_run_shows_a_true_plan_and_starts_no_other(visit, page, api, new_guardian):
    guardian = new_guardian("back", blocking("owl"))
    visit(f"/console/guardrails/{guardian}/eval?corpus=builtin:pii_smoke")
    corpus = page.locator("#run-form").get_by_label("Corpus or dataset")
    corpus.select_option("builtin:owasp_llm_top10")
    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.locator("#gate")).to_be_visible()
    page.go_back()
    expect(page.locator("#history tbody tr")).to_have_count(1)
    expect(page.locator("#plan h3")).to_have_text(corpus.input_value().removeprefix("builtin:"))
    page.reload()
    assert api.get(f"/guardrail/{guardian}/eval/runs").json()["count"] == 1


def test_a_sign_in_that_ends_during_polling_leads_to_the_form_and_back(
    visit, page, api, jobs_held, new_guardian
):
    guardian = new_guardian("polling", blocking("owl"))
    with jobs_held():
        run = api.post(f"/guardrail/{guardian}/eval", json={"corpus_name": "owasp_llm_top10"}).json()
        visit(f"/console/runs/{run['id']}")
        expect(page.locator("#progress")).to_be_visible()
        page.context.clear_cookies()
        expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    expect(page.locator(".sidebar")).to_have_count(0)
    expect(page.locator("main [name=next]").first).to_have_value(f"/console/runs/{run['id']}")


def test_errors_are_styled_pages_or_toasts_that_lose_nothing(site, browser, cookies, api, new_guardian):
    guardian = new_guardian("going", blocking("owl"))
    # Not the `page` fixture, since Chromium logs each refusal as an error.
    with browser.new_context(base_url=site.url) as context:
        context.add_cookies(cookies)
        page = context.new_page()
        assert page.goto("/console/runs/999999").status == 404
        expect(page.locator("h1")).to_have_text("Not found")
        expect(page.locator("body")).to_have_css("margin", "0px")
        page.get_by_role("link", name="Go to the overview").click()
        expect(page.get_by_role("link", name="support-bot", exact=True)).to_be_visible()

        page.goto(f"/console/guardrails/{guardian}/test")
        text, run = page.get_by_label("Text", exact=True), page.get_by_role("button", name="Run test")
        text.fill("a long sample")
        context.set_offline(True)
        run.click()
        expect(page.locator("#toasts")).to_contain_text("Forge cannot be reached.")
        context.set_offline(False)
        api.delete(f"/guardrail/{guardian}")
        run.click()
        expect(page.locator("#toasts")).to_contain_text("This does not exist")
        expect(text).to_have_value("a long sample")
        page.keyboard.press("Escape")
        expect(page.locator("#toasts")).to_be_empty()


def test_the_api_page_works_under_the_csp_and_loads_nothing_from_elsewhere(site, page):
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    assert "default-src 'self'" in page.goto(f"{site.url}/api/docs").headers["content-security-policy"]
    page.locator(".opblock-get").get_by_text("/api/projects", exact=True).click()
    expect(page.get_by_role("button", name="Try it out")).to_be_visible()
    assert [url for url in loaded if not url.startswith((site.url, "data:"))] == []
