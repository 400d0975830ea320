"""Who may do what in the HTTP API."""

from base64 import b64encode

from tests.site.routes import (
    ADMIN,
    ANYONE,
    DEVELOPER,
    FILE,
    GRANT,
    KEY,
    MEMBER,
    NAMED,
    RULES,
    SIGNED_IN,
    delete,
    get,
    patch,
    post,
    put,
)

PROJECT = "/api/projects/{project}"
POLICY = "/api/policies/{policy}"
GUARDIAN = "/api/guardrail/{guardian}"
RUN = GUARDIAN + "/eval/runs/{run}"
PINS = {"policies": [{"policy_id": "{policy}", "version": 2}]}
ITEM = {"id": "z", "text": "new", "expected_action": "flag", "category": "c", "must_hide": ["n"], "note": "n"}
SAMPLE = {"text": "hello", "stage": "input"}


def _datasets(base, row, editors, deleters):
    one = f"{base}/{row}"
    return [
        get(base, MEMBER),
        post(base, editors, NAMED | {"file": FILE, "mapping": '{"text": "text"}'}, multipart=True),
        get(f"{one}?version=1", MEMBER),
        patch(one, editors, NAMED),
        delete(one, deleters),
        get(f"{one}/versions", MEMBER),
        post(f"{one}/versions", editors, {"file": FILE, "mode": "add", "note": "Words."}, multipart=True),
        get(f"{one}/export?format=csv&version=1", MEMBER),
        get(f"{one}/conflicts", MEMBER),
        get(f"{one}/items?start=0&limit=50&offset=0", MEMBER),
        get(f"{one}/items?q=a&category=c", MEMBER),
        post(f"{one}/items", editors, ITEM),
        get(f"{one}/items/a", MEMBER),
        patch(f"{one}/items/a", editors, {"text": "changed", "version": 2}),
        delete(f"{one}/items/a?version=2", editors),
    ]


PROJECTS = [
    get("/api/docs", ANYONE),
    get("/api/openapi.json", ANYONE),
    get("/api/tokens", SIGNED_IN),
    delete("/api/tokens/{token}", SIGNED_IN, personal=True),
    get("/api/projects?limit=9&offset=0", SIGNED_IN),
    post("/api/projects", SIGNED_IN, {"name": "fresh"}),
    get(PROJECT, MEMBER),
    patch(PROJECT, ADMIN, {"name": "fresh"}),
    delete("/api/projects/{empty_project}", ADMIN),
    get(f"{PROJECT}/members", MEMBER),
    post(f"{PROJECT}/members", ADMIN, {"username": "newcomer", "role": "developer"}),
    delete(PROJECT + "/members/{username}", ADMIN),
    delete(PROJECT + "/members/{members_name}", ADMIN | {"member"}),
    post(f"{PROJECT}/invitations", ADMIN, {"role": "member", "note": "Words."}),
    get(f"{PROJECT}/activity", MEMBER),
]
POLICIES = [
    get("/api/presets", SIGNED_IN),
    get("/api/policies", MEMBER),
    post("/api/policies", ADMIN, NAMED | {"rules": RULES}),
    get(POLICY, MEMBER),
    patch(POLICY, ADMIN, NAMED),
    delete("/api/policies/{spare_policy}", ADMIN),
    get(f"{POLICY}/draft", MEMBER),
    put(f"{POLICY}/draft", ADMIN, {"rules": RULES, "revision": "{revision}"}),
    get(f"{POLICY}/versions", MEMBER),
    post(f"{POLICY}/versions", ADMIN, {"rules": RULES, "note": "Words."}),
    get(f"{POLICY}/versions/1", MEMBER),
    post(f"{POLICY}/versions/1/restore", ADMIN),
    get(f"{POLICY}/diff?old=1&new=2", MEMBER),
    post(f"{POLICY}/score", DEVELOPER, {"corpus_id": "{dataset}"}, writes=False),
]
GUARDIANS = [
    get("/api/guardrail/", MEMBER),
    post("/api/guardrail/", ADMIN, NAMED | PINS),
    get(GUARDIAN, MEMBER),
    patch(GUARDIAN, ADMIN, NAMED | {"process_types": ["input"], "model_config": {"timeout_ms": 9}}),
    delete(GUARDIAN, ADMIN),
    post(f"{GUARDIAN}/pins", ADMIN, PINS),
    delete(GUARDIAN + "/pins/{policy}", ADMIN),
    get(f"{GUARDIAN}/grants", ADMIN),
    post(f"{GUARDIAN}/grants", ADMIN, {"username": "{members_name}"}),
    delete(GUARDIAN + "/grants/{username}", ADMIN),
    post("/api/guardrail/test", DEVELOPER, SAMPLE | {"rules": RULES}, writes=False),
    post("/api/guardrail/test", DEVELOPER, SAMPLE | {"guardrail_id": "{guardian}"}, writes=False),
]
LIVE = [
    post(f"{GUARDIAN}/check", KEY, SAMPLE | {"session": "s", "user": "u"}),
    post(f"{GUARDIAN}/beta/litellm_basic_guardrail_api", KEY, {"input_type": "request", "texts": ["hello"]}),
    get(f"{GUARDIAN}/keys", ADMIN),
    post(f"{GUARDIAN}/keys", ADMIN, {"name": "app"}),
    delete(GUARDIAN + "/keys/{key}", ADMIN),
    get(f"{GUARDIAN}/live", MEMBER),
    patch(f"{GUARDIAN}/live", ADMIN, {"retention_days": 7, "shadow": {"policy_id": "{spare_policy}"}}),
    delete(f"{GUARDIAN}/live/text", ADMIN),
    get("/api/guardrail/match", MEMBER),
    get("/api/guardrail/match?guardrail_id={guardian}&code=PII", MEMBER),
    get(f"{GUARDIAN}/live/traces", MEMBER),
    get(GUARDIAN + "/live/traces/{trace}", MEMBER),
    get(f"{GUARDIAN}/live/figures?range=1h&stage=input", MEMBER),
]
DATASETS = [
    *_datasets(f"{GUARDIAN}/datasets", "{dataset}", GRANT, ADMIN),
    *_datasets("/api/guardrail/eval/corpora", "{corpus}", DEVELOPER, DEVELOPER),
    post("/api/guardrail/{ungranted}/datasets/{ungranted_dataset}/items", DEVELOPER, ITEM),
    get("/api/guardrail/eval/catalog", SIGNED_IN),
    get("/api/guardrail/eval/imports/{upload}", GRANT),
    delete("/api/guardrail/eval/imports/{upload}", GRANT),
    delete("/api/guardrail/eval/imports/{corpus_upload}", DEVELOPER),
]
RUNS = [
    post(f"{GUARDIAN}/eval", MEMBER, {"corpus_name": "owasp_llm_top10"}),
    post(f"{GUARDIAN}/eval", MEMBER, {"corpus_data": b64encode(FILE).decode(), "min_f1": 1, **NAMED}),
    post(f"{GUARDIAN}/eval", MEMBER, PINS | {"corpus_id": "{corpus}", "corpus_version": 1}),
    post(f"{GUARDIAN}/eval", GRANT, {"corpus_id": "{dataset}", "process_type": "input"}),
    post("/api/guardrail/{ungranted}/eval", DEVELOPER, {"corpus_id": "{ungranted_dataset}"}),
    post(f"{GUARDIAN}/eval", DEVELOPER, {"corpus_id": "{corpus}", "rules": RULES}),
    get(f"{GUARDIAN}/eval/runs", MEMBER),
    get(GUARDIAN + "/eval/runs?corpus_id={dataset}", MEMBER, narrows=True),
    get(RUN, MEMBER),
    get(f"{RUN}/items?limit=50&offset=0", MEMBER),
    get(f"{RUN}/items?q=a&category=c&rule=r", MEMBER),
    get(f"{RUN}/export?format=csv", MEMBER),
    get(RUN + "/compare/{later_run}", MEMBER),
    get(f"{RUN}/rules", MEMBER),
    get(f"{RUN}/evasion", MEMBER),
    post(f"{RUN}/evasion", GRANT),
    post(GUARDIAN + "/eval/runs/{members_run}/cancel", ADMIN | {"member"}),
    post(GUARDIAN + "/eval/runs/{developers_run}/cancel", DEVELOPER),
    post(GUARDIAN + "/eval/runs/{stopped_run}/resume", ADMIN | {"member"}),
]

API = [*PROJECTS, *POLICIES, *GUARDIANS, *LIVE, *DATASETS, *RUNS]
