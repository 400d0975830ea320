"""Refusals, as JSON for the API, a toast for HTMX and a page for everything else."""

from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from typing import Literal

from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import ResolverMatch, is_valid_path
from django.utils.translation import gettext as _

from forge_engine.errors import InputError

from .http import is_api, is_scripted

_CODES = {400: "invalid", 413: "too_large", 422: "invalid"}


class Conflict(InputError):
    """The request was sound, but the present state forbids it (409)."""


@contextmanager
def unique(message: str) -> Iterator[None]:
    """A transaction in which a broken unique constraint is a Conflict with this message."""
    try:
        with transaction.atomic():
            yield
    except IntegrityError as error:
        raise Conflict(message) from error


def api_error(status: int, message: str) -> JsonResponse:
    code = _CODES.get(status) or HTTPStatus(status).name.lower()
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JsonResponse({"error": {"code": code, "message": message}}, status=status, headers=headers)


def refusal(request: HttpRequest, status: int, message: str, *, sign_in: str = "") -> HttpResponse:
    if is_api(request):
        return api_error(status, message)
    # Rendered without the request, so that it works when the database does not.
    context = {"status": status, "message": message, "sign_in": sign_in}
    if is_scripted(request):
        headers = {"HX-Retarget": "#toasts", "HX-Reswap": "innerHTML", "HX-Push-Url": "false"}
        return HttpResponse(render_to_string("_toast.html", context), status=status, headers=headers)
    return HttpResponse(render_to_string("error.html", context), status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        message = _(
            "The request is past the limit of 45 MiB (an inline corpus: 32 MiB). Upload a file instead."
        )
        return refusal(request, 413, message)
    return refusal(request, 400, _("The request could not be read, or came through an unknown host name."))


def forbidden(request: HttpRequest, exception: PermissionDenied) -> HttpResponse:
    return refusal(request, 403, str(exception) or _("Your role does not allow this."))


def _has_a_view(route: ResolverMatch | Literal[False] | None) -> bool:
    """Ninja routes the API's root only so that it can be named."""
    return bool(route and route.view_name != "api:api-root")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if _has_a_view(request.resolver_match):
        message = _("This does not exist, or it belongs to a project that you are not in.")
    elif _has_a_view(is_valid_path(request.path_info.removesuffix("/"))):
        message = _("There is no such address. Leave out the last slash.")
    else:
        message = _("There is no such address.")
    return refusal(request, 404, message)


def server_error(request: HttpRequest) -> HttpResponse:
    return refusal(request, 500, _("Something went wrong in Forge. The server's log says where."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, 403, _("This page is out of date. Reload it and try again."))
