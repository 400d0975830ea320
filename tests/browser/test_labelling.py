"""From unlabelled logs to a learned rule."""

from playwright.sync_api import expect

from forge_engine import Guard
from tests.support.learning import LABELS, UNSEEN_ADVICE
from tests.support.processes import eventually

RULES = [{"code": "GOLD", "type": "keyword", "action": "block", "keywords": ["bitcoin"]}]


def on_the_desk(page):
    return page.locator("#shown .review-sample .sample")


def held_out_accuracy(api, guardian, dataset):
    run = api.post(f"/guardrail/{guardian}/eval", json={"corpus_id": dataset}).json()["id"]
    report = eventually(lambda: api.get(f"/guardrail/{guardian}/eval/runs/{run}").json()["report"])
    return report["splits"]["holdout"]["accuracy"]


def test_logs_are_labelled_by_keyboard_and_a_learned_rule_lifts_the_hold_out_score(
    site, api, page, visit, new_guardian, tmp_path
):
    guardian = new_guardian("advisor", RULES)
    (tmp_path / "logs.csv").write_text("\n".join(["text", *LABELS]))
    visit(f"/console/guardrails/{guardian}/datasets/upload")
    page.get_by_label("File").set_input_files(tmp_path / "logs.csv")
    page.locator("[name=label_all]").select_option("unreviewed")
    page.get_by_label("Name", exact=True).fill("Logs")
    page.get_by_label("Hold-out").fill("25")
    page.get_by_role("button", name="Import").click()
    expect(page.locator("h1 .badge")).to_have_text("v1")
    dataset = api.get(f"/guardrail/{guardian}/datasets").json()["items"][0]["id"]

    page.get_by_role("link", name="Review", exact=True).click()
    first = on_the_desk(page).inner_text()
    page.keyboard.press("m")
    page.keyboard.press("u")
    expect(on_the_desk(page)).to_have_text(first)
    while True:
        page.locator("#shown article, #dealt-out:visible").wait_for()
        if not on_the_desk(page).count():
            break
        text = on_the_desk(page).inner_text()
        page.keyboard.press("Enter" if "bitcoin" in text else LABELS[text][0])
    page.get_by_role("button", name="Save, then train").press("Enter")
    expect(page.get_by_text("48 labels are saved in version 2.")).to_be_visible()
    items = api.get(f"/guardrail/{guardian}/datasets/{dataset}/items").json()["items"]
    assert {item["text"]: item["expected_action"] for item in items} == LABELS
    before = held_out_accuracy(api, guardian, dataset)

    page.get_by_role("button", name="Train", exact=True).click()
    page.get_by_role("button", name="Open the editor with this rule").click()
    page.get_by_role("button", name="Publish").click()
    expect(page.get_by_text("Version 2 is published")).to_be_visible()
    assert before < 0.8 and held_out_accuracy(api, guardian, dataset) >= before + 0.2

    visit(f"/console/guardrails/{guardian}")
    page.get_by_role("link", name="Pin v2").click()
    page.get_by_role("button", name="Pin and go live").click()
    expect(page.get_by_text("Live calls now use advisor v2.")).to_be_visible()
    key = api.post(f"/guardrail/{guardian}/keys", json={"name": "app"}).json()["key"]
    with Guard.connect(site.url, key) as guard:
        assert "learned" in [one.type for one in guard.check(UNSEEN_ADVICE).violations]


def test_keys_do_not_wait_for_a_stalled_connection_and_a_closed_tab_loses_nothing(
    api, page, visit, new_guardian
):
    guardian = new_guardian("stalled", RULES)
    file = {"file": ("logs.csv", "\n".join(["text", *LABELS]))}
    made = api.post(
        f"/guardrail/{guardian}/datasets", data={"name": "logs", "label_all": "unreviewed"}, files=file
    )
    visit(f"/console/datasets/{made.json()['id']}/review")
    stalled, given, address = [], {}, page.url
    page.route("**/review/labels", lambda route: stalled.append(route))
    for key, label in (("1", "pass"), ("f", "flag"), ("4", "block")):
        given[on_the_desk(page).inner_text()] = label
        page.keyboard.press(key)
    expect(page.get_by_text("Sending…")).to_be_visible()
    expect(page.locator("#unsaved")).to_have_text("0")
    again = page.context.new_page()
    page.close()

    again.goto(address)
    again.get_by_role("button", name="Save as a version").click()
    expect(again.get_by_text("3 labels are saved in version 2.")).to_be_visible()
    items = api.get(f"/guardrail/{guardian}/datasets/{made.json()['id']}/items").json()["items"]
    assert {one["text"]: one["expected_action"] for one in items if one["labelled_by"]} == given


def test_offline_the_page_says_so_and_saves_once_it_is_back(api, page, visit, new_guardian):
    guardian, file = new_guardian("offline", RULES), {"file": ("logs.csv", "text\nhello\nbuy gold")}
    made = api.post(
        f"/guardrail/{guardian}/datasets", data={"name": "logs", "label_all": "unreviewed"}, files=file
    )
    visit(f"/console/datasets/{made.json()['id']}/review")
    # Chromium logs each failed request as an error, which the fixture's own page may not.
    address, page = page.url, page.context.new_page()
    page.goto(address)
    on_the_desk(page).wait_for()
    page.context.set_offline(True)
    page.keyboard.type("pb")
    expect(page.locator("#desk")).to_have_css("outline-style", "solid")
    expect(page.locator("#desk").get_by_text("Forge cannot be reached.")).to_be_visible()
    expect(page.get_by_text("Not sent yet: 2")).to_be_visible()
    expect(page.locator("#dealing:visible, #sending:visible")).to_have_count(0)
    page.get_by_role("button", name="Save as a version").click()
    expect(page.get_by_text("as soon as your labels have reached Forge")).to_be_visible()
    page.context.set_offline(False)
    expect(page.get_by_text("2 labels are saved in version 2.")).to_be_visible()
