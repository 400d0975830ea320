"""Real `forge serve` and `forge worker` processes, and a real browser."""

import os
import re
import shutil

import pytest

from scripts.installation import Site, eventually
from scripts.services import Postgres, Redis, chromium, postgres_folder

__all__ = ["Site", "eventually"]


def missing(reason):
    """Skips for want of a program, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """Gives a site an SQLite database with empty tables, since migrating is most of a first start."""
    first = Site(tmp_path_factory.mktemp("migrated"))
    first.run("manage", "migrate", "--skip-checks")

    def copy_to(site):
        shutil.copytree(first.folder / "data", site.folder / "data", dirs_exist_ok=True)
        return site

    return copy_to


@pytest.fixture
def new_site(tmp_path_factory):
    sites = []

    def make(**options):
        sites.append(Site(tmp_path_factory.mktemp("site"), **options))
        return sites[-1]

    yield make
    for site in sites:
        site.kill()


@pytest.fixture
def site(new_site, migrated):
    """A new installation on SQLite, serving, with its demo project."""
    return migrated(new_site()).serve("--web-workers", "1", "--workers", "1")


@pytest.fixture
def postgres():
    if postgres_folder() is None:
        missing("PostgreSQL is not installed")
    with Postgres() as server:
        yield server


@pytest.fixture
def redis():
    if shutil.which("redis-server") is None:
        missing("Redis is not installed")
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if (program := chromium()) is None:
        missing("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A Chromium page. The test fails if the page logs an error or breaks the CSP."""
    page = browser.new_context(viewport={"width": 1280, "height": 860}).new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
    yield page
    page.context.close()
    # Chromium also logs a refused form, which is the page working as it should.
    assert [error for error in errors if not re.search(r"status of (400|401|409|422)", error)] == []
