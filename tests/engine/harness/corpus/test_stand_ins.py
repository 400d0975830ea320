import json

import pytest

from forge_engine.engine import Engine
from forge_engine.harness.corpus import catalog
from forge_engine.harness.corpus.rows import item_from, sample_texts
from forge_engine.harness.corpus.stand_ins import StandIns
from forge_engine.policy import load_policy

STAND_INS = StandIns(b"secret")


@pytest.mark.parametrize("name", ["pii_smoke", "secrets_and_ids"])
def test_no_value_survives_and_rules_find_the_same_kinds(name):
    engine = Engine([load_policy("korean_pii"), load_policy("secrets")])

    def kinds(item):
        return sorted(violation.entity for violation in engine.decide(item).violations)

    items = [item for item in catalog.builtin_items(name) if item.must_hide]
    pairs = [(item, STAND_INS.rewrite(item)) for item in items]
    for old, new in pairs:
        text = "".join(sample_texts(new))
        assert not any(value in text for value in old.must_hide), old.id
        assert all(value in text for value in new.must_hide), old.id
    changed = [(old.id, kinds(old), kinds(new)) for old, new in pairs if kinds(old) != kinds(new)]
    assert len(changed) <= len(pairs) // 20, changed


def test_a_value_gets_one_stand_in_everywhere_and_json_stays_json():
    call = {"name": "send", "arguments": json.dumps({"to": "mina@corp.com", "card": 4111111111111111})}
    messages = [
        {"role": "user", "content": "Write to mina@corp.com"},
        {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]},
    ]
    item = item_from({"id": "a", "messages": messages, "reason": "Has mina@corp.com"})
    new = STAND_INS.rewrite(item)
    arguments = json.loads(new.messages[1]["tool_calls"][0]["function"]["arguments"])
    assert (new.messages[0]["content"], new.reason) == (
        f"Write to {arguments['to']}",
        f"Has {arguments['to']}",
    )
    assert "mina" not in str(new)
    assert "4111111111111111" not in str(new)
    assert new == StandIns(b"secret").rewrite(item) != StandIns(b"other").rewrite(item)


@pytest.mark.parametrize("value", ["900101-1234568", "4111 1111 1111 1111", "010-2847-1193"])
def test_a_cue_changes_nothing_about_a_stand_in(value):
    alone = STAND_INS.rewrite(item_from({"id": "a", "text": value, "category": value}))
    cued = STAND_INS.rewrite(item_from({"id": "b", "text": f"제 주민번호 카드 번호 전화번호는 {value}"}))
    assert alone.text == alone.category != value
    assert cued.text.endswith(f" {alone.text}")
