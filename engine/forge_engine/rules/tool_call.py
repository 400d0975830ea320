"""The `tool_call` rule: which tools a model may call, and with what."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, NoReturn

from msgspec import Meta

from forge_engine.conversation import Part
from forge_engine.detectors.kinds import Case, Detector, Finding, Inspector, Match
from forge_engine.errors import Problem, _, shown
from forge_engine.runtime import Runtime

from .base import Rule, gettext_noop

ToolName = Annotated[str, Meta(min_length=1, max_length=200)]
_Check = Callable[[Any], bool]
_WORD_BREAK = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|[- ]")
_NAMESPACE = re.compile(r"__|[./:]")
_DIALECT = "https://json-schema.org/draft/2020-12/schema"
#: A schema meets this if each of its keywords, at every depth, is the standard's or one of OpenAPI's notes.
_KNOWN_KEYWORDS = {
    "$schema": _DIALECT,
    "$id": "urn:forge:known-keywords",
    "$dynamicAnchor": "meta",
    "$ref": _DIALECT,
    "patternProperties": {"^(x-|(nullable|example|discriminator)$)": True},
    "unevaluatedProperties": False,
}


def _named(tool: str | None, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(tool or "", pattern) for pattern in patterns)


def _readings(tool: str) -> set[str]:
    """Frameworks change the style of a tool's name and put its server's in front: `mcp__crm__deleteUser`."""
    names = (tool.strip(), _NAMESPACE.split(tool.strip())[-1])
    return {one.lower() for name in names for one in (name, _WORD_BREAK.sub("_", name))}


def _check_of(schema: dict[str, Any]) -> _Check:
    """It fetches nothing, and matches patterns in linear time."""
    import jsonschema_rs

    linear = jsonschema_rs.RegexOptions()
    return jsonschema_rs.validator_for(
        schema, offline=True, validate_formats=True, pattern_options=linear
    ).is_valid


def _schema_fault(schema: dict[str, Any]) -> str | None:
    """The standard ignores a keyword that it does not know, so a misspelt one would check nothing."""
    import jsonschema_rs

    try:
        _check_of(schema)
    except Exception as error:  # The library's faults of references and of schemas share no base.
        return _("This is no usable JSON Schema: %(why)s") % {"why": str(error).partition("\n")[0][:200]}
    errors = jsonschema_rs.iter_errors(_KNOWN_KEYWORDS, schema) if "$schema" not in schema else ()
    if deepest := max(errors, key=lambda error: len(error.instance_path), default=None):
        message = _(
            '%(word)s is no JSON Schema keyword, so it checks nothing. Arguments go under "properties".'
        )
        return message % {"word": shown(deepest.kind.as_dict()["unexpected"][0])}
    return None


def _refuse(_value: object) -> NoReturn:
    raise ValueError


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Of a repeated key, the tool's parser might take the value that the schema did not see."""
    values = dict(pairs)
    return values if len(values) == len(pairs) else _refuse(pairs)


def _argument_fault(call: Part, checks: list[_Check]) -> str | None:
    # A custom tool of OpenAI's takes plain text as its `input`.
    is_text = not call.structured and (call.path or "").endswith("/input")
    try:
        arguments = (
            call.content
            if is_text
            else json.loads(call.content or "{}", object_pairs_hook=_unambiguous, parse_constant=_refuse)
        )
        return None if all(check(arguments) for check in checks) else "schema"
    except (ValueError, RecursionError):
        return "not_json"


class ToolCallRule(Rule, kw_only=True, tag="tool_call"):
    summary = gettext_noop("A call of a tool that is not allowed, or with arguments that do not fit.")
    allowed_actions = ("block", "flag")
    default_roles = ("assistant",)

    tools: Annotated[
        list[ToolName] | None,
        Meta(description=gettext_noop("The only tools that may be called. A * stands for any letters.")),
    ] = None
    denied_tools: Annotated[
        list[ToolName], Meta(description=gettext_noop("Tools that may not be called."))
    ] = []
    schemas: Annotated[
        dict[ToolName, dict[str, Any]],
        Meta(
            description=gettext_noop(
                "For each tool, a JSON Schema that its arguments must meet. For example: "
                '{"refund": {"required": ["amount"], '
                '"properties": {"amount": {"type": "number", "maximum": 200}}}}'
            )
        ),
    ] = {}
    after_tools: Annotated[
        list[ToolName],
        Meta(
            description=gettext_noop("Apply only once the conversation holds a result of one of these tools.")
        ),
    ] = []

    def problems(self) -> Iterator[Problem]:
        if self.action not in self.allowed_actions:
            yield Problem("action", _("A masked call would still be made. Choose block or flag."))
        if self.roles and "assistant" not in self.roles:
            yield Problem("roles", _("Only the assistant calls tools."))
        for field in ("tools", "denied_tools", "after_tools", "schemas"):
            if joined := next((name for name in getattr(self, field) or () if "," in name), None):
                message = _("%(name)s would match no tool. Give each name by itself, without commas.")
                yield Problem(field, message % {"name": shown(joined)})
        for tool, schema in self.schemas.items():
            if fault := _schema_fault(schema):
                yield Problem(f"schemas.{tool}", fault)

    def lookahead(self) -> int:
        return 0

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        checks = {tools: _check_of(schema) for tools, schema in self.schemas.items()}
        return [Inspector(lambda cases: [Finding(list(self._matches(case, checks))) for case in cases])]

    def _first_guarded(self, parts: Sequence[Part]) -> int:
        """A result whose call is not in the conversation may be any tool's."""
        if not self.after_tools:
            return 0
        results = ((at, part.tool) for at, part in enumerate(parts) if part.kind == "result")
        return next((at for at, tool in results if not tool or _named(tool, self.after_tools)), len(parts))

    def _matches(self, case: Case, checks: dict[str, _Check]) -> Iterator[Match]:
        first = self._first_guarded(case.parts)
        for turn in case.turns:
            if turn.kind == "call" and turn.index >= first:
                call = case.parts[turn.index]
                own = [check for tools, check in checks.items() if _named(call.tool, [tools])]
                if fault := self._name_fault(call.tool) or _argument_fault(call, own):
                    yield Match(0, len(call.content), message_index=turn.index, detail=fault)

    def _name_fault(self, tool: str | None) -> str | None:
        if any(_named(name, map(str.lower, self.denied_tools)) for name in _readings(tool or "")):
            return "denied"
        return None if self.tools is None or _named(tool, self.tools) else "not_allowed"
