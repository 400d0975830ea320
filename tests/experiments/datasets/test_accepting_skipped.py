"""The ways out of a dataset's skipped rows."""

import json
from io import BytesIO

import openpyxl
import pytest
from django.urls import reverse

from experiments.datasets import services as datasets
from experiments.models import Dataset
from experiments.releases.proofs import proofs
from forge.projects.models import Activity
from forge_engine.harness.scoring.report import Floors
from guardrails.policies.services import publish
from tests.support.cast import Api, signed_in
from tests.support.datasets import contents, file, imported, make
from tests.support.runs import blocking, finished_run, row

ROWS = [row(1, "hello"), row(2, "hi", "Perhaps")]


@pytest.fixture
def dataset(guardian):
    return make(guardian, ROWS, goal=1.0, required=True)


def accept(user, dataset, version):
    return signed_in(user).post(reverse("dataset-accept-skipped", args=[dataset.pk]), {"version": version})


def test_the_report_and_the_pin_page_lead_to_the_button_that_opens_the_gate(admin, guardian, policy, dataset):
    client, way = signed_in(admin), f"{dataset.get_absolute_url()}?show=skipped"
    version = publish(actor=admin, policy=policy, rules=blocking("owl"))
    pin_page = f"{reverse('guardian-pin', args=[guardian.pk])}?pin={policy.pk}:{version.number}"
    runs = [
        finished_run(guardian, datasets.version_of(dataset), floors=Floors(goal=1.0, allow_skipped=allowed))
        for allowed in (False, True)
    ]
    for address in (pin_page, *(run.get_absolute_url() for run in runs)):
        page = client.get(address).text
        assert (way in page, "Run it" in page, "may ship" in page) == (True, False, False)
    assert "Accept as left out" in client.get(way).text

    accept(admin, dataset, 1)
    assert [item.id for item in contents(dataset)] == ["1"]
    finished_run(guardian, datasets.version_of(dataset))
    assert proofs(guardian, [version])[0].passed
    assert "Skipped rows accepted as left out: 1." in client.get(pin_page).text
    assert Activity.objects.latest("pk").changes == [{"field": "skipped_rows", "old": 1, "new": 0}]


def test_a_developer_is_told_whose_choice_it_is(developer, guardian, dataset):
    pages = [
        signed_in(developer).get(one.get_absolute_url()).text
        for one in (dataset, make(guardian, ROWS, "free"))
    ]
    assert [("Accept as left out" in page, "only an admin can accept" in page) for page in pages] == [
        (False, True),
        (True, False),
    ]


def test_a_stale_page_accepts_no_row_that_it_did_not_show(admin, dataset):
    imported(dataset, [row(3, "more"), row(4, "hm", "Unsure")], admin, add=True)
    assert [accept(admin, dataset, seen).status_code for seen in (1, 2, 2)] == [409, 302, 302]
    assert list(dataset.versions.order_by("number").values_list("skipped", flat=True)) == [1, 2, 0]


@pytest.mark.parametrize(
    ("who", "name", "unread"),
    [("admin", "qa.xlsx", 0), ("admin", "other.xlsx", 1), ("developer", "qa.xlsx", 1)],
)
def test_a_sheet_that_is_read_later_is_no_longer_skipped(request, admin, guardian, who, name, unread):
    book, data = openpyxl.Workbook(), BytesIO()
    for sheet, header in ((book.active, "text"), (book.create_sheet("KO"), "물어본 것")):
        sheet.append([header, "label"])
        sheet.append([f"hello from {sheet.title}", "pass"])
    book.save(data)
    base = f"/api/guardrail/{guardian.pk}/datasets"
    made = Api(admin).post(base, {"name": "qa", "goal": 1, "file": file(data.getvalue(), "qa.xlsx")}).json()
    Dataset.objects.update(required=True)
    options = {"mode": "add", "sheets": '["KO"]', "mapping": json.dumps({"text": "물어본 것"})}
    api = Api(request.getfixturevalue(who))
    later = api.post(f"{base}/{made['id']}/versions", options | {"file": file(data.getvalue(), name)}).json()
    assert (made["skipped"], later["total"], later["skipped"], len(later["skipped_rows"])) == (
        1,
        2,
        unread,
        unread,
    )
