"""What the editor calls rule types and fields. A name that is not here is shown as it is written."""

from django.utils.translation import gettext_lazy as _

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
}
_FIELDS = {
    "action": _("Action"),
    "allow": _("Allowed values"),
    "code": _("Code"),
    "description": _("Description"),
    "entities": _("Entities"),
    "entity_actions": _("Action by entity"),
    "examples": _("Examples"),
    "ignore_case": _("Ignore case"),
    "judge_model": _("Judge model"),
    "judge_rubric": _("Rubric"),
    "keep_action": _("Use the service's action"),
    "keywords": _("Keywords"),
    "kinds": _("Kinds"),
    "labels": _("Labels"),
    "mask_tag": _("Mask tag"),
    "match": _("Matching"),
    "max_chars": _("Most characters"),
    "message": _("Message"),
    "model": _("Model"),
    "numbered": _("Number the tags"),
    "on_error": _("On error"),
    "pattern": _("Pattern"),
    "regions": _("Phone regions"),
    "roles": _("Roles"),
    "safe_examples": _("Safe examples"),
    "service": _("Service"),
    "stage": _("Stage"),
    "threshold": _("Threshold"),
    "topics": _("Topics"),
    "with_context": _("Show the context"),
}


def _plain(name: str) -> str:
    return name.replace("_", " ").capitalize()


def type_label(name: str) -> str:
    return str(_TYPES.get(name) or _plain(name))


def field_label(name: str) -> str:
    return str(_FIELDS.get(name) or _plain(name))
