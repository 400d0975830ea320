"""The fields and hooks that every rule type has."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal, get_args

from msgspec import Meta, Struct

from forge_engine.conversation import ROLES, Role
from forge_engine.decision import RuleAction
from forge_engine.detectors.kinds import Detector
from forge_engine.errors import Problem
from forge_engine.runtime import Backend, Runtime
from forge_engine.stages import Direction

Name = Annotated[str, Meta(min_length=1, max_length=100)]
MaskScope = Literal["match", "message"]
Threshold = Annotated[float, Meta(ge=0, le=1)]


def gettext_noop(message: str) -> str:
    """Marks a field's description for translation; the editor translates it when it shows it."""
    return message


class Rule(Struct, kw_only=True, tag_field="type"):
    """A subclass names its `type` with `tag=`. Its fields are its schema, its form and its reference entry.

    A string field with `Meta(extra={"multiline": True})` is edited in a text area.
    """

    summary: ClassVar[str]
    allowed_actions: ClassVar[Sequence[RuleAction]] = tuple(sorted(get_args(RuleAction)))
    default_roles: ClassVar[Sequence[Role]] = ROLES
    default_mask_scope: ClassVar[MaskScope] = "match"
    #: Masking cuts the text short, whatever that does to its notation.
    truncates: ClassVar[bool] = False

    action: Annotated[RuleAction, Meta(description=gettext_noop("What happens when the rule fires."))]
    code: Annotated[
        Name | None, Meta(description=gettext_noop("The rule's name in reports, unique in the policy."))
    ] = None
    stage: Annotated[
        Name,
        Meta(description=gettext_noop("The stage that the rule runs on. By default, all stages.")),
    ] = "both"
    roles: Annotated[
        Annotated[list[Role], Meta(min_length=1)] | None,
        Meta(description=gettext_noop("The messages that the rule reads, if not the usual ones.")),
    ] = None
    turns: Annotated[
        Literal["all", "new"],
        Meta(description=gettext_noop("Read the whole conversation, or only what is new in it.")),
    ] = "all"
    allow: Annotated[list[str], Meta(description=gettext_noop("Values that are never a match."))] = []
    mask_tag: Annotated[
        Annotated[str, Meta(max_length=200)] | None,
        Meta(description=gettext_noop("What replaces a masked value.")),
    ] = None
    mask_scope: Annotated[
        MaskScope | None,
        Meta(description=gettext_noop("Mask the match alone, or the whole message that holds it.")),
    ] = None
    message: Annotated[
        Annotated[str, Meta(max_length=1000)] | None,
        Meta(description=gettext_noop("A sentence returned with each violation.")),
    ] = None
    on_error: Annotated[
        Literal["block", "pass"],
        Meta(description=gettext_noop("What live traffic gets when the rule cannot answer.")),
    ] = "block"

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def uses_model(self) -> bool:
        """Whether the rule asks a model or a service, and so is slow."""
        return False

    def problems(self) -> Iterator[Problem]:
        """Faults that the field types cannot express, each under its field's name."""
        return iter(())

    def backends(self, runtime: Runtime) -> list[Backend]:
        """Resolves the rule's models and services without loading them, or raises InputError."""
        return []

    def detectors(self, runtime: Runtime) -> Sequence[Detector]:
        raise NotImplementedError

    def tag(self, entity: str | None) -> str:
        """What replaces a masked value, unless `mask_tag` says otherwise."""
        return f"[{entity.upper()}]" if entity else "[REDACTED]"

    def numbers_tags(self) -> bool:
        """Whether each distinct value gets a number in its tag, as in `[EMAIL_1]`."""
        return False

    def actions(self) -> set[RuleAction]:
        """Every action that the rule can take."""
        return {self.action, *getattr(self, "entity_actions", {}).values()}

    def masks_whole_text(self) -> bool:
        return (self.mask_scope or self.default_mask_scope) == "message"

    def reversible_entities(self) -> Sequence[str]:
        """The entities whose values go into the caller's vault."""
        return ()

    def restores_to(self, tool: str) -> bool:
        """Whether the vault's values go back into the arguments of this tool."""
        return False

    def lookahead(self) -> int | None:
        """How many later characters, spaces aside, can change a match. None: all the rest of the text."""
        return None

    def locate(self, folder: Path) -> None:
        """Resolves the files that the rule names against the folder of its policy's file."""

    def reads(self, stage: str, direction: Direction, role: str) -> bool:
        if self.stage not in ("both", stage):
            return False
        if self.roles:
            return role in self.roles
        return role in self.default_roles and (direction == "to_model" or role == "assistant")


class ScoredRule(Rule, kw_only=True):
    """Fires on matches that score at least `threshold`. A subclass redeclares it with its own default."""

    threshold: Threshold = 0.5
