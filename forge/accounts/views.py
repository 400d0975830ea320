"""Signing in."""

from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET

from .credentials import redeem_link


@login_not_required
@require_GET
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem_link(secret):
        login(request, user, "django.contrib.auth.backends.ModelBackend")
    elif not request.user.is_authenticated:
        messages.error(request, _("This link has expired or was already used."))
        return redirect("sign-in")
    return redirect("guardian-list")
