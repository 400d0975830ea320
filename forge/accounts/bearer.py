"""API authentication. A token stands for its owner, with the rights that they have now."""

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer

from .credentials import token_owner


class BearerToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := token_owner(token):
            request.user = user
        return user
