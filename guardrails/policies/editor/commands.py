"""What the editor's buttons do."""

from django.db import transaction
from django.utils.translation import gettext as _

from forge.projects.access import require
from forge.projects.models import Role
from forge.web.http import Request
from forge_engine.errors import InputError, Problem
from guardrails.locks import lock
from guardrails.policies import readiness
from guardrails.policies import services as policies
from guardrails.policies.diff import diff_rules
from guardrails.policies.forms import NoteForm
from guardrails.policies.merging import ClashError, choices_in, merge
from guardrails.proposals import services as proposals

from .page import EditorPage


def _save(request: Request, page: EditorPage) -> None:
    rules, policy = page.editor.valid_rules(), page.policy
    choices = choices_in(request.POST)
    policies.save_edit(actor=request.user, policy=policy, base=page.base(), rules=rules, choices=choices)
    page.outcome = {"saved": True, "taken_in": diff_rules(rules, policy.draft)}


@transaction.atomic
def _publish(request: Request, page: EditorPage) -> None:
    """Never publishes what the user has not seen, and never drops a colleague's saved work."""
    rules, policy, note = page.editor.valid_rules(), page.policy, NoteForm(request.POST).text()
    lock(policy)
    latest = policies.latest_rules(policy)
    if page.base_version is None:
        _save(request, page)
        if page.outcome["taken_in"]:
            page.outcome["held_back"] = True
            return
    else:
        rules = merge(page.base(), rules, latest, choices_in(request.POST)).settled()
    version = None
    if rules != latest:
        version = policies.publish(actor=request.user, policy=policy, rules=rules, note=note)
    behind = policy.pins.filter(version__number__lt=policy.latest).select_related("guardian")
    page.outcome, page.note = {"published": version, "unchanged": not version, "behind": behind}, ""


def _propose(request: Request, page: EditorPage) -> None:
    rules, policy, base = page.editor.valid_rules(), page.policy, page.base()
    note = NoteForm(request.POST).text()
    if request.membership.is_admin and page.base_version is None:
        # The draft is the admins' own work, so all that is unpublished in it is proposed.
        rules = merge(base, rules, policy.draft, choices_in(request.POST)).settled()
        base = policies.latest_rules(policy)
    if page.proposal:
        proposals.revise(actor=request.user, proposal=page.proposal, base=base, rules=rules, note=note)
    else:
        page.proposal = proposals.propose(
            actor=request.user, policy=policy, base=base, rules=rules, note=note
        )
    proposals.start_free_runs(membership=request.membership, proposal=page.proposal)
    page.outcome = {"proposed": True}


def _comma_questions(page: EditorPage) -> list[Problem]:
    """A keyword that the edit started with has been asked about before."""
    known = {keyword for rule in page.base() for keyword in rule.get("keywords", ())}
    message = _("“%(keyword)s” is one keyword, commas included. Did you mean several?")
    questions = []
    for index, rule in enumerate(page.editor.rules()):
        if listed := [one for one in rule.get("keywords", ()) if "," in one and one not in known]:
            questions.append(Problem(f"rules[{index}].keywords", message % {"keyword": listed[0][:60]}))
    return questions


def _judge(request: Request, page: EditorPage, command: str) -> None:
    """The commands that need valid rules, and that say what those rules still lack."""
    if command in ("save", "publish"):
        require(request, Role.ADMIN)
    editor = page.editor
    rules, questions = editor.valid_rules(), _comma_questions(page)
    if command == "propose":
        _propose(request, page)
    elif command in ("save", "publish"):
        (_save if command == "save" else _publish)(request, page)
        page.follow_draft()
    else:
        page.outcome = {"valid": True}
    editor.warnings = readiness.warnings(page.policy, editor.rules())
    if editor.rules() == rules:
        editor.warnings += questions


def obey(request: Request, page: EditorPage) -> None:
    """`do` is a command and its argument, such as `view:yaml`, `up:rules[2]` or `save`."""
    command, _colon, argument = request.POST.get("do", "").partition(":")
    try:
        match command:
            case "view":
                page.editor.switch(argument)
            case "add":
                page.editor.add_rule(argument)
            case "up" | "down" | "remove" | "append":
                page.editor.rearrange(command, argument)
            case "undo":
                page.editor.undo_removal()
            case "split":
                page.editor.split_at_commas(argument)
            case _:
                _judge(request, page, command)
    except ClashError as error:
        page.status, page.editor.focus = 409, "editor-conflict"
        page.outcome = {"clashes": error.clashes, "command": command, "chosen": choices_in(request.POST)}
    except InputError as error:
        # A refused publish has taken back its save.
        page.status, page.outcome = 422, {}
        page.editor.report(error)
