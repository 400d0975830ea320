import pytest

from guardrails.live.setup import services as live
from tests.support import datasets
from tests.support.cast import Api, signed_in
from tests.support.live import App
from tests.support.runs import row


@pytest.fixture
def logs(guardian):
    return datasets.make(guardian, [row("known", "hello from joe@acme.com", "flag")])


def test_traces_become_unreviewed_items_once_and_without_real_identifiers(admin, guardian, logs):
    live.change_settings(actor=admin, guardian=guardian, store_text=True)
    app, talk = App(guardian), [{"role": "assistant", "content": "Buy gold."}]
    app.litellm(texts=["a\0b"])
    app.check(messages=talk, stage="output")
    app.traced("hello from joe@acme.com", "mail jane@acme.com", "mail jane@acme.com")
    address = f"/api/guardrail/{guardian.pk}/datasets/{logs.pk}/traces"
    assert Api(admin).send(address).json() == {"read": 5, "added": 2, "unusable": 1, "version": 2}
    assert Api(admin).send(address).json() == {"read": 5, "added": 0, "unusable": 1, "version": 2}
    known, mail, reply = datasets.contents(logs)
    assert [one.expected_action for one in (known, mail, reply)] == ["flag", "unreviewed", "unreviewed"]
    assert "@" in mail.text and "jane" not in mail.text and (reply.messages, reply.stage) == (talk, "output")


def test_without_stored_text_the_form_says_what_to_turn_on(admin, guardian, logs):
    App(guardian).traced("buy gold")
    page = signed_in(admin).post(f"/console/datasets/{logs.pk}/traces", {"most": 5})
    assert page.status_code == 422 and "An admin can turn that on" in page.text


def test_the_live_tab_leads_here_those_who_may_read_its_text(admin, member, guardian, logs):
    live.change_settings(actor=admin, guardian=guardian, store_text=True)
    tab, link = f"/console/guardrails/{guardian.pk}/live", f"/console/datasets/{logs.pk}/traces"
    assert [link in signed_in(user).get(tab).text for user in (admin, member)] == [True, False]
