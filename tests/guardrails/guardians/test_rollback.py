from django.urls import reverse

from guardrails.guardians import pins
from guardrails.policies.services import create_policy, delete_policy, publish
from tests.support import datasets
from tests.support.cast import Api, signed_in

RULES = [{"type": "secrets", "action": "mask"}]


def roll_back(user, guardian, body=None):
    return Api(user).send(f"/api/guardrail/{guardian.pk}/rollback", body)


def live(guardian):
    return dict(guardian.pins.values_list("policy__name", "version__number"))


def test_a_rollback_returns_to_the_whole_earlier_set_past_every_gate(admin, project, policy, guardian):
    added = create_policy(actor=admin, project=project, name="added", rules=RULES)
    pins.pin(
        actor=admin, guardian=guardian, versions=[publish(actor=admin, policy=policy, rules=RULES), added]
    )
    datasets.make(guardian, required=True, goal=1)
    project.second_person = True
    project.save()
    assert (roll_back(admin, guardian).status_code, live(guardian)) == (200, {"pii": 1})
    history = Api(admin).get(f"/api/guardrail/{guardian.pk}/pins/history").json()["items"]
    assert [(one["is_rollback"], len(one["after"])) for one in history] == [(True, 1), (False, 2), (False, 1)]
    assert project.activity.latest("pk").verb == "rolled_back"


def test_a_rollback_never_leaves_nothing_pinned(admin, policy, guardian):
    assert roll_back(admin, guardian).status_code == 409
    pins.unpin(actor=admin, guardian=guardian, policy=policy)
    pins.pin(actor=admin, guardian=guardian, versions=[publish(actor=admin, policy=policy, rules=RULES)])
    assert (roll_back(admin, guardian).status_code, live(guardian)) == (200, {"pii": 1})


def test_a_stale_page_neither_rolls_back_nor_pins(admin, policy, guardian):
    pins.pin(actor=admin, guardian=guardian, versions=[publish(actor=admin, policy=policy, rules=RULES)])
    seen = pins.last_change(guardian)
    assert [roll_back(admin, guardian, {"change_id": seen}).status_code for _twice in "12"] == [200, 409]
    stale = signed_in(admin).post(
        f"{guardian.get_absolute_url()}/pins", {"pin": f"{policy.pk}:2", "change": seen}
    )
    assert (stale.status_code, live(guardian)) == (409, {"pii": 1})


def test_a_rollback_to_a_deleted_policy_says_so(admin, project, guardian):
    added = create_policy(actor=admin, project=project, name="added", rules=RULES)
    pins.pin(actor=admin, guardian=guardian, versions=[added])
    pins.unpin(actor=admin, guardian=guardian, policy=added.policy)
    delete_policy(actor=admin, policy=added.policy)
    assert "has been deleted" in roll_back(admin, guardian).json()["error"]["message"]
    assert "added v1" in signed_in(admin).get(guardian.get_absolute_url()).text


def test_a_version_that_was_rolled_back_is_called_so_and_waits_for_nobody(admin, project, policy, guardian):
    def pages():
        paths = (
            reverse("guardian-list"),
            guardian.get_absolute_url(),
            reverse("policy-list", args=[project.pk]),
        )
        return [signed_in(admin).get(path).text for path in paths]

    pins.pin(actor=admin, guardian=guardian, versions=[publish(actor=admin, policy=policy, rules=RULES)])
    roll_back(admin, guardian)
    for page in pages():
        assert "v2 was rolled back" in page and "still uses" not in page and "not pinned" not in page
    publish(actor=admin, policy=policy, rules=[RULES[0] | {"action": "block"}])
    overview, *others = pages()
    assert "v3 is published" in overview and all("newer version not pinned" in page for page in others)
