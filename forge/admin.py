"""The Django admin. Project roles decide what it shows; `is_staff` and `is_superuser` mean nothing here."""

from typing import Any

from django.conf import settings
from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern, URLResolver, reverse
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from forge.projects.models import Membership

# Passwords and signing out belong to the console, and the other two would tell of other projects' rows.
_UNUSED_ROUTES = {"logout", "password_change", "password_change_done", "autocomplete", "view_on_site"}


def memberships(request: HttpRequest) -> QuerySet[Membership]:
    return Membership.objects.filter(user=request.user.pk or 0)


class ForgeAdminSite(admin.AdminSite):
    site_header = site_title = _("Forge admin")
    index_title = _("Your projects")
    final_catch_all_view = False
    # The list of runs needs the width.
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        # A refusal would lead to the sign-in page, which sends whoever is signed in straight back.
        if request.user.is_active and not memberships(request).exists():
            raise Http404
        return request.user.is_active

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        index = reverse("admin:index")
        return redirect(index) if request.user.is_active else redirect_to_login(index)

    def get_urls(self) -> list[URLResolver | URLPattern]:
        urls = [url for url in super().get_urls() if getattr(url, "name", None) not in _UNUSED_ROUTES]
        for url in urls:
            if hasattr(url.callback, "login_url"):
                url.callback.login_url = settings.LOGIN_URL  # type: ignore[union-attr]
        return urls


site = ForgeAdminSite()


class ProjectRows(admin.ModelAdmin[Any]):
    """Read-only, and limited to the user's projects. `project_path` leads from a row to its project."""

    project_path = "project"
    actions = None
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        own = {f"{self.project_path}__in": memberships(request).values("project")}
        return super().get_queryset(request).filter(**own)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        """Django's title, "View …", reads as a noun in its Korean."""
        return super().change_view(request, object_id, form_url, {"title": capfirst(self.opts.verbose_name)})

    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        if (found := super().get_object(request, object_id, from_field)) is None:
            raise Http404
        return found

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """By default, the address may filter on any column, and with a regular expression."""
        return lookup.removesuffix("__exact") in self.list_filter

    def get_view_on_site_url(self, obj: Any = None) -> str | None:
        return obj.get_absolute_url() if hasattr(obj, "get_absolute_url") else None

    def has_module_permission(self, request: HttpRequest) -> bool:
        return True

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return True

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
