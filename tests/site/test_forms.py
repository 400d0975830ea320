"""Every form that changes something, sent twice and sent from a tab that has gone stale."""

import json
import re
from typing import NamedTuple

from django.db import transaction
from django.urls import resolve

from tests.site.route_tables import CONSOLE
from tests.site.routes import GUARDIAN, POLICY, PROJECT
from tests.site.visitor import database, filled
from tests.support.cast import signed_in
from tests.support.forms import submitted
from tests.support.runs import blocking


class Edit(NamedTuple):
    """Two people open `page`, and each types something else into the form that posts to `address`."""

    address: str
    theirs: dict
    mine: dict
    page: str = ""
    button: dict = {}


def _rules(word):
    return {"source": json.dumps({"rules": blocking(word)})}


NAMES = {"name": "theirs"}, {"name": "mine"}
DATASET = "/console/datasets/{dataset}"
EDITS = {
    "project-settings": Edit(f"{PROJECT}/settings", *NAMES),
    "member-role": Edit(
        "/console/members/{membership}/role", {"role": "admin"}, {"role": "developer"}, f"{PROJECT}/members"
    ),
    "guardian-settings": Edit(f"{GUARDIAN}/settings", {"timeout_ms": "1"}, {"timeout_ms": "2"}),
    "live-settings": Edit(f"{GUARDIAN}/live/settings", {"retention_days": "1"}, {"retention_days": "2"}),
    "policy-settings": Edit(f"{POLICY}/settings", *NAMES),
    "policy": Edit(POLICY, _rules("theirs"), _rules("mine"), f"{POLICY}?view=json", {"do": "save"}),
    "dataset-settings": Edit(f"{DATASET}/settings", *NAMES),
    "dataset-item": Edit(f"{DATASET}/items/0", {"category": "theirs"}, {"category": "mine"}),
    "dataset-relabel": Edit(
        f"{DATASET}/relabel",
        {"expected_action": "block"},
        {"expected_action": "mask"},
        "/console/runs/{later_run}/results/0",
    ),
}
#: These add, remove or start something, and carry no stored value that could go stale. Where it matters what
#: the page showed (pins, rollback, accepting), the feature's own tests send a stale one.
ACTS = """
    sign-in sign-in-link password account token-create token-revoke invitation invite invitation-revoke
    project-new project-delete member-add member-link member-remove
    experiments_dataset_add experiments_dataset_delete
    dataset-upload dataset-new dataset-save-sample dataset-upload-version dataset-delete corpus-upload
    corpus-new dataset-item-new dataset-item-remove dataset-accept-skipped import import-cancel
    guardian-new guardian-pin guardian-unpin guardian-rollback guardian-grant guardian-revoke guardian-delete
    live-keys live-key-revoke live-text-erase live-alerts live-alert-test live-alert-delete
    policy-new policy-delete policy-restore proposal-run proposal-decide run-propose
    guardian-eval run-evasion-start run-cancel run-resume run-again
    learned-models review-next review-labels review-all review-save dataset-take-traces dataset-train
    training-cancel
"""
WRITES = [route for route in CONSOLE if route.method == "POST" and route.changes and "admin" in route.allowed]


def stored():
    """Without the work that is kept aside when a save clashes."""
    return {
        model: rows
        for model, rows in database().items()
        if model.__name__ not in ("Submission", "SavedDraft")
    }


def test_every_form_has_an_entry():
    addresses = (filled(route.address, dict.fromkeys(route.places, 1)).partition("?")[0] for route in WRITES)
    assert {resolve(address).url_name for address in addresses} == {*EDITS, *ACTS.split()}


def test_a_second_click_does_nothing_more_and_claims_no_failure(world):
    wrong = []
    for route in WRITES:
        with transaction.atomic():
            client, address = signed_in(world.admin), filled(route.address, world.ids)
            seen = []
            for _click in range(2):
                answer = client.post(address, filled(route.body, world.ids) | {"csrfmiddlewaretoken": "page"})
                seen.append((answer.status_code, answer.headers.get("Location"), stored()))
            if seen[0] != seen[1] or answer.status_code >= 400:
                wrong.append(f"{route}: {seen[0][0]}, then {seen[1][0]}")
            transaction.set_rollback(True)
    assert not wrong, "\n".join(wrong)


def opened(client, edit, ids):
    address = filled(edit.address, ids)
    forms = re.findall(
        r"<form .*?</form>", client.get(filled(edit.page or edit.address, ids)).text, re.DOTALL
    )
    posting = [form for form in forms if 'method="post"' in form.partition(">")[0]]
    own = [
        form for form in posting if f'action="{address}' in form or "action=" not in form.partition(">")[0]
    ]
    return submitted(own[0]) | edit.button


def test_a_stale_form_undoes_nothing_and_a_clash_is_shown(world):
    client, wrong = signed_in(world.admin), []
    for name, edit in EDITS.items():
        with transaction.atomic():
            address, before = filled(edit.address, world.ids), stored()
            theirs, untouched, mine = (opened(client, edit, world.ids) for _tab in range(3))
            assert client.post(address, theirs | edit.theirs).status_code < 400, name
            after = stored()
            assert after != before, name
            client.post(address, untouched)
            if stored() != after:
                wrong.append(f"{name}: an untouched form changed something")
            if client.post(address, mine | edit.mine).status_code not in (409, 422) or stored() != after:
                wrong.append(f"{name}: a clash was resolved in silence")
            transaction.set_rollback(True)
    assert not wrong, "\n".join(wrong)
