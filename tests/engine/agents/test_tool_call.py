import json

import pytest

from forge_engine.engine import Engine
from forge_engine.errors import PolicyError
from forge_engine.policy import parse_policy
from forge_engine.sample import Sample

REFUND = {"refund*": {"properties": {"amount": {"type": "number", "maximum": 100}}, "required": ["amount"]}}


def chat(name, arguments):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


def responses(name, arguments):
    return {"type": "function_call", "call_id": name, "name": name, "arguments": json.dumps(arguments)}


def anthropic(name, arguments):
    return {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": name, "name": name, "input": arguments}],
    }


def faults(messages, stage="output", **rule):
    engine = Engine([parse_policy({"rules": [{"type": "tool_call", "action": "block", **rule}]})])
    return [violation.detail for violation in engine.decide(Sample(messages=messages), stage).violations]


@pytest.mark.parametrize("stage", ["input", "output"])
@pytest.mark.parametrize("shape", [chat, responses, anthropic])
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("get_order", {}, []),
        ("refund_order", {"amount": 100}, []),
        ("refund_order", {"amount": 99999999}, ["schema"]),
        ("refund_order", {"amount": "5"}, ["schema"]),
        ("refund_order", {}, ["schema"]),
        ("close_account", {}, ["not_allowed"]),
        ("get_Secrets", {}, ["denied"]),
    ],
)
def test_names_and_arguments_are_checked_in_every_shape(shape, stage, name, arguments, expected):
    rule = {"tools": ["get_*", "refund_order"], "denied_tools": ["*secret*"], "schemas": REFUND}
    assert faults([shape(name, arguments)], stage, **rule) == expected


@pytest.mark.parametrize("arguments", ['{"amount": 5', '{"amount": 999, "amount": 5}', '{"amount": NaN}'])
def test_arguments_must_be_json_with_one_reading(arguments):
    assert faults([responses("refund", {}) | {"arguments": arguments}], schemas=REFUND) == ["not_json"]


@pytest.mark.parametrize("name", ["deleteUser", "Delete-User", "mcp__crm__delete_user", "crm.delete_user"])
def test_a_denied_name_is_found_in_another_style_or_under_a_server_but_an_allowed_one_is_exact(name):
    assert faults([chat(name, {})], denied_tools=["delete_*"]) == ["denied"]
    assert faults([chat(name, {})], tools=["delete_user"]) == ["not_allowed"]
    assert faults([chat("list_deleted_users", {})], denied_tools=["delete_*"]) == []


def test_a_call_without_arguments_is_still_a_call():
    for call in ({"name": "wipe", "arguments": ""}, {"name": "wipe"}):
        message = {"role": "assistant", "tool_calls": [{"id": "1", "type": "function", "function": call}]}
        assert (faults([message], tools=[]), faults([message], tools=["wipe"])) == (["not_allowed"], [])


def test_after_tools_guards_only_the_calls_that_follow_such_a_result():
    def result(name):
        return {"role": "tool", "tool_call_id": name, "content": "Text."}

    rule, send = {"denied_tools": ["send"], "after_tools": ["fetch_*"]}, chat("send", {})
    assert faults([chat("lookup", {}), result("lookup"), send], **rule) == []
    assert faults([send, result("send"), chat("fetch_page", {}), result("fetch_page")], "input", **rule) == []
    assert faults([chat("fetch_page", {}), result("fetch_page"), send], **rule) == ["denied"]
    assert faults([result("unknown"), send], **rule) == ["denied"]


@pytest.mark.parametrize(
    "schema", [{"type": "numbr"}, {"$ref": "file:///missing.json"}, {"pattern": "(?=a)"}]
)
def test_a_schema_that_cannot_be_used_is_refused_with_its_path(schema):
    with pytest.raises(PolicyError, match=r"rules\[0\]\.schemas\.pay"):
        faults([], schemas={"pay": schema})


@pytest.mark.parametrize(
    ("schema", "word"),
    [
        ({"qty": {"maximum": 30}}, "qty"),
        ({"type": "object", "properties": {"qty": {"type": "number", "maximun": 30}}}, "maximun"),
        ({"description": "Pays", "parameters": {"type": "object"}}, "parameters"),
    ],
)
def test_a_keyword_that_would_check_nothing_is_refused_by_name(schema, word):
    with pytest.raises(PolicyError, match=f"{word}. is no JSON Schema keyword"):
        faults([], schemas={"pay": schema})


@pytest.mark.parametrize(
    "notes",
    [
        {"x-owner": "billing", "nullable": False},
        {"$schema": "http://json-schema.org/draft-07/schema#", "own": 1},
    ],
)
def test_a_generated_schema_may_carry_notes(notes):
    assert faults([chat("pay", {})], schemas={"pay": {"required": ["to"], **notes}}) == ["schema"]


@pytest.mark.parametrize("field", ["tools", "denied_tools", "after_tools"])
def test_names_typed_with_commas_are_refused(field):
    with pytest.raises(PolicyError, match=rf"rules\[0\]\.{field}.*without commas"):
        faults([], **{field: ["delete_patient, refill"]})


def test_a_schema_cannot_read_a_file(tmp_path):
    (tmp_path / "schema.json").write_text("{}")
    with pytest.raises(PolicyError):
        faults([], schemas={"pay": {"$ref": (tmp_path / "schema.json").as_uri()}})
