"""Forge's routes, after an empty view that passes the same middleware."""

from django.http import HttpResponse
from django.urls import path

from forge import urls
from forge.urls import handler400, handler403, handler404, handler500  # noqa: F401

urlpatterns = [path("api/empty", lambda request: HttpResponse()), *urls.urlpatterns]
