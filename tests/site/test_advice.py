"""A page tells people to do only what their role allows."""

import pytest

from guardrails.guardians.services import create_guardian
from guardrails.policies.services import save_draft
from guardrails.proposals.services import propose
from tests.support.cast import signed_in
from tests.support.live import App
from tests.support.runs import blocking


@pytest.fixture
def ids(admin, project, policy, guardian):
    save_draft(actor=admin, policy=policy, rules=blocking("owl"), revision=policy.draft_revision)
    App(guardian).traced("hello")
    return {
        "project": project.pk,
        "policy": policy.pk,
        "guardian": guardian.pk,
        "bare": create_guardian(actor=admin, project=project, name="bare", versions=[]).pk,
        "proposal": propose(actor=admin, policy=policy, base=blocking("owl"), rules=blocking("wren")).pk,
    }


@pytest.mark.parametrize(
    ("address", "words", "told", "spared"),
    [
        ("policies/{policy}", "You can read these rules", "member", "developer"),
        ("policies/{policy}/versions", "take its rules back", "developer", "member"),
        ("proposals/{proposal}", "Open in the editor", "developer", "member"),
        ("projects/{project}/models", "then choose Train", "developer", "member"),
        ("guardrails/{guardian}/live/traces", "Rules and text", "developer", "member"),
        ("guardrails/{bare}/test", "Pin one first", "admin", "developer"),
    ],
)
def test_advice_goes_to_the_role_that_it_is_for(request, ids, address, words, told, spared):
    users = map(request.getfixturevalue, (told, spared))
    pages = [signed_in(user).get(f"/console/{address.format(**ids)}") for user in users]
    assert [(page.status_code, words in page.text) for page in pages] == [(200, True), (200, False)]
