"""What the sidebar needs: the user's projects, and the one that they are in."""

from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from .models import Membership


def navigation(request: HttpRequest) -> dict[str, Any]:
    user = getattr(request, "user", None)
    if user is None or not user.is_authenticated:
        return {}
    memberships = Membership.objects.filter(user=user).select_related("project").order_by("project__name")

    def current() -> Membership | None:
        remembered = request.session.get("project")
        membership = getattr(request, "membership", None)
        if membership is None:
            return max(memberships, key=lambda one: one.project_id == remembered, default=None)
        if membership.project_id != remembered:
            request.session["project"] = membership.project_id
        return membership  # type: ignore[no-any-return]

    return {"memberships": memberships, "membership": SimpleLazyObject(current)}
