"""Who may do what with guardians."""

from tests.site.routes import (
    ADMIN,
    API_GUARDIAN,
    API_SAMPLE,
    DEVELOPER,
    GUARDIAN,
    MEMBER,
    NAMED,
    PINS,
    PROJECT,
    RULES,
    SAMPLE,
    SIGNED_IN,
    TALK,
    delete,
    form,
    get,
    patch,
    post,
)

CONSOLE = [
    get("/console/guardrails", SIGNED_IN),
    *form(f"{PROJECT}/guardrails/new", ADMIN, NAMED | {"policies": "{policy}", "preset": "secrets"}),
    get(GUARDIAN, MEMBER),
    get(GUARDIAN + "/pins?pin={policy}:2", ADMIN),
    post(f"{GUARDIAN}/pins", ADMIN, {"pin": "{policy}:2"}),
    post(f"{GUARDIAN}/rollback", ADMIN),
    *form(GUARDIAN + "/pins/{policy}/delete", ADMIN),
    get(f"{GUARDIAN}/test?text=hello&versions=pinned", DEVELOPER),
    post(f"{GUARDIAN}/test", DEVELOPER, SAMPLE | {"versions": "latest"}, writes=False),
    post(f"{GUARDIAN}/test", DEVELOPER, TALK, writes=False),
    post(PROJECT + "/tests/{test_job}", DEVELOPER, writes=False, personal=409),
    *form(f"{GUARDIAN}/settings", ADMIN, NAMED | {"process_types": "input", "timeout_ms": "9"}),
    post(f"{GUARDIAN}/grants", ADMIN, {"username": "{members_name}"}),
    post(GUARDIAN + "/grants/{user}/delete", ADMIN),
    *form(f"{GUARDIAN}/delete", ADMIN),
]


API = [
    get("/api/guardrail/", MEMBER),
    post("/api/guardrail/", ADMIN, NAMED | PINS),
    get(API_GUARDIAN, MEMBER),
    patch(API_GUARDIAN, ADMIN, NAMED | {"process_types": ["input"], "model_config": {"timeout_ms": 9}}),
    delete(API_GUARDIAN, ADMIN),
    post(f"{API_GUARDIAN}/pins", ADMIN, PINS),
    delete(API_GUARDIAN + "/pins/{policy}", ADMIN),
    get(f"{API_GUARDIAN}/pins/history", MEMBER),
    post(f"{API_GUARDIAN}/rollback", ADMIN),
    get(f"{API_GUARDIAN}/grants", ADMIN),
    post(f"{API_GUARDIAN}/grants", ADMIN, {"username": "{members_name}"}),
    delete(API_GUARDIAN + "/grants/{username}", ADMIN),
    post("/api/guardrail/test", DEVELOPER, API_SAMPLE | {"rules": RULES}, writes=False),
    post("/api/guardrail/test", DEVELOPER, API_SAMPLE | {"guardrail_id": "{guardian}"}, writes=False),
]


def furnish(world):
    """An earlier set of pins to roll back to."""
    earlier = [{"policy_id": world.last.policy_id, "name": world.text, "version": world.last.number}]
    for _step in range(world.size):
        world.guardian.pin_changes.create(author=world.admin, before=earlier, after=earlier)
