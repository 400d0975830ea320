"""What the guardrail lets LiteLLM log. LiteLLM is too large for the suite, so it has stand-ins here."""

import runpy
import sys
from types import SimpleNamespace

import pytest


class HTTPException(Exception):
    pass


class Call:
    """LiteLLM's record of one call."""

    def __init__(self):
        self.call_type, self.standard_callback_dynamic_params, self.model_call_details = "completion", {}, {}

    @property
    def logs_text(self):
        """By each of the two places where LiteLLM looks."""
        details = self.model_call_details.get("standard_callback_dynamic_params", {})
        places = self.standard_callback_dynamic_params, details
        return [not place.get("turn_off_message_logging") for place in places]


@pytest.fixture
def send(monkeypatch, tmp_path, wait_for):
    """Takes a text through the hook before the call, and gives what the model would get."""
    for name, contents in {
        "fastapi": {"HTTPException": HTTPException},
        "litellm.integrations.custom_guardrail": {"CustomGuardrail": object},
        "litellm.types.utils": {"Message": None, "ModelResponseStream": None},
    }.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**contents))
    (policy := tmp_path / "policy.yaml").write_text(
        "rules:\n- {type: pii, action: mask, reversible: true}\n- {type: regex, action: block, pattern: owl}"
    )
    guardrail = runpy.run_module("forge_engine.adapters.litellm")["ForgeGuardrail"](policy=str(policy))

    def send(call, text):
        request = {"litellm_logging_obj": call, "messages": [{"role": "user", "content": text}]}
        sent = wait_for(guardrail.async_pre_call_hook(None, None, request, call.call_type))
        return sent["messages"][0]["content"]

    return send


def test_a_call_with_nothing_to_hide_is_logged_as_usual(send):
    assert send(call := Call(), "hello") == "hello"
    assert call.logs_text == [True, True]


def test_a_call_whose_reply_will_hold_the_real_values_is_logged_without_text(send):
    assert send(call := Call(), "I am jane@acme.com") == "I am [EMAIL_1]"
    assert call.logs_text == [False, False]


def test_a_refused_request_is_logged_without_text(send):
    with pytest.raises(HTTPException, match="400"):
        send(call := Call(), "an owl")
    assert call.logs_text == [False, False]
