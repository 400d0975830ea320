"""Real `forge serve` and `forge worker` processes, and a real browser."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest

from scripts.services import Postgres, Redis, chromium, postgres_folder


def missing(reason):
    """Skips for want of a program, except in CI, which must have them all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Site:
    """One installation: a data folder, an environment, and the processes started on it."""

    def __init__(self, folder, command=(sys.executable, "-m", "forge"), **environment):
        self.folder, self.command, self.processes = folder, list(command), []
        self.environment = (
            os.environ | {"FORGE_DATA_DIR": str(folder / "data"), "DATABASE_URL": ""} | environment
        )
        self.environment.pop("DJANGO_SETTINGS_MODULE", None)
        self.log = folder / "log.txt"

    def run(self, *arguments):
        done = subprocess.run(
            [*self.command, *arguments], env=self.environment, cwd=self.folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def start(self, *arguments):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [*self.command, *arguments],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def serve(self, *options):
        """Sets `url`, and `link` to the sign-in link of a first start."""
        seen = len(self.log.read_text()) if self.log.exists() else 0
        self.server = self.start("serve", "--port", "0", *options)

        def announced():
            assert self.server.poll() is None, self.log.read_text()
            return re.search(r"(http://127\.0\.0\.1:\d+)\S*(?=\s)", self.log.read_text()[seen:])

        self.link, self.url = eventually(announced).group(0, 1)
        assert httpx.get(f"{self.url}/healthz", timeout=60).status_code == 200
        return self

    def api(self, user="admin"):
        headers = {"Authorization": f"Bearer {self.run('token', user)}"}
        return httpx.Client(base_url=f"{self.url}/api", headers=headers, timeout=120)

    def kill(self):
        for process in self.processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.processes.clear()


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
def site(new_site):
    """A new installation on SQLite, serving, with its demo project."""
    return new_site().serve("--web-workers", "1", "--workers", "1")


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


@pytest.fixture
def page():
    """A Chromium page. The test fails if the page logs an error or breaks the CSP."""
    from playwright.sync_api import expect, sync_playwright

    if (program := chromium()) is None:
        missing("Chromium is not installed")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        page = browser.new_context(viewport={"width": 1280, "height": 860}).new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda line: errors.append(line.text) if line.type == "error" else None)
        yield page
        browser.close()
    # Chromium also logs a refused form, which is the page working as it should.
    assert [error for error in errors if not re.search(r"status of (400|409|422)", error)] == []
