"""Who may do what in the console and in the Django admin."""

from tests.site.routes import (
    ADMIN,
    ANYONE,
    DEVELOPER,
    EDITOR,
    FILE,
    GRANT,
    MEMBER,
    NAMED,
    NOBODY,
    OUTSIDERS,
    SIGNED_IN,
    form,
    get,
    post,
)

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

ACCOUNTS = [
    get("/", SIGNED_IN),
    get("/console/", SIGNED_IN),
    get("/healthz", ANYONE),
    get("/healthz/all", ANYONE),
    post("/language", ANYONE, {"language": "en", "next": "/console/guardrails"}, writes=False),
    get("/accounts/sign-in?next=/console/", ANYONE),
    post("/accounts/sign-in", ANYONE, {"username": "someone", "password": "wrong", "next": "/"}),
    post("/accounts/sign-out", SIGNED_IN, writes=False),
    get("/accounts/link/{link_secret}", ANYONE, writes=True),
    *form("/accounts/me", SIGNED_IN, {"new_password1": PASSWORD, "new_password2": PASSWORD}),
    post("/accounts/me/tokens", SIGNED_IN, {"name": "ci"}),
    post("/accounts/me/tokens/{token}/revoke", SIGNED_IN, personal=True),
]
PROJECTS = [
    *form("/console/projects/new", SIGNED_IN, {"name": "fresh"}),
    get(PROJECT, MEMBER),
    *form(f"{PROJECT}/rename", ADMIN, {"name": "fresh"}),
    *form("/console/projects/{empty_project}/delete", ADMIN),
    get(f"{PROJECT}/activity?page=1", MEMBER),
    get(f"{PROJECT}/members", MEMBER),
    post(f"{PROJECT}/members/role", ADMIN, {"username": "newcomer", "role": "developer"}),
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
GUARDIANS = [
    get("/console/guardrails", SIGNED_IN),
    *form(f"{PROJECT}/guardrails/new", ADMIN, NAMED | {"policies": "{policy}", "preset": "secrets"}),
    get(GUARDIAN, MEMBER),
    post(f"{GUARDIAN}/pins", ADMIN, {"pin": "{policy}:2"}),
    *form(GUARDIAN + "/pins/{policy}/delete", ADMIN),
    get(f"{GUARDIAN}/test?text=hello&versions=pinned", DEVELOPER),
    post(f"{GUARDIAN}/test", DEVELOPER, SAMPLE | {"versions": "latest"}, writes=False),
    post(f"{GUARDIAN}/test", DEVELOPER, TALK, writes=False),
    post(PROJECT + "/tests/{test_job}", DEVELOPER, writes=False, personal=True),
    *form(f"{GUARDIAN}/settings", ADMIN, NAMED | {"process_types": "input", "timeout_ms": "9"}),
    post(f"{GUARDIAN}/grants", ADMIN, {"username": "{members_name}"}),
    post(GUARDIAN + "/grants/{user}/delete", ADMIN),
    *form(f"{GUARDIAN}/delete", ADMIN),
]
POLICIES = [
    get(f"{PROJECT}/policies", MEMBER),
    *form(f"{PROJECT}/policies/new", ADMIN, NAMED | {"start": "secrets"}),
    get(POLICY, MEMBER),
    get(f"{POLICY}?version=1&view=yaml", MEMBER),
    post(POLICY, DEVELOPER, EDITOR | {"do": "view:form"}, writes=False),
    post(POLICY, ADMIN, RULE_FIELDS | {"do": "save", "revision": "{revision}"}),
    post(POLICY, ADMIN, EDITOR | {"do": "publish", "revision": "{revision}", "note": "Words."}),
    post(f"{POLICY}/test", DEVELOPER, EDITOR | SAMPLE | {"guardian": "{guardian}"}, writes=False),
    *form(f"{POLICY}/settings", ADMIN, NAMED),
    get(f"{POLICY}/export?format=yaml&version=1", MEMBER),
    *form("/console/policies/{spare_policy}/delete", ADMIN),
    get(f"{POLICY}/versions", MEMBER),
    post(f"{POLICY}/versions/1/restore", ADMIN),
    get(f"{POLICY}/diff?old=1&new=2", MEMBER),
    get(f"{POLICY}/score/panel", DEVELOPER),
    get(POLICY + "/score/panel?run={run}", DEVELOPER, narrows=True),
    get(POLICY + "?guardian={guardian}", MEMBER),
    post(f"{POLICY}/score", DEVELOPER, EDITOR | {"score_corpus": "dataset:{dataset}"}, writes=False),
    get(POLICY + "/score/{score_job}", DEVELOPER, personal=True),
]
LIVE = [
    get(f"{GUARDIAN}/live?range=1h&stage=input", MEMBER),
    get(f"{GUARDIAN}/live/matches", MEMBER),
    get(f"{GUARDIAN}/live/matches?policy=p&code=c&entity=e&page=1", MEMBER),
    get(f"{GUARDIAN}/live/traces", MEMBER),
    get(f"{GUARDIAN}/live/traces?range=7d&at=1&session=s&user=u&only=text", MEMBER),
    get("/console/live-traces/{trace}", MEMBER),
    *form(f"{GUARDIAN}/live/keys", ADMIN, {"name": "app"}),
    *form(GUARDIAN + "/live/keys/{key}/delete", ADMIN),
    *form(f"{GUARDIAN}/live/settings", ADMIN, {"retention_days": "7", "shadow": "{version}"}),
    *form(f"{GUARDIAN}/live/text/delete", ADMIN),
]


def _dataset(base, editors, deleters):
    return [
        get(base, MEMBER),
        get(f"{base}/versions", MEMBER),
        get(f"{base}/export?format=csv&version=1", MEMBER),
        get(f"{base}/items/0?version=1", MEMBER),
        *form(f"{base}/conflicts", MEMBER, writes=False),
        *form(f"{base}/upload", editors, {"file": FILE, "mode": "add", "note": "Words."}),
        *form(f"{base}/settings", editors, NAMED),
        *form(f"{base}/items/new", editors, ITEM),
        post(f"{base}/items/0", editors, ITEM | {"version": "2"}),
        post(f"{base}/items/0/remove", editors, {"version": "2"}),
        post(
            f"{base}/relabel", editors, {"key": "a", "expected_action": "mask", "version": "2", "next": "/"}
        ),
        *form(f"{base}/delete", deleters),
    ]


DATASETS = [
    get(f"{GUARDIAN}/datasets", MEMBER),
    *form(f"{GUARDIAN}/datasets/upload", GRANT, NAMED | {"file": FILE, "goal": "90"}),
    *form(f"{GUARDIAN}/datasets/new", GRANT, NAMED),
    *form("/console/guardrails/{ungranted}/datasets/new", DEVELOPER, NAMED),
    *form(f"{GUARDIAN}/datasets/sample", GRANT, LABEL | {"dataset": "{dataset}"}),
    get(f"{PROJECT}/corpora", MEMBER),
    *form(f"{PROJECT}/corpora/upload", DEVELOPER, NAMED | {"file": FILE}),
    *form(f"{PROJECT}/corpora/new", DEVELOPER, NAMED),
    *form(f"{PROJECT}/corpora/built-in/pii_smoke", MEMBER, writes=False),
    *_dataset("/console/datasets/{dataset}", GRANT, ADMIN),
    *_dataset("/console/datasets/{corpus}", DEVELOPER, DEVELOPER),
    get("/console/datasets/{dataset}?version=1&label=pass&category=c&q=a&start=0&before=9", MEMBER),
    post("/console/datasets/{ungranted_dataset}/items/new", DEVELOPER, ITEM),
    *form("/console/imports/{upload}", GRANT, {"text": "text", "expected_action": "label"}),
    post("/console/imports/{upload}/cancel", GRANT),
    *form("/console/imports/{corpus_upload}", DEVELOPER),
    post("/console/imports/{corpus_upload}/cancel", DEVELOPER),
]
RUNS = [
    get(f"{GUARDIAN}/eval", MEMBER),
    post(f"{GUARDIAN}/eval", MEMBER, START | {"corpus": "dataset:{corpus}", "corpus_version": "1"}),
    post(f"{GUARDIAN}/eval", GRANT, START | {"corpus": "dataset:{dataset}"}),
    post(f"{GUARDIAN}/eval", DEVELOPER, START | {"corpus": "dataset:{corpus}", "version_{policy}": "draft"}),
    get(GUARDIAN + "/eval/plan?corpus=dataset:{corpus}&corpus_version=1", MEMBER, narrows=True),
    get(GUARDIAN + "/eval/history?dataset={dataset}&q=a&status=complete&page=1", MEMBER, narrows=True),
    get(GUARDIAN + "/compare?run={run}&run={later_run}", MEMBER),
    get(RUN, MEMBER),
    get("/console/runs/{members_run}", MEMBER),
    get("/console/runs/{members_run}/progress", MEMBER),
    get(f"{RUN}/setup", MEMBER),
    get(f"{RUN}/results?page=1", MEMBER),
    get(f"{RUN}/results?{RESULTS}", MEMBER),
    *(get(f"{RUN}/results/{position}", MEMBER) for position in (0, 3, 4)),
    get(f"{RUN}/export?format=csv", MEMBER),
    get(f"{RUN}/rules", MEMBER),
    get("/console/runs/{later_run}/evasion", MEMBER),
    post(f"{RUN}/evasion/start", GRANT),
    post("/console/runs/{members_run}/cancel", ADMIN | {"member"}),
    post("/console/runs/{developers_run}/cancel", DEVELOPER),
    post("/console/runs/{stopped_run}/resume", ADMIN | {"member"}),
    *form(f"{RUN}/again", GRANT, {"with": "same"}),
    *form("/console/runs/{corpus_run}/again", MEMBER),
    *form("/console/runs/{draft_run}/again", DEVELOPER),
    get(f"{PROJECT}/traces?page=1", MEMBER),
    get(PROJECT + "/traces?guardian={guardian}&dataset={dataset}&experiment={run}", MEMBER, narrows=True),
    get(PROJECT + "/traces?environment=default&guardian={guardian}", MEMBER, narrows=True),
    get(f"{PROJECT}/traces?session=s&user=u", MEMBER),
]


def _read_only(model, row):
    base = f"/admin/{model}"
    return [
        get(f"{base}/", SIGNED_IN),
        get(f"{base}/{row}/", SIGNED_IN),
        get(f"{base}/{row}/change/", MEMBER),
        post(f"{base}/{row}/change/", NOBODY, {"name": "fresh", "number": "9"}),
        get(f"{base}/{row}/history/", MEMBER),
    ]


def _never_added_or_deleted(model, row):
    return [
        *_read_only(model, row),
        get(f"/admin/{model}/add/", NOBODY, outsider=403),
        post(f"/admin/{model}/add/", NOBODY, outsider=403),
        *form(f"/admin/{model}/{row}/delete/", NOBODY, {"post": "yes"}),
    ]


UPLOAD = {"project": "{project}", "name": "fresh", "file": FILE}
DJANGO_ADMIN = [
    get("/admin/", SIGNED_IN),
    get("/admin/login/", SIGNED_IN),
    get("/admin/jsi18n/", SIGNED_IN),
    get("/admin/experiments/", SIGNED_IN),
    *_read_only("experiments/dataset", "{dataset}"),
    get("/admin/experiments/dataset/add/", GRANT | OUTSIDERS),
    post("/admin/experiments/dataset/add/", DEVELOPER, UPLOAD),
    post("/admin/experiments/dataset/add/", GRANT, UPLOAD | {"guardian": "{guardian}"}),
    *form("/admin/experiments/dataset/{dataset}/delete/", ADMIN),
    *form("/admin/experiments/dataset/{corpus}/delete/", DEVELOPER),
    *_never_added_or_deleted("experiments/experiment", "{run}"),
    *_never_added_or_deleted("experiments/result", "{result}"),
    *_never_added_or_deleted("guardrails/policyversion", "{version}"),
    get("/admin/experiments/experiment/?q=a&p=1&o=1&status__exact=complete", SIGNED_IN),
    get("/admin/experiments/result/?experiment={run}", MEMBER),
]

CONSOLE = [*ACCOUNTS, *PROJECTS, *GUARDIANS, *POLICIES, *LIVE, *DATASETS, *RUNS, *DJANGO_ADMIN]
