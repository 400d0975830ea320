"""The editor's page between two requests: the edit, what it started from, and what to say about it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from django.http import QueryDict
from django.shortcuts import get_object_or_404

from forge.web.http import Request
from forge_engine.documents import load_document
from forge_engine.errors import InputError
from guardrails.models import Policy, Proposal
from guardrails.policies import services as policies
from guardrails.proposals import services as proposals

from .draft import Editor
from .offers import offered


def _number(values: QueryDict, name: str) -> int | None:
    text = values.get(name, "")
    return int(text) if text.isdecimal() and len(text) < 10 else None


@dataclass
class EditorPage:
    policy: Policy
    editor: Editor
    #: The revision of the saved draft that the edit started from.
    revision: int
    #: Set when the edit did not start from the draft. It then counts as an edit of this version.
    base_version: int | None = None
    #: The user's own open proposal, which proposing again revises.
    proposal: Proposal | None = None
    note: str = ""
    status: int = 200
    #: What the last command has to say, by name, for the template.
    outcome: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def opened(cls, request: Request, policy: Policy) -> "EditorPage":
        """The draft, or `?version=`, `?saved=` (an earlier draft) or `?proposal=`. `?add=` offers a rule."""
        query = request.GET
        page = cls(policy, Editor(), policy.draft_revision, policy.latest)
        if "proposal" in query:
            rules = page._open_proposal(request)
        elif "saved" in query:
            saved = get_object_or_404(policy.saved_drafts, revision=_number(query, "saved"))
            rules, page.outcome = saved.rules, {"opened_draft": saved}
        elif (version := query.get("version", "draft")) != "draft":
            rules, page.outcome = policies.rules_at(policy, version), {"opened_version": int(version)}
        else:
            rules, page.base_version = list(policy.draft), None
        offer = offered(rules, load_document(query.get("add", ""))) if "add" in query else None
        page.editor = Editor.of(offer.rules if offer else rules, query.get("view", ""))
        if offer:
            page.editor.opened.update(offer.places)
            page.outcome["offer"] = offer
        return page

    @classmethod
    def posted(cls, request: Request, policy: Policy) -> "EditorPage":
        post = request.POST
        revision = _number(post, "revision")
        own = policy.proposals.filter(author=request.user, state=Proposal.State.OPEN)
        return cls(
            policy,
            Editor.posted(post),
            -1 if revision is None else revision,
            _number(post, "base_version"),
            own.filter(pk=_number(post, "proposal") or 0).first(),
            post.get("note", ""),
        )

    def _open_proposal(self, request: Request) -> list[Any]:
        proposal = get_object_or_404(self.policy.proposals, pk=_number(request.GET, "proposal"))
        self.outcome = {"opened_proposal": proposal}
        if proposal.is_open and proposal.author_id == request.user.pk:
            self.proposal, self.note = proposal, proposal.note
        if "earlier" in request.GET:
            revisions = proposal.events.filter(earlier_rules__isnull=False)
            return list(get_object_or_404(revisions, pk=_number(request.GET, "earlier")).earlier_rules or [])
        merged = proposals.merged(proposal)
        self.outcome["overridden"] = [clash.theirs for clash in merged.clashes]
        return merged.rules

    def base(self) -> list[Any]:
        """The rules that the edit is a change of."""
        if self.base_version is None:
            return policies.draft_at(self.policy, self.revision)
        return policies.rules_at(self.policy, str(self.base_version)) if self.base_version else []

    def follow_draft(self) -> None:
        """After a write, the editor shows the saved draft, and further edits start from that."""
        self.editor.replace(self.policy.draft)
        self.revision, self.base_version, self.proposal = self.policy.draft_revision, None, None

    @property
    def unsaved(self) -> bool:
        with suppress(InputError):
            return self.editor.rules() not in (self.policy.draft, self.proposal and self.proposal.rules)
        return True
