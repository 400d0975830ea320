"""A running Forge that a benchmark drives as a user would."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any

from scripts.installation import Site, eventually


def seconds(work: Callable[[], object], rounds: int = 1) -> float:
    """The median wall time."""
    times = []
    for _round in range(rounds):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


class Server:
    def __init__(self, site: Site) -> None:
        self.site, self.api, self.console = site, site.api(), site.browser()
        self._names = iter(range(10**6))
        self.guardian = self.post("/guardrail/", json={"name": "benchmark"})["id"]

    def post(self, path: str, **options: Any) -> Any:
        return self.api.post(path, **options).raise_for_status().json()

    def policy(self, file: Path) -> int:
        body = {"name": f"policy{next(self._names)}", "rules": json.loads(file.read_bytes())["rules"]}
        return int(self.post("/policies", json=body)["id"])

    def upload(self, corpus: Path) -> int:
        with corpus.open("rb") as file:
            data = {"name": f"corpus{next(self._names)}"}
            return int(self.post("/guardrail/eval/corpora", data=data, files={"file": file})["id"])

    def start(self, policy: int, corpus: int) -> int:
        body = {"corpus_id": corpus, "policies": [{"policy_id": policy}]}
        return int(self.post(f"/guardrail/{self.guardian}/eval", json=body)["id"])

    def finish(self, run: int) -> dict[str, Any]:
        """Polls as a page does, but sooner for a short run."""
        path, began = f"/guardrail/{self.guardian}/eval/runs/{run}", time.monotonic()
        while (state := self.api.get(path).json())["status"] in ("queued", "running"):
            time.sleep(min(max((time.monotonic() - began) / 50, 0.02), 0.4))
        assert state["status"] == "complete", state["error"]
        return dict(state)

    def run(self, policy: int, corpus: int) -> dict[str, Any]:
        return self.finish(self.start(policy, corpus))

    def peak_megabytes(self) -> float:
        """Of the installation's largest process so far."""
        groups, peak = {str(process.pid) for process in self.site.processes}, 0
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                fields = dict(line.split(":", 1) for line in status.read_text().splitlines())
            except OSError:
                continue
            if fields.get("NSpgid", "").split()[-1:] and fields["NSpgid"].split()[-1] in groups:
                peak = max(peak, int(fields.get("VmHWM", "0").split()[0]))
        return peak / 1024


@contextmanager
def serving(*, rq_workers: int = 0, **environment: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="forge-benchmark-") as folder:
        site = Site(Path(folder), **environment)
        try:
            site.serve()
            for _worker in range(rq_workers):
                site.start("worker")
            server = Server(site)
            eventually(lambda: site.log.read_text().count("waiting for jobs") == rq_workers)
            eventually(lambda: server.console.get("/healthz/all").is_success)
            yield server
        finally:
            site.kill()
