"""Each stated limit, through the command line and the API, in processes that may use 512 MiB."""

import base64
import io
import json
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

from forge_engine.errors import InputError
from forge_engine.harness.corpus.reading import Corpus
from tests.faults.rig import ok
from tests.support.cast import jsonl
from tests.support.processes import Site

CAPPED = ("sh", "-c", 'ulimit -d 524288; exec "$@"', "-", sys.executable, "-m", "forge")
LONG = "a" * 1_000_001
SHEET = "xl/worksheets/sheet1.xml"
NAMESPACE = b'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'


def keywords(count):
    return {"type": "keyword", "action": "block", "keywords": [f"w{n}" for n in range(count)]}


def workbook(part, head, unit, mebibytes):
    """A sound workbook, but for one part that repeats `unit`."""
    sound, file = io.BytesIO(), io.BytesIO()
    Workbook().save(sound)
    with ZipFile(sound) as source, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in set(source.namelist()) - {part}:
            archive.writestr(name, source.read(name))
        with archive.open(part, "w") as written:
            written.write(head % NAMESPACE)
            written.writelines([unit * (2**20 // len(unit))] * mebibytes)
    return file.getvalue()


def too_many_rows():
    return b"".join(b'{"id":"%d","text":"a","expected_action":"pass"}\n' % n for n in range(2_000_001))


POLICIES = {
    "500 rules": lambda: json.dumps({"name": "p", "rules": [keywords(1)] * 501}),
    "100,000 keywords": lambda: json.dumps({"name": "p", "rules": [keywords(50_000), keywords(50_001)]}),
    "64 levels": lambda: '{"name": "p", "rules": ' + "[" * 500_000 + "]" * 500_000 + "}",
}
YAML_POLICIES = {
    "64 levels": lambda: "rules: " + "[" * 500_000,
    "1,000,000 values": lambda: "rules: [" + "a," * 8_000_000 + "]",
}
CORPORA = {
    "1,000,000 characters": lambda: jsonl({"id": 1, "text": LONG, "expected_action": "pass"}),
    "64 levels": lambda: b'{"id": 1, "text": "a", "expected_action": "", "x": %s}' % (b"[" * 65 + b"]" * 65),
    "2,000,000 items": too_many_rows,
    "1 GiB once it is unpacked": lambda: workbook(SHEET, b"<worksheet %s>", b" ", 1025),
    "500,000 XML tags": lambda: workbook(SHEET, b"<worksheet %s><sheetData><row>", b"<c/>", 60),
    "64 MiB": lambda: workbook("xl/styles.xml", b"<styleSheet %s>", b"a", 70),
}


@pytest.fixture(scope="module")
def capped(tmp_path_factory, migrated):
    site = migrated(Site(tmp_path_factory.mktemp("site"), CAPPED))
    try:
        yield site.serve("--web-workers", "1", "--workers", "0")
    finally:
        site.kill()


@pytest.fixture(scope="module")
def api(capped):
    return capped.api()


def refused_by_command(*arguments, stdin=b""):
    done = subprocess.run([*CAPPED, *arguments], input=stdin, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1), done.stderr[-500:]
    return done.stderr.decode()


def refused(response):
    assert response.status_code in (400, 413, 422), response.text[:500]
    return response.json()["error"]["message"]


@pytest.mark.parametrize("limit", POLICIES)
def test_a_policy_past_a_limit_is_refused(api, tmp_path, limit):
    document = POLICIES[limit]()
    (tmp_path / "policy.json").write_text(document)
    assert limit in refused_by_command("check", "--policy", tmp_path / "policy.json", "hello")
    assert limit in refused(api.post("/policies", content=document))


@pytest.mark.parametrize("limit", YAML_POLICIES)
def test_a_yaml_policy_is_measured_before_it_is_built(tmp_path, limit):
    (tmp_path / "policy.yaml").write_text(YAML_POLICIES[limit]())
    assert limit in refused_by_command("check", "--policy", tmp_path / "policy.yaml", "hello")


@pytest.mark.parametrize("limit", CORPORA)
def test_a_corpus_past_a_limit_is_refused_and_nothing_is_kept(api, tmp_path, limit):
    file = tmp_path / "corpus"
    file.write_bytes(CORPORA[limit]())
    assert limit in refused_by_command("eval", "--policy", "pii_shield", "--corpus", file)
    with file.open("rb") as opened:
        assert limit in refused(
            api.post("/guardrail/eval/corpora", data={"name": "big"}, files={"file": opened})
        )
    assert ok(api.get("/guardrail/eval/corpora"))["count"] == 0
    file.unlink()


@pytest.mark.parametrize(
    ("head", "row", "tail"),
    [
        ("", '{"id": %d, "text": "a", "expected_action": ""}\n', ""),
        ("[", '{"id": %d, "text": "a", "expected_action": ""},', "]"),
        ("id,text,expected_action\n", '%d,"a\nb",pass\n', ""),
    ],
    ids=["jsonl", "array", "csv"],
)
def test_rows_are_counted_ahead_and_a_corpus_at_the_limit_is_read(monkeypatch, head, row, tail):
    monkeypatch.setattr("forge_engine.harness.corpus.formats.source.MAX_ITEMS", 20_000)
    monkeypatch.setattr("forge_engine.harness.corpus.reading._COUNT_AFTER", 10)

    def corpus(rows):
        return Corpus(io.BytesIO((head + "".join(row % n for n in range(rows)) + tail).encode()), "corpus")

    assert len(list(corpus(20_000).items())) == 20_000
    past = corpus(20_001)
    with pytest.raises(InputError, match="2,000,000"):
        list(past.items())
    assert past.summary.total < 10_000


def test_one_text_past_the_limit_is_refused(api):
    assert "1,000,000" in refused_by_command("check", "--policy", "pii_shield", stdin=LONG.encode())
    assert "1,000,000" in refused(api.post("/guardrail/test", json={"guardrail_id": 1, "text": LONG}))
    assert ok(api.post("/guardrail/test", json={"guardrail_id": 1, "text": LONG[1:]}))["action"] == "pass"


@pytest.mark.parametrize("size", [32 * 2**20 + 1, 40 * 2**20])
def test_an_inline_corpus_past_the_limit_is_refused(api, size):
    body = b'{"corpus_data": "%s"}' % base64.b64encode(b"\n" * size)
    assert "32 MiB" in refused(api.post("/guardrail/1/eval", content=body))


def test_a_file_past_the_limit_is_refused_unread(api, tmp_path):
    with (tmp_path / "corpus.jsonl").open("wb") as file:
        file.truncate(2**30 + 1)
    assert "1 GiB" in refused_by_command("eval", "--policy", "pii_shield", "--corpus", file.name)
    with closing(HTTPConnection(api.base_url.host, api.base_url.port, timeout=60)) as caller:
        caller.request(
            "POST", "/api/guardrail/eval/corpora", headers={**api.headers, "Content-Length": 2**31}
        )
        response = caller.getresponse()
        assert response.status == 413 and b"1 GiB" in response.read()
