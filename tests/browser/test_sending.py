"""What was typed survives a proxy's error and a new sign-in, and a second click does nothing more."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def tab(site, api, browser):
    """Not the `page` fixture, since Chromium logs each refusal as an error."""
    with browser.new_context(base_url=site.url, timezone_id="Asia/Seoul") as context:
        page = context.new_page()
        site.sign_in(page, site.run("user", "admin"))
        yield page


def test_a_form_and_a_fragment_outlast_a_proxys_error_and_a_new_sign_in(site, api, tab):
    def failing(route):
        route.fulfill(status=503, content_type="text/html", body="<main>Bad gateway</main>")

    tab.goto("/console/guardrails/1/test")
    form = tab.context.new_page()
    form.goto("/console/projects/new")
    steps = [(tab, "Text", "Run test"), (form, "Project name", "Create the project")]

    def try_both(toast):
        for page, field, button in steps:
            page.get_by_role("button", name=button).click()
            expect(page.locator("#toasts")).to_contain_text(toast)
            expect(page.get_by_label(field, exact=True)).to_have_value("kept for jane@acme.com")

    for page, field, _button in steps:
        page.get_by_label(field, exact=True).fill("kept for jane@acme.com")
    tab.context.route("**/console/**", failing)
    try_both("cannot be reached")
    tab.context.unroute("**/console/**")
    tab.context.clear_cookies(name="forge_session")
    try_both("You are signed out")

    site.sign_in(tab.context.new_page(), site.run("user", "admin"))
    for page, _field, button in steps:
        page.get_by_role("button", name=button).click()
    expect(tab.locator("#test-result mark")).to_have_text("jane@acme.com")
    expect(form.locator(".sidebar summary")).to_have_text("kept for jane@acme.com")
    api.delete(f"/projects/{api.get('/projects').json()['items'][-1]['id']}")


def test_a_form_whose_answer_was_lost_can_be_sent_again(api, tab):
    def losing_the_answer(route):
        route.fetch()
        route.fulfill(status=502)

    tab.goto("/accounts/me")
    tab.get_by_label("What is the token for?").fill("sent twice")
    tab.route("**/tokens", losing_the_answer, times=1)
    tab.get_by_role("button", name="Create a token").click()
    expect(tab.locator("#toasts")).to_contain_text("cannot be reached")
    tab.get_by_role("button", name="Create a token").dblclick()
    expect(tab.locator("#secret")).to_contain_text("forge_")
    tab.reload()
    assert [token["name"] for token in api.get("/tokens").json()["items"]].count("sent twice") == 1


def test_a_page_polls_through_a_proxys_error_and_stops_once_its_run_is_deleted(
    api, tab, new_guardian, jobs_held
):
    guardian = new_guardian("short-lived", [{"type": "keyword", "action": "flag", "keywords": ["x"]}])
    with jobs_held():
        run = api.post(f"/guardrail/{guardian}/eval", json={"corpus_name": "pii_smoke"}).json()["id"]
        tab.route("**/progress", lambda route: route.fulfill(status=404), times=1)
        with tab.expect_response("**/progress"):
            tab.goto(f"/console/runs/{run}")
        expect(tab.get_by_text("Cancel the run")).to_be_visible()
        api.delete(f"/guardrail/{guardian}")
    expect(tab.locator("main")).to_contain_text("This has been deleted")
    expect(tab.get_by_text("Cancel the run")).to_be_hidden()
    expect(tab.locator("[hx-trigger]")).to_have_count(0)


def test_sending_one_form_keeps_what_was_typed_in_another(tab):
    tab.goto("/accounts/me")
    tab.get_by_label("What is the token for?").fill("to revoke")
    tab.get_by_role("button", name="Create a token").click()
    expect(tab.locator("#secret")).to_be_visible()
    tab.get_by_label("What is the token for?").fill("half typed")
    tab.get_by_role("row", name="to revoke").get_by_role("button").click()
    expect(tab.locator("main")).to_contain_text("The token is revoked.")
    expect(tab.get_by_label("What is the token for?")).to_have_value("half typed")


def test_times_are_in_the_viewers_zone(tab):
    tab.goto("/console/projects/1/activity")
    assert tab.locator("time").first.get_attribute("title").endswith("KST")
