"""Who may do what with projects."""

from tests.site.routes import (
    ADMIN,
    ANYONE,
    API_PROJECT,
    MEMBER,
    PASSWORD,
    PROJECT,
    SIGNED_IN,
    delete,
    form,
    get,
    patch,
    post,
)

CONSOLE = [
    *form("/console/projects/new", SIGNED_IN, {"name": "fresh"}),
    get(PROJECT, MEMBER),
    *form(f"{PROJECT}/settings", ADMIN, {"name": "fresh"}),
    *form("/console/projects/{empty_project}/delete", ADMIN),
    get(f"{PROJECT}/activity?page=1", MEMBER),
    get(f"{PROJECT}/members", MEMBER),
    post(f"{PROJECT}/members/new", ADMIN, {"username": "newcomer", "role": "developer"}),
    post("/console/members/{membership}/role", ADMIN, {"role": "developer"}),
    post("/console/members/{membership}/link", ADMIN),
    post(f"{PROJECT}/invitations", ADMIN, {"role": "member", "note": "Words."}),
    *form("/console/members/{membership}/remove", ADMIN),
    *form("/console/members/{members_place}/remove", ADMIN | {"member"}),
    post("/console/invitations/{invitation}/revoke", ADMIN),
    get("/console/join/{invitation_secret}", ANYONE),
    post(
        "/console/join/{invitation_secret}",
        ANYONE,
        {"username": "guest", "password1": PASSWORD, "password2": PASSWORD},
        writes=...,
    ),
]


API = [
    get("/api/docs", ANYONE),
    get("/api/openapi.json", ANYONE),
    get("/api/tokens", SIGNED_IN),
    delete("/api/tokens/{token}", SIGNED_IN, personal=404),
    get("/api/projects?limit=9&offset=0", SIGNED_IN),
    post("/api/projects", SIGNED_IN, {"name": "fresh"}),
    get(API_PROJECT, MEMBER),
    patch(API_PROJECT, ADMIN, {"name": "fresh"}),
    delete("/api/projects/{empty_project}", ADMIN),
    get(f"{API_PROJECT}/members", MEMBER),
    post(f"{API_PROJECT}/members", ADMIN, {"username": "newcomer", "role": "developer"}),
    delete(API_PROJECT + "/members/{username}", ADMIN),
    delete(API_PROJECT + "/members/{members_name}", ADMIN | {"member"}),
    post(f"{API_PROJECT}/invitations", ADMIN, {"role": "member", "note": "Words."}),
    get(f"{API_PROJECT}/activity", MEMBER),
]
