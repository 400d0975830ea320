"""A dataset that has had its identifiers replaced goes on replacing them."""

import json

import pytest
from django.urls import reverse

from experiments.models import Dataset
from guardrails.live.setup import services as live
from tests.support.cast import Api, run_jobs, signed_in
from tests.support.datasets import contents, file, make
from tests.support.forms import submitted
from tests.support.live import App


def log(name):
    return {"file": file(f"mail {name}@corp.com\n".encode(), "log.txt"), "label_all": "unreviewed"}


def real_values(dataset):
    return [item.text for item in contents(dataset) if "@corp.com" in item.text]


@pytest.fixture
def logs(developer, guardian):
    first = {"name": "logs", "replace_identifiers": "on"} | log("mina")
    signed_in(developer).post(reverse("dataset-upload", args=[guardian.pk]), first)
    return Dataset.objects.get()


@pytest.fixture
def path(guardian, logs):
    return f"/api/guardrail/{guardian.pk}/datasets/{logs.pk}"


def test_the_next_upload_has_the_box_ticked(developer, logs):
    client, address = signed_in(developer), reverse("dataset-upload-version", args=[logs.pk])
    client.post(address, submitted(client.get(address).text.partition("<main")[2]) | log("joon"))
    assert (len(contents(logs)), real_values(logs)) == (2, [])


@pytest.mark.parametrize("headers", [{}, {"Prefer": "respond-async"}])
def test_the_api_replaces_them_unless_that_upload_says_not_to(developer, logs, path, headers):
    for upload in (log("kept") | {"replace_identifiers": "false"}, log("joon")):
        Api(developer).post(f"{path}/versions", upload | {"mode": "add"}, headers=headers)
        run_jobs()
    assert (len(contents(logs)), real_values(logs)) == (3, ["mail kept@corp.com"])


def test_the_setting_turns_it_off_and_a_later_upload_turns_it_on(developer, logs, path):
    api = Api(developer)
    api.send(path, {"replace_identifiers": False}, "PATCH")
    assert not api.post(f"{path}/versions", log("joon")).json()["replace_identifiers"]
    assert real_values(logs) == ["mail joon@corp.com"]
    api.post(f"{path}/versions", log("joon") | {"replace_identifiers": "true"})
    assert api.get(path).json()["replace_identifiers"]


def test_a_saved_sample_gets_stand_ins_and_is_still_one_item(developer, guardian, logs):
    for text in ("mail joon@corp.com", "mail joon@corp.com", "mail mina@corp.com", contents(logs)[0].text):
        saved = {"dataset": logs.pk, "sample": json.dumps({"text": text}), "expected_action": "mask"}
        signed_in(developer).post(reverse("dataset-save-sample", args=[guardian.pk]), saved)
    assert ([item.expected_action for item in contents(logs)], real_values(logs)) == (["mask", "mask"], [])


def test_taking_traces_with_stand_ins_turns_it_on(admin, guardian):
    live.change_settings(actor=admin, guardian=guardian, store_text=True)
    App(guardian).traced("mail mina@corp.com")
    Api(admin).send(f"/api/guardrail/{guardian.pk}/datasets/{make(guardian).pk}/traces")
    assert Dataset.objects.get().replace_identifiers


def test_the_settings_page_keeps_it_until_the_box_is_unticked(developer, logs):
    client, address = signed_in(developer), reverse("dataset-settings", args=[logs.pk])
    fields = submitted(client.get(address).text.partition("<main")[2])
    client.post(address, fields | {"description": "Chats."})
    assert Dataset.objects.values_list("description", "replace_identifiers").get() == ("Chats.", True)
    del fields["replace_identifiers"]
    client.post(address, fields)
    assert not Dataset.objects.get().replace_identifiers
