"""Lists, creates, renames, exports and deletes policies."""

from django.contrib import messages
from django.db import transaction
from django.db.models import Exists, OuterRef, Prefetch
from django.http import Http404, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from forge.projects.access import fetch
from forge.projects.models import Project, Role
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request, confirm, download
from forge.web.paging import page_of
from forge_engine.documents import dump_document
from guardrails.guardians import selection
from guardrails.guardians.pins import rolled_back
from guardrails.learned import bundles
from guardrails.models import Policy, PolicyVersion

from . import services as policies
from .editor import source
from .forms import NewPolicyForm, PolicySettingsForm


@require_GET
def policy_list(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, pk=project_id)
    same = PolicyVersion.objects.filter(
        policy=OuterRef("pk"), number=OuterRef("latest"), rules=OuterRef("draft")
    )
    pins = Prefetch("pins", selection.light_pins().select_related("guardian"))
    rows = project.policies.defer("draft").annotate(published=Exists(same)).prefetch_related(pins)
    context = {
        "project": project,
        "page": page_of(request, rows.order_by("name")),
        "rolled_back": rolled_back(list(selection.light_pins().filter(guardian__project=project))),
    }
    return render(request, "guardrails/policies/list.html", context)


@require_http_methods(["GET", "POST"])
def new(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, Role.ADMIN, pk=project_id)
    form = NewPolicyForm(posted(request), request.FILES)
    if form.is_valid():
        with errors_on(form), transaction.atomic():
            document = form.document()
            if form.bundle:
                document["rules"] = form.bundle.store_models(request.user, project.pk, document["rules"])
            if "rules" in document:
                return redirect(
                    policies.create_policy(actor=request.user, project=project, **document).policy
                )
            return redirect(policies.create_unpublished(actor=request.user, project=project, **document))
    context = {"project": project, "form": form}
    return render(request, "guardrails/policies/new.html", context, status=status_of(form))


@require_http_methods(["GET", "POST"])
def rename(request: Request, policy_id: int) -> HttpResponse:
    policy = fetch(request, Policy, Role.ADMIN, pk=policy_id)
    form = PolicySettingsForm(
        posted(request), initial={"name": policy.name, "description": policy.description}
    )
    if form.is_valid():
        with errors_on(form, "name"):
            if form.changes:
                policies.change_policy(actor=request.user, policy=policy, **form.changes)
            return redirect(policy)
    context = {"policy": policy, "form": form}
    return render(request, "guardrails/policies/settings.html", context, status=status_of(form))


@require_GET
def export(request: Request, policy_id: int) -> HttpResponseBase:
    policy = fetch(request, Policy, pk=policy_id)
    form, version = request.GET.get("format", "json"), request.GET.get("version", "draft")
    if form not in source.FORMATS:
        raise Http404
    head = {"name": policy.name} | ({"description": policy.description} if policy.description else {})
    rules = policies.rules_at(policy, version)
    document = dump_document({**head, "rules": rules}, form).encode()
    name = f"{policy.name}-{version if version == 'draft' else f'v{version}'}"
    if models := bundles.models_of(policy.project_id, rules):
        return download([bundles.pack(document, form, models)], f"{name}.zip", "application/zip")
    return download([document], f"{name}.{form}", source.FORMATS[form])


@require_http_methods(["GET", "POST"])
def delete(request: Request, policy_id: int) -> HttpResponse:
    policy = fetch(request, Policy, Role.ADMIN, pk=policy_id)
    if request.method == "POST":
        policies.delete_policy(actor=request.user, policy=policy)
        messages.success(request, _("%(name)s is deleted.") % {"name": policy.name})
        return redirect("policy-list", policy.project_id)
    consequence = _(
        "This deletes its drafts, its proposals and its published versions (%(count)s). Runs keep their "
        "own copy of the rules. This cannot be undone."
    )
    return confirm(
        request,
        title=_("Delete %(name)s?") % {"name": policy.name},
        consequence=consequence % {"count": policy.latest},
        button=_("Delete policy"),
        back=reverse("policy-settings", args=[policy.pk]),
    )
