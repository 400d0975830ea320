import pytest
from django.core.exceptions import PermissionDenied

from experiments.datasets import changes, editing
from experiments.datasets import services as datasets
from experiments.models import Dataset
from forge.projects.models import Activity, Membership
from tests.support.cast import signed_in
from tests.support.datasets import ROWS, contents, imported, make

NEW = {"id": "d", "text": "new", "expected_action": "pass"}


def settings(**values):
    def change(dataset, actor):
        datasets.change_settings(
            membership=Membership.objects.get(user=actor), dataset=dataset, changes=values
        )

    return change


def edit(**values):
    return lambda dataset, actor: editing.edit_item(actor=actor, dataset=dataset, key="a", changes=values)


WEAKENINGS = {
    "remove": (lambda d, actor: editing.remove_item(actor=actor, dataset=d, key="a"), "items_removed"),
    "restore": (lambda d, actor: editing.restore_item(actor=actor, dataset=d, position=3), "items_added"),
    "relabel": (edit(expected_action="pass"), "relabelled"),
    "unreview many": (
        lambda d, actor: editing.relabel_many(actor=actor, dataset=d, labels={"a": "unreviewed"}),
        "relabelled",
    ),
    "edit": (edit(text="harmless"), "items_edited"),
    "move": (edit(split="holdout"), "items_edited"),
    "waive": (edit(waiver="known"), "waived"),
    "add waived": (
        lambda d, actor: editing.add_item(actor=actor, dataset=d, values=NEW | {"waiver": "x"}),
        "waived",
    ),
    "replace": (lambda d, actor: imported(d, ROWS[1:], actor), "items_removed"),
    "add over": (
        lambda d, actor: imported(d, [ROWS[0] | {"expected_action": "pass"}], actor, add=True),
        "relabelled",
    ),
    "forget skipped rows": (lambda d, actor: imported(d, ROWS, actor), "uploaded"),
    "accept skipped rows": (lambda d, actor: editing.accept_skipped(actor=actor, dataset=d), "changed"),
    "goal": (settings(goal=0.1), "changed"),
    "floors": (settings(category_floors={}), "changed"),
    "stage": (settings(stage="output"), "changed"),
    "hold-out": (settings(holdout=0.5), "changed"),
    "unrequire": (settings(required=False), "changed"),
}


@pytest.fixture
def dataset(guardian, admin):
    made = make(guardian, [*ROWS, NEW | {"id": "gone"}, {"id": "bad"}], goal=1, category_floors={"*": 1})
    editing.remove_item(actor=admin, dataset=made, key="gone")
    settings(required=True)(made, admin)
    Activity.objects.all().delete()
    return Dataset.objects.get()


@pytest.mark.parametrize("way", WEAKENINGS)
def test_weakening_a_required_dataset_takes_an_admin_and_is_recorded(dataset, admin, developer, way):
    weaken, verb = WEAKENINGS[way]
    before = (contents(dataset), Dataset.objects.values().get())
    with pytest.raises(PermissionDenied):
        weaken(dataset, developer)
    assert (contents(dataset), Dataset.objects.values().get()) == before
    assert not Activity.objects.exists()
    weaken(dataset, admin)
    assert Activity.objects.filter(verb=verb, actor=admin.username, name="cases").exists()


def test_a_developer_adds_items_without_approving_them(dataset, developer):
    editing.add_item(actor=developer, dataset=dataset, values=NEW)
    dataset.refresh_from_db()
    assert (dataset.approved, dataset.latest, Activity.objects.get().detail) == (2, 3, "v3 · d")


def test_two_versions_differ_by_what_was_changed_and_not_changed_back(dataset, admin):
    old = datasets.version_of(dataset)
    for values in (
        {"text": "other"},
        {"text": ROWS[0]["text"], "waiver": "known", "expected_action": "flag"},
    ):
        edit(**values)(dataset, admin)
    editing.remove_item(actor=admin, dataset=dataset, key="c")
    editing.add_item(actor=admin, dataset=dataset, values=NEW)
    found = changes.between(old, datasets.version_of(dataset))
    ids = {kind: group.ids for kind, group in found.groups().items()}
    assert ids == {"added": ["d"], "removed": ["c"], "relabelled": ["a"], "waived": ["a"]}
    assert not changes.between(old, old)


def test_only_those_who_may_label_it_are_led_to_review(dataset, admin, developer):
    editing.add_item(actor=developer, dataset=dataset, values=NEW | {"expected_action": "unreviewed"})
    address = dataset.get_absolute_url()
    for page in (address, f"{address}/train", f"{address}/traces"):
        offered = [f"{address}/review" in signed_in(user).get(page).text for user in (admin, developer)]
        assert offered == [True, False], page
