"""What an entry of the route tables says, and the groups of people that it can let in."""

import json
import re
from dataclasses import dataclass, field

from tests.support.cast import jsonl

NOBODY = frozenset()
ADMIN = NOBODY | {"admin"}
DEVELOPER = ADMIN | {"developer"}
GRANT = DEVELOPER | {"grantee"}
MEMBER = GRANT | {"member"}
OUTSIDERS = NOBODY | {"outsider", "superuser"}
SIGNED_IN = MEMBER | OUTSIDERS
KEY = NOBODY | {"key"}
#: `crossed` is the admin, with a cookie for the API and a token for the console.
ANYONE = SIGNED_IN | KEY | {"anonymous", "crossed"}

RULES = [{"code": "WORDS", "type": "keyword", "action": "block", "keywords": ["sparrow"]}]
EDITOR = {"view": "json", "source": json.dumps({"rules": RULES})}
FILE = jsonl({"id": "new", "text": "hello", "expected_action": "pass"})
NAMED = {"name": "fresh", "description": "Words."}
PROJECT = "/console/projects/{project}"
GUARDIAN = "/console/guardrails/{guardian}"
POLICY = "/console/policies/{policy}"
RUN = "/console/runs/{run}"
PASSWORD = "a long and rare phrase"
SAMPLE = {"text": "hello", "stage": "input", "context": "source"}
TALK = {"shape": "conversation", "role": "user", "content": "hello"}
START = {
    "use_{policy}": "on",
    "version_{policy}": "1",
    "name": "trial",
    "description": "Words.",
    "goal": "90",
}
ITEM = {
    "shape": "text",
    "text": "new",
    "expected_action": "flag",
    "id": "z",
    "category": "c",
    "must_hide": "n",
}
LABEL = {"expected_action": "mask", "category": "c", "sample": '{"text": "hello"}'}
RULE = {"type": "regex", "action": "flag", "code": "R", "pattern": "a+", "allow": "b", "message": "Words."}
RULE_FIELDS = {f"rules[0].{name}": value for name, value in RULE.items()} | {"view": "form", "open": "0"}
RESULTS = "outcome=failed&expected=pass&actual=block&category=c&rule=r&policy=p&entity=e&q=a"

API_PROJECT = "/api/projects/{project}"
API_POLICY = "/api/policies/{policy}"
API_GUARDIAN = "/api/guardrail/{guardian}"
API_RUN = API_GUARDIAN + "/eval/runs/{run}"
PINS = {"policies": [{"policy_id": "{policy}", "version": 2}]}
API_ITEM = {
    "id": "z",
    "text": "new",
    "expected_action": "flag",
    "category": "c",
    "must_hide": ["n"],
    "note": "n",
}
API_SAMPLE = {"text": "hello", "stage": "input"}
PLACE = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True)
class Route:
    """A request that succeeds for `allowed`. `{name}` stands for one of a World's ids."""

    method: str
    address: str
    allowed: frozenset
    #: A form for pages and JSON for the API, unless `multipart`. Bytes are a file.
    body: dict = field(default_factory=dict)
    multipart: bool = False
    #: Whether it changes the database, or `...` if that depends on who asks. By default, all but GET do.
    writes: object = None
    #: What the others who have the role get, where the thing is the admin's own and does not exist for them.
    personal: int | None = None
    #: The ids in the query only narrow a list.
    narrows: bool = False
    #: What an outsider gets, where the address names no project's row.
    outsider: int = 404
    #: The refusal that even those allowed get, since the feature is not set up.
    status: int | None = None

    @property
    def is_api(self):
        return self.address.startswith(("/api/", "/metrics"))

    @property
    def changes(self):
        return self.method != "GET" if self.writes is None else self.writes

    @property
    def places(self):
        return list(dict.fromkeys(PLACE.findall(f"{self.address} {self.body}")))

    def __str__(self):
        return f"{self.method} {self.address} {ascii(self.body)[:200] if self.body else ''}"


def _maker(method):
    return lambda address, allowed, body=None, **notes: Route(method, address, allowed, body or {}, **notes)


get, post, put, patch, delete = map(_maker, ("GET", "POST", "PUT", "PATCH", "DELETE"))


def form(address, allowed, body=None, **notes):
    """A page that posts to its own address."""
    return get(address, allowed), post(address, allowed, body, **notes)
