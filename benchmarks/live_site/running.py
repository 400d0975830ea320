"""Starts the server, and sets up a Guardian on it."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import httpx


class Target(NamedTuple):
    #: Has an admin's token, and the Guardian's address as its base.
    api: httpx.Client
    origin: str
    path: str
    key: str


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextmanager
def started(command: Sequence[str], environment: Mapping[str, str], health: str, log: Path) -> Iterator[None]:
    with log.open("w") as output:
        process = subprocess.Popen(command, env=environment, cwd=log.parent, stdout=output, stderr=output)
    try:
        deadline = time.monotonic() + 600
        while True:
            with suppress(httpx.TransportError):
                if httpx.get(health, timeout=30, trust_env=False).is_success:
                    break
            if process.poll() is not None or time.monotonic() > deadline:
                sys.exit(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.3)
        yield
    finally:
        process.terminate()
        process.wait()


def created(api: httpx.Client, path: str, **body: Any) -> Any:
    return api.post(path, json=body).raise_for_status().json()


@contextmanager
def forge(folder: Path, rules: list[Any], **settings: str) -> Iterator[Target]:
    """`forge serve` on SQLite in `folder`, with a Guardian that has `rules` pinned."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")}
    environment |= {"FORGE_DATA_DIR": str(folder / "data"), "DATABASE_URL": "", "REDIS_URL": ""} | settings
    environment |= {
        "DJANGO_SETTINGS_MODULE": "live_site.settings",
        "PYTHONPATH": str(Path(__file__).parents[1]),
    }
    command, port = [sys.executable, "-m", "forge"], free_port()
    origin = f"http://127.0.0.1:{port}"
    with started(
        [*command, "serve", "--port", str(port)], environment, f"{origin}/healthz", folder / "forge.log"
    ):
        token = subprocess.check_output([*command, "token", "admin"], env=environment, text=True).strip()
        headers = {"Authorization": f"Bearer {token}"}
        with httpx.Client(base_url=f"{origin}/api", headers=headers, timeout=600, trust_env=False) as api:
            pins = [{"policy_id": created(api, "/policies", name="live", rules=rules)["id"], "version": 1}]
            path = f"/api/guardrail/{created(api, '/guardrail/', name='live', policies=pins)['id']}"
            api.base_url = httpx.URL(origin + path)
            yield Target(api, origin, path, created(api, "/keys", name="benchmark")["key"])
