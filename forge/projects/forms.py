"""Naming a project, and letting people in."""

from django import forms
from django.utils.translation import gettext_lazy as _

from .models import Role


class ProjectForm(forms.Form):
    name = forms.CharField(label=_("Project name"), max_length=100)


class RoleForm(forms.Form):
    username = forms.CharField(label=_("User name"), max_length=150)
    role = forms.TypedChoiceField(label=_("Role"), choices=Role, coerce=Role)


class InvitationForm(forms.Form):
    note = forms.CharField(label=_("Who is it for?"), max_length=100, required=False)
    role = forms.TypedChoiceField(label=_("Role"), choices=Role, coerce=Role)
