"""Published policy versions in the Django admin, where they can only be read."""

from django.contrib import admin

from forge.admin import ProjectRows, site

from .models import PolicyVersion


@admin.register(PolicyVersion, site=site)
class PolicyVersionAdmin(ProjectRows):
    project_path = "policy__project"
    list_display = ["policy", "number", "note", "author", "created"]
    list_select_related = ["policy", "author"]
    search_fields = ["policy__name"]
    fields = ["policy", "number", "note", "author", "created", "rules"]
