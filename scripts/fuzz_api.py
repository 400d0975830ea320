"""Fuzzes the API of a new server on loopback with schemathesis: `python -m scripts.fuzz_api [its options]`.

Fails on any 5xx, and on any error in the server's log. Set DATABASE_URL to an empty database for PostgreSQL.
"""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from string import Template

from scripts.installation import Site

# The ids of the demo are used most of the time, so that requests get past the 404.
CONFIG = Template("""
headers = { Authorization = "$token", X-Workspace-Id = "1" }
dictionaries.ids.values = [1, 2]
dictionaries.items.values = ["1", "2"]
dictionaries.names.values = ["admin", "mina"]

[parameters]
$ids
"path.item_id" = { dictionary = "items", probability = 0.9 }
"path.username" = { dictionary = "names", probability = 0.9 }

[[operations]]
include-path-regex = "/(check|litellm_basic_guardrail_api)$$"
headers = { Authorization = "Bearer $key" }
""")
IDS = [
    *(f"path.{name}_id" for name in ("guardian", "project", "policy", "dataset", "run", "trace", "import")),
    *("path.number", "body.guardrail_id", "body.corpus_id", "body.policy_id"),
]
ROWS = "text,expected_action\nhello,pass\njane@acme.com,mask\n"
# Deleting comes last, since it leaves little to ask about.
PASSES = (
    ["--exclude-method", "DELETE", "--max-time", "180"],
    ["--include-method", "DELETE", "--max-time", "20"],
)


def fuzz(site: Site) -> bool:
    api = site.api()
    site.run("user", "mina")
    for path, headers in [("eval/corpora", {}), ("1/datasets/1/versions", {"Prefer": "respond-async"})]:
        form = {} if headers else {"name": "saved"}
        api.post(f"/guardrail/{path}", data=form, files={"file": ROWS}, headers=headers).raise_for_status()
    config = CONFIG.substitute(
        token=api.headers["Authorization"],
        key=api.post("/guardrail/1/keys", json={"name": "fuzz"}).json()["key"],
        ids="\n".join(f'"{name}" = {{ dictionary = "ids", probability = 0.9 }}' for name in IDS),
    )
    (site.folder / "schemathesis.toml").write_text(config)
    command = [str(Path(sys.executable).with_name("schemathesis")), "run", f"{site.url}/api/openapi.json"]
    options = [
        "--checks",
        "not_a_server_error",
        "--max-redirects",
        "0",
        "--continue-on-failure",
        *sys.argv[1:],
    ]
    codes = [subprocess.run([*command, *chosen, *options], cwd=site.folder).returncode for chosen in PASSES]
    return not any(codes) and " ERROR " not in site.log.read_text()


def main() -> int:
    # A request may name a public corpus or a model. This proxy refuses every connection, so none is fetched.
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        offline = dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), proxy)
        offline |= {"no_proxy": "", "NO_PROXY": "", "HF_HUB_OFFLINE": "1"}
        folder = Path(tempfile.mkdtemp(prefix="forge-fuzz-"))
        site = Site(folder, DATABASE_URL=os.environ.get("DATABASE_URL", ""), REDIS_URL="", **offline)
        print(f"The server's log: {site.log}", flush=True)
        try:
            return 0 if fuzz(site.serve("--web-workers", "1", "--workers", "1")) else 1
        finally:
            site.kill()


if __name__ == "__main__":
    sys.exit(main())
