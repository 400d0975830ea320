"""The caller's own tokens."""

from datetime import datetime
from typing import Any

from django.shortcuts import get_object_or_404
from ninja import Query, Router, Schema, Status

from forge.web.api import Listing, Window, listing
from forge.web.http import Request

router = Router(tags=["tokens"])


class Token(Schema):
    id: int
    name: str
    hint: str
    created: datetime
    last_used: datetime | None


@router.get("/tokens", response=Listing[Token])
def list_tokens(request: Request, window: Query[Window]) -> Any:
    """A token is created on the account page or with `forge token`, never with another token."""
    return listing(request.user.api_tokens.order_by("-pk"), window, Token.from_orm)


@router.delete("/tokens/{int:token_id}", response={204: None})
def revoke_token(request: Request, token_id: int) -> Any:
    get_object_or_404(request.user.api_tokens, pk=token_id).delete()
    return Status(204, None)
