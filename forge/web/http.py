"""The request as views see it, and responses that several apps give."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django_htmx.http import HttpResponseClientRedirect
from django_htmx.middleware import HtmxDetails


class Request(HttpRequest):
    """A signed-in request. `membership` is the user's place in the project of what was last fetched."""

    user: User
    htmx: HtmxDetails
    membership: Any
    #: The rows that the request has named so far.
    fetched: tuple[Any, ...]
    #: Of an API call: when its token was made.
    token_created: datetime


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith(("/api/", "/metrics"))


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def is_scripted(request: HttpRequest) -> bool:
    """Whether the page that sent this is still open, and can show a refusal beside what was typed."""
    return is_htmx(request) or "Forge-Page" in request.headers


def go(request: HttpRequest, to: Any, *args: Any) -> HttpResponse:
    """Redirects the whole page, also from an HTMX request."""
    response = redirect(to, *args)
    return HttpResponseClientRedirect(response.url) if is_htmx(request) else response


def confirm(request: HttpRequest, *, title: str, consequence: str, button: str, back: str) -> HttpResponse:
    """The page that asks before something is destroyed. It posts to its own address.

    With no `button`, it only says what stands in the way.
    """
    context = {"title": title, "consequence": consequence, "button": button, "back": back}
    return render(request, "confirm.html", context)


def download(chunks: Iterable[bytes], filename: str, content_type: str) -> StreamingHttpResponse:
    name = "".join(char if char.isalnum() or char in "._-" else "_" for char in filename)
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return StreamingHttpResponse(chunks, content_type=content_type, headers=headers)
