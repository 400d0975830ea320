"""Calls a running Forge's API for the command line. Every failure becomes one sentence."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx

from forge_engine.backends.remote.transport import http_client
from forge_engine.errors import InputError, _

from .display import printable

_PAGE = 1000


def _refusal(response: httpx.Response) -> InputError:
    response.read()
    try:
        cause = response.json()["error"]["message"]
    except (ValueError, LookupError, TypeError):
        cause = _("Is that the address of a Forge?")
    else:
        if response.status_code == httpx.codes.UNAUTHORIZED:
            cause = _("FORGE_TOKEN must hold a person's API token that is still valid, not a Guardian key.")
    return InputError(
        _("The server answered %(status)s. %(cause)s") % {"status": response.status_code, "cause": cause}
    )


class Client:
    def __init__(self, url: str, project: str | None) -> None:
        token = os.environ.get("FORGE_TOKEN", "").strip()
        if not token or not token.isascii() or not token.isprintable():
            raise InputError(_("Put an API token in the environment variable FORGE_TOKEN."))
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"}
        self._http = http_client(self.url, timeout=httpx.Timeout(300, connect=10))
        usual = [] if project else [one["id"] for one in self.listed("/projects") if one.get("default")]
        self.project_id = usual[0] if usual else self.choose("/projects", project, "--project")
        self._headers["X-Workspace-Id"] = str(self.project_id)

    @contextmanager
    def stream(self, method: str, path: str, media: str = "json", **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(
                method, f"{self.url}/api{path}", headers=self._headers, **options
            ) as response:
                if not response.is_success or media not in response.headers.get("Content-Type", ""):
                    raise _refusal(response)
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            message = _("%(url)s cannot be reached (%(cause)s).")
            raise InputError(
                message % {"url": self.url, "cause": str(error) or type(error).__name__}
            ) from error

    def call(self, method: str, path: str, **options: Any) -> Any:
        with self.stream(method, path, **options) as response:
            response.read()
            return response.json()

    def listed(self, path: str) -> Iterator[dict[str, Any]]:
        """Everything in a paged list."""
        offset, count = 0, 1
        while offset < count:
            page = self.call("GET", path, params={"limit": _PAGE, "offset": offset})
            yield from page["items"]
            offset, count = offset + _PAGE, page["count"]

    def names(self, path: str) -> dict[int, str]:
        return {one["id"]: one["name"] for one in self.listed(path)}

    def ids_by_name(self, path: str) -> dict[str, int]:
        return {name: pk for pk, name in self.names(path).items()}

    def choose(self, path: str, wanted: str | None, option: str) -> int:
        """The id of the one thing that `wanted` names, by name or id, or of the only one that there is."""
        names = self.names(path)
        found = [pk for pk, name in names.items() if wanted in (None, name, str(pk))]
        if not names:
            message = _("The token sees nothing to choose for %(option)s. Is its owner still in the project?")
            raise InputError(message % {"option": option})
        if len(found) != 1:
            listed = ", ".join(f"{pk} ({name})" for pk, name in list(names.items())[:20])
            raise InputError(
                printable(_("Give %(option)s one of: %(names)s.") % {"option": option, "names": listed})
            )
        return found[0]
