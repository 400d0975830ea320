"""Signing in, and naming a token."""

from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm
from django.utils.translation import gettext_lazy as _

from . import throttle
from .credentials import user_named


class SignInForm(AuthenticationForm):
    error_messages = {
        **AuthenticationForm.error_messages,
        "invalid_login": _("The user name or the password is wrong."),
    }

    def clean_username(self) -> str:
        user = user_named(self.cleaned_data["username"])
        return str(user.username if user else self.cleaned_data["username"])

    def clean(self) -> dict[str, Any]:
        username = self.cleaned_data.get("username", "")
        if not throttle.admit(username):
            message = _("Too many wrong passwords. Wait ten minutes, or use a sign-in link.")
            raise forms.ValidationError(message, code="throttled")
        cleaned = super().clean()
        if self.get_user():
            throttle.forgive(username)
        return cleaned


class TokenForm(forms.Form):
    name = forms.CharField(label=_("What is the token for?"), max_length=100)
