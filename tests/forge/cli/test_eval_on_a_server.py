import json
import subprocess
from contextlib import closing

from tests.support.cast import jsonl
from tests.support.runs import row

ROWS = [
    row("a", "mail jane@acme.com\u2028soon", "mask", must_hide=["jane"], category="email"),
    row("b", "주민번호 870314-1938275", "block", category="한글"),
    row("c", "ip 192.0.2.1"),
    row("d", "hello", "mask", must_hide=["hello"]),
]


def forge_eval(site, *arguments, token=""):
    environment = site.environment | {"FORGE_TOKEN": token}
    command = [*site.command, "eval", "--json", *arguments]
    return subprocess.run(command, env=environment, cwd=site.folder, capture_output=True, text=True)


def test_the_command_line_the_api_and_the_page_give_one_report(site):
    token = site.run("token", "admin")
    (site.folder / "rows.jsonl").write_bytes(jsonl(*ROWS) + b"{broken\n")
    options = ("--policy", "pii_shield", "--corpus", "rows.jsonl", "--goal", "0.9", "--rules", "--evasion")
    server = ("--server", site.url, "--guardian", "support-bot")
    here = forge_eval(site, *options, "--items", "here.jsonl")
    there = forge_eval(site, *options, "--items", "there.jsonl", *server, token=token)

    assert (here.returncode, there.returncode) == (1, 1), there.stderr
    # Rules that are sent to a server are named `draft` there.
    assert json.loads(there.stdout) == json.loads(here.stdout.replace("pii_shield", "draft"))
    items = [(site.folder / name).read_text() for name in ("here.jsonl", "there.jsonl")]
    assert items[1] == items[0].replace("pii_shield", "draft")
    assert "skipped line 5" in there.stderr

    with closing(site.browser()) as browser:
        page = browser.get(there.stderr.split()[0]).text
    report = json.loads(here.stdout)
    assert all(
        f"<strong>{report[name]:.1%}</strong>" in page for name in ("accuracy", "precision", "recall", "f1")
    )
    assert all(reason in page for reason in report["gate"]["reasons"])

    stored = ("--server", site.url, "--corpus", "Support messages", "--guardian", "support-bot")
    assert forge_eval(site, *stored, token=token).returncode == 0
    assert forge_eval(site, *stored, "--policy", "pii@1", token=token).returncode == 1
    refused = forge_eval(site, *stored, token="wrong")
    assert (refused.returncode, "FORGE_TOKEN" in refused.stderr) == (2, True)

    (site.folder / "own.csv").write_text("Question;bad\nmail jane@acme.com;1\nhello;0\n")
    reading = (
        "--column",
        "text=Question",
        "--column",
        "expected_action=bad",
        "--label",
        "1=mask",
        "--label",
        "0=pass",
    )
    options = (
        "--policy",
        "pii_shield",
        "--corpus",
        "own.csv",
        "--category-floor",
        "*=1",
        "--html",
        "out.html",
    )
    own = forge_eval(site, *options, *reading, *server, token=token)
    assert (own.returncode, json.loads(own.stdout or "{}").get("right")) == (0, 2), own.stderr
    assert "What is live" in (site.folder / "out.html").read_text()


def test_a_command_says_when_it_had_to_create_the_account(site):
    def said(name):
        command = [*site.command, "token", name]
        return subprocess.run(command, env=site.environment, capture_output=True, text=True).stderr

    assert "created" in said("admn")
    assert said("Admn") == ""
