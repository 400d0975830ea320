import json
import re
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_engine.limits import MAX_LISTED_VIOLATIONS
from forge_engine.sample import Sample
from tests.engine.helpers import decide, engine_of, message, tool_call

STRINGS = st.text('ab"\\\n é🎉', max_size=6)
VALUES = st.recursive(
    STRINGS | st.integers(-999, 999) | st.none() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(STRINGS, inner, max_size=3),
    max_leaves=6,
)
PATTERNS = st.sampled_from(["a", r"\d", r"\\", "u00", "d83c", '"', ".{3}", '", .', "ru", "(?s).+", r"b.*\]"])


@given(VALUES, PATTERNS, st.sampled_from(["[X]", "", '"\\']), st.booleans())
def test_json_stays_json_whatever_is_masked_and_with_whatever_tag(value, pattern, tag, nested):
    text = json.dumps([json.dumps([value]) if nested else value])
    rule = {"type": "regex", "pattern": pattern, "mask_tag": tag}
    json.loads(decide(text, rule).sanitized).__repr__().encode()
    arguments = engine_of(rule).decide(Sample(messages=[tool_call(text)])).texts()[0]
    assert isinstance(json.loads(arguments), list | dict)


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ('{"card": 4111111111111111, "ok": true}', '{"card": "[CREDIT_CARD]", "ok": true}'),
        (r'{"a":"{\"card\":4111111111111111}"}', r'{"a":"{\"card\":\"[CREDIT_CARD]\"}"}'),
        (r'["\uac00\njane\u0040acme.com\ud83c\udf89"]', r'["\uac00\n[EMAIL]\ud83c\udf89"]'),
        ("4111111111111111", "[CREDIT_CARD]"),
        ("[card 4111111111111111]", "[card [CREDIT_CARD]]"),
    ],
)
def test_a_mask_changes_the_value_and_not_how_the_rest_is_written(text, masked):
    assert decide(text, {"type": "pii"}).sanitized == masked


def test_truncating_cuts_json_too_but_leaves_a_call_its_arguments():
    engine, text = engine_of({"type": "max_chars", "max_chars": 9}), '{"a": "0123456789"}'
    assert engine.decide(Sample(messages=[message("tool", text), tool_call(text)])).texts() == [
        text[:9],
        '{"a": "01"}',
    ]


def test_a_match_inside_another_keeps_its_stronger_action():
    rule = {"type": "pii", "entity_actions": {"credit_card": "block"}}
    assert decide("4111111111111111@acme.com", rule).blocked
    assert len(decide("4111111111111111@acme.com", {"type": "pii"}).violations) == 1


@pytest.mark.parametrize(
    "texts", [["a1 22" * 5000 + " end"], ["a1 22"] * 1500 + [" end"]], ids=["text", "turns"]
)
def test_everything_is_masked_and_counted_though_not_all_is_listed(texts):
    engine = engine_of(
        {"type": "regex", "pattern": r"\d", "mask_tag": "#"},
        {"type": "regex", "pattern": r"a\d", "mask_tag": "@"},
        {"type": "keyword", "keywords": ["end"], "action": "flag", "code": "LAST"},
    )
    sample = (
        Sample(messages=[message("user", text) for text in texts]) if texts[1:] else Sample(text=texts[0])
    )
    decision = engine.decide(sample)
    assert decision.texts() == [text.replace("a1 22", "@ ##") for text in texts]
    assert decision.violation_count == 4 * "".join(texts).count("a1") + 1
    assert (len(decision.violations), decision.violations[-1].code) == (MAX_LISTED_VIOLATIONS + 1, "LAST")


_MEASURE = """
import json, sys
from forge_engine import Guard
rules, text = json.load(sys.stdin)
guard = Guard.load({"rules": [{"action": "mask", "mask_tag": "#", **rule} for rule in rules]})
decision = guard.check(text)
assert set(decision.sanitized) == {"#"} and len(decision.violations) < 2000
print(open("/proc/self/status").read())
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Reads the peak memory from /proc.")
@pytest.mark.parametrize(
    ("rules", "text"),
    [
        ([{"type": "regex", "pattern": r"\d"}], "1" * 1_000_000),
        ([{"type": "regex", "pattern": f"a|b{n}"} for n in range(500)], "a" * 100_000),
        (
            [{"type": "keyword", "match": "substring", "keywords": ["a" * n for n in range(1, 21)]}],
            "a" * 1_000_000,
        ),
    ],
    ids=["a million digits", "500 patterns", "nested keywords"],
)
def test_a_text_that_matches_everywhere_takes_bounded_memory(rules, text):
    status = subprocess.check_output(
        [sys.executable, "-c", _MEASURE], input=json.dumps([rules, text]), text=True
    )
    assert int(re.findall(r"VmHWM:\s+(\d+)", status)[-1]) / 1024 < 400


def test_past_the_counted_violations_a_pattern_that_matches_takes_its_whole_text(monkeypatch):
    monkeypatch.setattr("forge_engine.matching.findings.MAX_COUNTED_VIOLATIONS", 5000)
    engine = engine_of(
        {"type": "regex", "pattern": "a", "action": "flag", "code": "EVERYWHERE"},
        {"type": "regex", "pattern": r"\d", "mask_tag": "#", "allow": ["0"]},
        {"type": "regex", "pattern": "absent", "action": "block"},
    )
    texts = ["a" * 30_000, "a 0", "a 0 1"]
    flooded, calm = engine.decide_many(
        [Sample(messages=[message("user", text) for text in texts]), Sample(text="a 0 1")]
    )
    assert (flooded.action, flooded.texts()) == ("mask", [*texts[:2], "#"])
    assert 5000 < flooded.violation_count < 30_000
    assert calm.sanitized == "a 0 #"


@pytest.mark.parametrize("words", [1, 60, 300])
def test_a_mask_amid_escaped_korean_covers_only_its_value(words):
    said = "안녕 é, 12" * words
    text = json.dumps({"before": ['a"b', 1.5], "note": f"{said} 비밀1 값 {said}"})
    rule = {"type": "regex", "action": "mask", "pattern": "밀1 값", "mask_tag": "#"}
    decision = decide(text, rule)
    assert decision.sanitized == text.replace(json.dumps("밀1 값")[1:-1], "#")
