"""Creating, choosing, renaming and deleting a project, and its activity record."""

from django.forms import model_to_dict
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_http_methods

from forge.projects import services
from forge.projects.access import fetch
from forge.projects.forms import ProjectForm, ProjectSettingsForm
from forge.projects.models import Project, Role
from forge.projects.sentences import sentence_of
from forge.web.forms import posted, status_of
from forge.web.http import Request, confirm
from forge.web.paging import page_of


def _form_page(request: Request, form: ProjectForm, title: str, button: str, back: str) -> HttpResponse:
    context = {"form": form, "title": title, "button": button, "back": back}
    return render(request, "form_page.html", context, status=status_of(form))


@require_http_methods(["GET", "POST"])
def create(request: Request) -> HttpResponse:
    form = ProjectForm(posted(request))
    if form.is_valid():
        return redirect("project", services.create_project(actor=request.user, **form.cleaned_data).pk)
    return _form_page(request, form, _("New project"), _("Create the project"), reverse("guardian-list"))


@require_GET
def choose(request: Request, project_id: int) -> HttpResponse:
    fetch(request, Project, pk=project_id)
    return redirect("guardian-list")


@require_http_methods(["GET", "POST"])
def settings(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, Role.ADMIN, pk=project_id)
    form = ProjectSettingsForm(posted(request), initial=model_to_dict(project))
    back = reverse("members", args=[project.pk])
    if form.is_valid():
        services.change_project(actor=request.user, project=project, **form.changes)
        return redirect(back)
    return _form_page(request, form, _("Project settings"), _("Save"), back)


@require_http_methods(["GET", "POST"])
def delete(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, Role.ADMIN, pk=project_id)
    if request.method == "POST":
        services.delete_project(project=project)
        return redirect("guardian-list")
    if project.guardians.exists():
        consequence, button = _("Delete the project's Guardians first."), ""
    else:
        consequence = _("Its policies, datasets, models and activity record go with it.")
        button = _("Delete the project")
    return confirm(
        request,
        title=_("Delete %(name)s?") % {"name": project.name},
        consequence=consequence,
        button=button,
        back=reverse("members", args=[project.pk]),
    )


@require_GET
def activity(request: Request, project_id: int) -> HttpResponse:
    project = fetch(request, Project, pk=project_id)
    page = page_of(request, project.activity.order_by("-pk"))
    return render(request, "projects/activity.html", {"page": page, "sentences": map(sentence_of, page.rows)})
