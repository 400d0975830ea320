from contextlib import closing

from playwright.sync_api import expect

REPLY = "Write to jane@acme.com. " + "We answer every message on the same day. " * 6


def test_a_stream_is_played_and_its_result_goes_when_the_choice_changes(visit, page, new_guardian):
    visit(f"/console/guardrails/{new_guardian('streamed', [{'type': 'pii', 'action': 'mask'}])}/test")
    page.get_by_label("Text", exact=True).fill(REPLY)
    page.get_by_label("streamed reply").check()
    page.get_by_role("button", name="Run test").click()
    masked = page.locator("#playback [data-chunk]", has_text="[EMAIL]")
    expect(masked).to_be_visible()
    page.get_by_label("Chunks that have arrived").fill("10")
    expect(masked).to_be_hidden()
    page.get_by_role("button", name="Play", exact=True).click()
    expect(masked).to_be_visible()
    page.locator("[name=versions]").select_option("pinned")
    expect(page.locator("#playback")).to_have_count(0)


TAB = "/console/guardrails/2/test"
MESSAGES = '[{"role": "assistant", "content": "Write to jane@acme.com."}]'


def test_the_choices_and_the_sample_outlast_a_visit_to_another_page(visit, page):
    visit(TAB)
    page.get_by_label("Conversation").check()
    page.get_by_role("button", name="Add a message").click()
    page.keyboard.type("A third")
    page.get_by_label("JSON").check()
    page.get_by_label("Messages").fill(MESSAGES)
    page.get_by_label("Stage").select_option("output")
    visit("/console/guardrails/1/test")
    expect(page.get_by_label("Messages")).to_be_empty()

    visit(TAB)
    expect(page.get_by_label("Stage")).to_have_value("output")
    expect(page.get_by_label("Messages")).to_be_visible()
    expect(page.get_by_label("Messages")).to_have_value(MESSAGES)
    page.get_by_label("Conversation").check()
    expect(page.locator("#turns textarea").nth(2)).to_have_value("A third")

    other = page.context.new_page()
    other.goto(page.url)
    expect(other.get_by_label("Messages")).to_be_empty()


def test_a_sample_goes_when_the_account_changes_or_signs_out(site, page):
    def leave_a_sample():
        """In a sign-in of its own, since the test ends it."""
        with closing(site.browser()) as admin:
            page.context.add_cookies(
                [{"name": k, "value": v, "url": site.url} for k, v in admin.cookies.items()]
            )
        page.goto(site.url + TAB)
        page.get_by_label("Text", exact=True).fill("a secret")
        page.goto(f"{site.url}/console/guardrails")
        assert is_kept()

    def is_kept():
        return "a secret" in page.evaluate("JSON.stringify(sessionStorage)")

    leave_a_sample()
    page.goto(site.run("user", "colleague"))
    page.get_by_role("button", name="Sign in as").click()
    page.wait_for_url(lambda url: "/accounts/link/" not in url)
    assert not is_kept()

    leave_a_sample()
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/accounts/**")
    assert not is_kept()
