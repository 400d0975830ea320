"""Who may do what with accounts."""

from tests.site.routes import ANYONE, PASSWORD, SIGNED_IN, form, get, post

CONSOLE = [
    get("/", SIGNED_IN),
    get("/console/", SIGNED_IN),
    get("/healthz", ANYONE),
    get("/healthz/all", ANYONE),
    post("/language", ANYONE, {"language": "en", "next": "/console/guardrails"}, writes=False),
    get("/accounts/sign-in?next=/console/", ANYONE),
    post("/accounts/sign-in", ANYONE, {"username": "someone", "password": "wrong", "next": "/"}),
    post("/accounts/sign-out", SIGNED_IN, writes=False),
    *form("/accounts/link/{link_secret}", ANYONE),
    get("/accounts/sso?next=/console/", ANYONE, status=404),
    get("/accounts/sso/callback?code=c&state=s", ANYONE, status=404),
    *form("/accounts/password", SIGNED_IN, {"new_password1": PASSWORD, "new_password2": PASSWORD}),
    *form("/accounts/me", SIGNED_IN, {"new_password1": PASSWORD, "new_password2": PASSWORD}),
    post("/accounts/me/tokens", SIGNED_IN, {"name": "ci"}),
    post("/accounts/me/tokens/{token}/revoke", SIGNED_IN, personal=404),
]


API = []
