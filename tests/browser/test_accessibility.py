"""axe-core on the main pages, wide and light, then at phone width and dark."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from tests.support.processes import eventually

GUARDIAN, PROJECT = "/console/guardrails/1", "/console/projects/1"
PAGES = {
    "guardian": [
        "/console/guardrails",
        *(GUARDIAN + tab for tab in ("", "/test", "/eval", "/datasets", "/settings")),
        f"{PROJECT}/guardrails/new",
        "/console/policies/1",
        "/console/policies/1/diff?old=1&new=2",
        "/console/datasets/1",
        f"{GUARDIAN}/datasets/upload",
    ],
    "results": [
        *(f"/console/runs/1{tab}" for tab in ("", "/results/0", "/rules")),
        f"{GUARDIAN}/compare?run=1&run=2",
        f"{GUARDIAN}/live",
        f"{GUARDIAN}/live/matches",
        f"{PROJECT}/traces",
        f"{PROJECT}/corpora",
        f"{PROJECT}/members",
        "/accounts/me",
        "/accounts/sign-in",
    ],
}
# A long table's rows are alike, and checking each would take most of the time.
AUDIT = """async (options) => {
  const context = { exclude: ["tbody tr:nth-child(n+6)"] };
  const { violations } = await axe.run(context, { resultTypes: ["violations"], preload: false, ...options });
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  const found = serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`));
  const { scrollWidth, clientWidth } = document.documentElement;
  return scrollWidth > clientWidth ? [...found, `${scrollWidth} px wide in ${clientWidth} px`] : found;
}"""
#: The rules whose outcome depends on colour or width.
LOOKS = ["color-contrast", "link-in-text-block", "scrollable-region-focusable", "link-name", "button-name"]


@pytest.fixture(scope="module")
def _content(api):
    rules = [{"type": "secrets", "action": "mask"}]
    api.post("/policies", json={"name": "아주긴한국어이름" * 6 + "W" * 45, "rules": rules})
    key = api.post("/guardrail/1/keys", json={"name": "app"}).json()["key"]
    for text in ("hello", "mail jane@acme.com"):
        api.post("/guardrail/1/check", json={"text": text}, headers={"Authorization": f"Bearer {key}"})
    eventually(lambda: api.get("/guardrail/1/live/figures").json()["calls"])


@pytest.mark.usefixtures("_content")
@pytest.mark.parametrize("group", PAGES)
def test_the_main_pages_have_no_serious_violation_and_fit_a_phone(visit, page, group):
    page.add_init_script(AXE_SCRIPT)
    problems = []
    for path in PAGES[group]:
        assert visit(path).ok
        if path.endswith("/test"):
            page.get_by_label("Text", exact=True).fill("email me at jane@acme.com")
            page.get_by_role("button", name="Run test").click()
            page.wait_for_selector("#test-result mark")
        if page.locator("#draft-score").count():
            page.wait_for_selector("#draft-accuracy")
        for scheme, width, options in (("light", 1280, {}), ("dark", 390, {"runOnly": LOOKS})):
            page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
            page.set_viewport_size({"width": width, "height": 860})
            problems += [f"{path}, {scheme}: {one}" for one in page.evaluate(AUDIT, options)]
    assert not problems, "\n".join(problems)
