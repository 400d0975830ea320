"""Who may do what with datasets."""

from tests.site.routes import (
    ADMIN,
    API_GUARDIAN,
    API_ITEM,
    DEVELOPER,
    FILE,
    GRANT,
    GUARDIAN,
    ITEM,
    LABEL,
    MEMBER,
    NAMED,
    PROJECT,
    SIGNED_IN,
    delete,
    form,
    get,
    patch,
    post,
)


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
        post(f"{base}/skipped/accept", editors, {"version": "2"}),
        post(f"{base}/items/0/restore", editors, writes=False),
        post(
            f"{base}/relabel", editors, {"key": "a", "expected_action": "mask", "version": "2", "next": "/"}
        ),
        *form(f"{base}/delete", deleters),
    ]


CONSOLE = [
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


def _datasets(base, row, editors, deleters):
    one = f"{base}/{row}"
    return [
        get(base, MEMBER),
        post(base, editors, NAMED | {"file": FILE, "mapping": '{"text": "text"}'}, multipart=True),
        get(f"{one}?version=1", MEMBER),
        get(f"{one}/changes?since=1", MEMBER),
        post(f"{one}/labels", editors, {"labels": {"a": "flag"}}),
        patch(one, editors, NAMED),
        delete(one, deleters),
        get(f"{one}/versions", MEMBER),
        post(f"{one}/versions", editors, {"file": FILE, "mode": "add", "note": "Words."}, multipart=True),
        get(f"{one}/export?format=csv&version=1", MEMBER),
        delete(f"{one}/skipped?version=2", editors),
        get(f"{one}/conflicts", MEMBER),
        get(f"{one}/items?start=0&limit=50&offset=0", MEMBER),
        get(f"{one}/items?q=a&category=c", MEMBER),
        post(f"{one}/items", editors, API_ITEM),
        get(f"{one}/items/a", MEMBER),
        patch(f"{one}/items/a", editors, {"text": "changed", "version": 2}),
        delete(f"{one}/items/a?version=2", editors),
    ]


API = [
    *_datasets(f"{API_GUARDIAN}/datasets", "{dataset}", GRANT, ADMIN),
    *_datasets("/api/guardrail/eval/corpora", "{corpus}", DEVELOPER, DEVELOPER),
    post("/api/guardrail/{ungranted}/datasets/{ungranted_dataset}/items", DEVELOPER, API_ITEM),
    get("/api/guardrail/eval/catalog", SIGNED_IN),
    get("/api/guardrail/eval/imports/{upload}", GRANT),
    delete("/api/guardrail/eval/imports/{upload}", GRANT),
    delete("/api/guardrail/eval/imports/{corpus_upload}", DEVELOPER),
]
