"""A Guardian's keys and live settings."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status
from pydantic import BaseModel

from forge.projects.access import fetch
from forge.projects.models import Role
from forge.web.api import Body, Listing, Name, Window, listing
from forge.web.http import Request
from guardrails.guardians import selection
from guardrails.live.deployments import settings_of
from guardrails.models import Guardian, GuardianKey
from guardrails.schemas import PolicyChoice

from . import services

router = Router(tags=["live"])


class NewKey(Body):
    name: Name


class Key(Schema):
    id: int
    name: str
    hint: str
    created: datetime
    last_used: datetime | None


class IssuedKey(Key):
    key: str = Field(description="Shown only here.")


class LiveChange(Body):
    """Only the fields that are given change."""

    store_text: bool = False
    masked_only: bool = Field(
        False, description="While `store_text` is on, store text only as it was passed on."
    )
    retention_days: int | None = Field(None, ge=1, le=services.MOST_RETENTION_DAYS)
    shadow: PolicyChoice | None = None


class LiveState(BaseModel):
    store_text: bool
    masked_only: bool
    retention_days: int | None
    shadow: PolicyChoice | None


def _key_json(key: GuardianKey) -> dict[str, Any]:
    return Key.from_orm(key).model_dump()


def _state(guardian: Guardian) -> LiveState:
    settings = settings_of(guardian)
    shadow = settings.shadow
    return LiveState(
        store_text=settings.store_text,
        masked_only=settings.masked_only,
        retention_days=settings.retention_days,
        shadow=PolicyChoice(policy_id=shadow.policy_id, version=shadow.number) if shadow else None,
    )


@router.post("/guardrail/{int:guardian_id}/keys", response={201: IssuedKey})
def create_key(request: Request, guardian_id: int, body: NewKey) -> Any:
    """The key can call this Guardian's live routes, and nothing else."""
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    key, value = services.issue_key(actor=request.user, guardian=guardian, name=body.name)
    return _key_json(key) | {"key": value}


@router.get("/guardrail/{int:guardian_id}/keys", response=Listing[Key])
def list_keys(request: Request, guardian_id: int, window: Query[Window]) -> Any:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    return listing(guardian.keys.order_by("-pk"), window, _key_json)


@router.delete("/guardrail/{int:guardian_id}/keys/{int:key_id}", response={204: None})
def revoke_key(request: Request, guardian_id: int, key_id: int) -> Any:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    services.revoke_key(actor=request.user, key=get_object_or_404(guardian.keys, pk=key_id))
    return Status(204, None)


@router.get("/guardrail/{int:guardian_id}/live", response=LiveState)
def get_live_settings(request: Request, guardian_id: int) -> Any:
    return _state(fetch(request, Guardian, pk=guardian_id))


@router.patch("/guardrail/{int:guardian_id}/live", response=LiveState)
def change_live_settings(request: Request, guardian_id: int, body: LiveChange) -> Any:
    guardian = fetch(request, Guardian, Role.ADMIN, pk=guardian_id)
    values = {name: getattr(body, name) for name in body.model_fields_set}
    if body.shadow:
        [values["shadow"]] = selection.chosen_versions(guardian.project_id, [body.shadow.as_choice()])
    services.change_settings(actor=request.user, guardian=guardian, **values)
    guardian.refresh_from_db()
    return _state(guardian)


@router.delete("/guardrail/{int:guardian_id}/live/text", response={204: None})
def erase_stored_text(request: Request, guardian_id: int) -> Any:
    """The traces stay, with their findings."""
    services.erase_text(actor=request.user, guardian=fetch(request, Guardian, Role.ADMIN, pk=guardian_id))
    return Status(204, None)
