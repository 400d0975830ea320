"""A Guardian's keys and live settings, for admins."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from forge.projects.access import fetch
from forge.projects.models import Role
from forge.web.editing import EditForm
from forge.web.forms import errors_on, posted, status_of
from forge.web.http import Request, confirm, go
from forge_engine.errors import InputError
from guardrails.live.deployments import settings_of
from guardrails.live.pages import live_page
from guardrails.models import Guardian, PolicyVersion

from . import services

#: The settings that each choice of stored text stands for.
_STORAGE = {
    "none": {"store_text": False},
    "masked": {"store_text": True, "masked_only": True},
    "original": {"store_text": True, "masked_only": False},
}


class KeyForm(forms.Form):
    name = forms.CharField(label=gettext_lazy("Name of a new key"), max_length=100)


class LiveSettingsForm(EditForm):
    text = forms.ChoiceField(
        label=gettext_lazy("Text of live calls"),
        required=False,
        choices=[
            ("none", gettext_lazy("Store no text")),
            ("masked", gettext_lazy("Store only the masked text")),
            ("original", gettext_lazy("Store the original text")),
        ],
        widget=forms.RadioSelect,
        help_text=gettext_lazy(
            "Developers and admins can read stored text and add it to datasets. "
            "Masked text is kept as it was passed on, so a blocked call keeps none. "
            "A change here leaves what is already stored."
        ),
    )
    retention_days = forms.IntegerField(
        label=gettext_lazy("Delete traces after this many days"),
        required=False,
        min_value=1,
        max_value=services.MOST_RETENTION_DAYS,
        help_text=gettext_lazy("Leave it empty to keep them. Older traces go within minutes of saving."),
    )
    shadow = forms.ModelChoiceField(
        PolicyVersion.objects.none(),
        label=gettext_lazy("Shadow version"),
        required=False,
        empty_label=gettext_lazy("No shadow"),
        help_text=gettext_lazy(
            "Each call is decided again as if this version were pinned. Answers do not change. "
            "Its models and services receive the live text."
        ),
    )

    def __init__(self, data: Any, guardian: Guardian) -> None:
        now = settings_of(guardian)
        initial = {
            "text": ("masked" if now.masked_only else "original") if now.store_text else "none",
            "retention_days": now.retention_days,
            "shadow": now.shadow_id,
        }
        super().__init__(data, initial=initial)
        versions = PolicyVersion.objects.filter(policy__project_id=guardian.project_id)
        field: Any = self.fields["shadow"]
        field.queryset = (
            versions.select_related("policy")
            .defer("rules", "policy__draft")
            .order_by("policy__name", "-number")
        )

    @property
    def changes(self) -> dict[str, Any]:
        changes = super().changes
        storage = _STORAGE.get(changes.pop("text", ""), {})
        return changes | storage


@require_http_methods(["GET", "POST"])
def keys(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    form, secret = KeyForm(posted(request)), ""
    if form.is_valid():
        _key, secret = services.issue_key(actor=request.user, guardian=guardian, **form.cleaned_data)
        form = KeyForm()
    return live_page(
        request,
        guardian,
        "keys",
        status_of(form),
        form=form,
        secret=secret,
        keys=guardian.keys.order_by("-pk"),
        address=request.build_absolute_uri(f"/api/guardrail/{guardian.pk}"),
    )


@require_http_methods(["GET", "POST"])
def revoke_key(request: Request, guardian_id: int, key_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    key = get_object_or_404(guardian.keys, pk=key_id)
    back = reverse("live-keys", args=[guardian.pk])
    if request.method == "POST":
        services.revoke_key(actor=request.user, key=key)
        messages.success(request, _("The key is revoked."))
        return go(request, back)
    return confirm(
        request,
        title=_("Revoke the key %(name)s?") % {"name": key.name},
        consequence=_("Within a second, every call with this key is refused. This cannot be undone."),
        button=_("Revoke"),
        back=back,
    )


@require_http_methods(["GET", "POST"])
def settings(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    form = LiveSettingsForm(posted(request), guardian)
    if form.is_valid():
        with errors_on(form, "shadow"):
            services.change_settings(actor=request.user, guardian=guardian, **form.changes)
            messages.success(request, _("The live settings are saved."))
            return go(request, "live-settings", guardian.pk)
    backends, problem = [], ""
    if candidate := settings_of(guardian).shadow:
        try:
            backends = services.shadow_backends(guardian, candidate)
        except InputError as error:
            problem = str(error)
    has_text = guardian.live_traces.filter(text__isnull=False).exists()
    context = {"form": form, "backends": backends, "problem": problem, "has_text": has_text}
    return live_page(request, guardian, "settings", status_of(form), **context)


@require_http_methods(["GET", "POST"])
def erase_text(request: Request, guardian_id: int) -> HttpResponse:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    back = reverse("live-settings", args=[guardian.pk])
    if request.method == "POST":
        services.erase_text(actor=request.user, guardian=guardian)
        messages.success(request, _("The stored text is erased."))
        return go(request, back)
    count = guardian.live_traces.filter(text__isnull=False).count()
    consequence = _(
        "Traces that lose their text: %(count)s. Their findings stay, and so do copies in datasets."
    )
    return confirm(
        request,
        title=_("Erase the stored text of %(name)s?") % {"name": guardian.name},
        consequence=consequence % {"count": f"{count:,}"},
        button=_("Erase"),
        back=back,
    )
