"""The commands and policies in the README, the tutorial and the API page work as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
BLOCK = re.compile(r"(?:`([\w.]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


def follow(page, site, **variables):
    """Saves each block that follows a file's name, runs each shell block, and returns what they printed."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment, printed = site.environment | {"PATH": path} | variables, []
    for name, language, text in BLOCK.findall((ROOT / page).read_text(encoding="utf-8")):
        if name:
            (site.folder / name).write_text(text, encoding="utf-8")
        # The block that starts Forge and runs these tests is what CI itself runs.
        elif language == "sh" and "scripts/test.py" not in text:
            script = ["bash", "-e", "-o", "pipefail", "-c", text.replace("http://127.0.0.1:8000", site.url)]
            done = subprocess.run(script, cwd=site.folder, env=environment, capture_output=True, text=True)
            assert done.returncode == ("# exits 1" in text), text + done.stdout + done.stderr
            printed.append(done.stdout)
    return "".join(printed)


def test_the_commands_in_the_docs_work(site):
    key = site.api().post("/guardrail/1/keys", json={"name": "tutorial"}).json()["key"]
    assert "email me at [EMAIL]" in follow("README.md", site)
    assert "[KR_RRN]입니다" in follow("README.ko.md", site)
    assert '"sanitized":"email me at [EMAIL]"' in follow("docs/tutorial.md", site, FORGE_KEY=key)
    assert "event: report" in follow("docs/api.md", site)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"
