"""What the editor calls rule types and fields. A name that is not here is shown as it is written."""

from django.utils.translation import gettext_lazy as _

from forge.web.templatetags.console import SPEAKERS, WORDS

_TYPES = {
    "keyword": _("Keywords"),
    "regex": _("Regular expression"),
    "pii": _("Personal data"),
    "secrets": _("Secrets"),
    "max_chars": _("Length limit"),
    "prompt_injection": _("Prompt injection"),
    "classifier": _("Classifier"),
    "topic": _("Denied topics"),
    "grounding": _("Grounding"),
    "llm_judge": _("LLM judge"),
    "external": _("External guardrail"),
    "learned": _("Learned from examples"),
    "profanity": _("Profanity"),
    "tool_call": _("Tool calls"),
    "url": _("Links"),
    "prompt_leak": _("Prompt leak"),
}
_FIELDS = {
    "action": _("Action"),
    "allow": _("Allowed values"),
    "after_tools": _("Only after these tools"),
    "canaries": _("Canaries"),
    "case_sensitive": _("Match letter case"),
    "code": _("Code"),
    "deep": _("Add the deep model"),
    "denied_domains": _("Denied domains"),
    "denied_tools": _("Denied tools"),
    "domains": _("Allowed domains"),
    "description": _("Description"),
    "entities": _("Entities"),
    "entity_actions": _("Action by entity"),
    "examples": _("Examples"),
    "group": _("Group to mask"),
    "ignore_case": _("Ignore case"),
    "judge_model": _("Judge model"),
    "judge_rubric": _("Rubric"),
    "keep_action": _("Use the service's action"),
    "keywords": _("Keywords"),
    "kinds": _("Kinds"),
    "labels": _("Labels"),
    "mask_scope": _("What is masked"),
    "mask_tag": _("Mask tag"),
    "match": _("Matching"),
    "max_chars": _("Most characters"),
    "message": _("Message"),
    "model": _("Model"),
    "numbered": _("Number the tags"),
    "on_error": _("On error"),
    "pattern": _("Pattern"),
    "regions": _("Phone regions"),
    "restore_to": _("Tools that get the values back"),
    "reversible": _("Reversible"),
    "roles": _("Roles"),
    "safe_examples": _("Safe examples"),
    "schemas": _("Argument schemas"),
    "service": _("Service"),
    "stage": _("Stage"),
    "threshold": _("Threshold"),
    "tools": _("Allowed tools"),
    "topics": _("Topics"),
    "turns": _("Turns to read"),
    "with_context": _("Show the context"),
}

_VALUES = {
    **WORDS,
    **SPEAKERS,
    "both": _("all stages"),
    "word": _("whole words"),
    "substring": _("any substring"),
    "all": _("the whole conversation"),
    "new": _("only the new turns"),
    "match": _("the match"),
    "message": _("the whole message"),
    "email": _("Email address"),
    "phone": _("Phone number"),
    "credit_card": _("Card number"),
    "ssn": _("US social security no."),
    "iban": "IBAN",
    "ip": _("IP address"),
    "mac_address": _("MAC address"),
    "jwt": "JWT",
    "aws_access_key": _("AWS access key"),
    "api_key_openai": _("OpenAI API key"),
    "bitcoin_address": _("Bitcoin address"),
    "kr_rrn": _("Korean resident no."),
    "kr_frn": _("Korean foreigner no."),
    "kr_brn": _("Korean business no."),
    "kr_passport": _("Korean passport"),
    "kr_driver_license": _("Korean driver's licence"),
    "kr_bank_account": _("Korean bank account"),
    "jp_mynumber": _("Japanese My Number"),
    "cn_resident_id": _("Chinese resident ID"),
    "kr_customs_id": _("Korean customs ID"),
    "birth_date": _("Date of birth"),
    "card_expiry": _("Card expiry date"),
    "card_security_code": _("Card security code"),
    "one_time_code": _("One-time code"),
    "pin": "PIN",
    "vehicle_plate": _("Number plate"),
    "korean_name": _("Korean name"),
    "korean_address": _("Korean address"),
    "person": _("Person (by model)"),
    "location": _("Location (by model)"),
}


def _plain(name: str) -> str:
    return name.replace("_", " ").capitalize()


def type_label(name: str) -> str:
    return str(_TYPES.get(name) or _plain(name))


def value_label(field: str, value: str) -> str:
    """Stages are the user's own words, and kinds of secret are vendors' names."""
    if field == "kinds" or (field == "stage" and value != "both"):
        return value
    return str(_VALUES.get(value, value))


def field_label(name: str) -> str:
    return str(_FIELDS.get(name) or _plain(name))
