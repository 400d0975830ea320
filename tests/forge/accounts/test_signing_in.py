from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from forge.accounts.credentials import ensure_user, issue_link
from forge.accounts.models import ApiToken, SignInAttempt, SignInLink
from tests.support.cast import Api, signed_in

PASSWORD = "correct-horse-battery"


@pytest.fixture
def with_password(admin):
    admin.set_password(PASSWORD)
    admin.save()
    return admin


def attempt(password, client=None):
    return (client or Client()).post("/accounts/sign-in", {"username": "admin", "password": password})


def is_signed_in(client):
    return client.get("/accounts/me").status_code == 200


def test_a_link_survives_being_opened_signs_in_once_and_asks_for_a_password(admin):
    link, first, second = issue_link(user=admin), Client(), Client()
    assert (second.head(link).status_code, second.get(link).status_code) == (200, 200)
    assert "Choose a password" in first.post(link, follow=True).text
    second.post(link)
    assert (is_signed_in(first), is_signed_in(second)) == (True, False)


def test_a_link_clears_the_throttle(with_password, client):
    assert [attempt("wrong").status_code for _ in range(6)][-1] == 429
    client.post(issue_link(user=with_password))
    assert attempt(PASSWORD).status_code == 302


def test_a_name_in_another_case_is_the_same_account(with_password, client):
    assert ensure_user("Admin") == with_password
    client.post("/accounts/sign-in", {"username": "ADMIN", "password": PASSWORD})
    assert is_signed_in(client)


def test_signing_in_after_a_refused_form_leads_back_to_its_page(with_password, client):
    refused = client.post("/accounts/me/tokens", {"name": "ci"}, headers={"Referer": "http://x/accounts/me"})
    assert refused.url == "/accounts/sign-in?next=%2Faccounts%2Fme"
    landed = signed_in(with_password).get("/accounts/me/tokens", headers={"Referer": "/accounts/sign-in"})
    assert landed.url == "/console/guardrails"


def test_an_expired_link_is_refused(admin, client):
    link = issue_link(user=admin)
    SignInLink.objects.update(expires=timezone.now())
    assert "expired" in client.get(link, follow=True).text
    assert not is_signed_in(client)


def test_five_wrong_passwords_lock_the_right_one_out_for_a_while(with_password):
    assert [attempt("wrong").status_code for _ in range(6)] == [200] * 5 + [429]
    assert attempt(PASSWORD).status_code == 429
    SignInAttempt.objects.update(created=timezone.now() - timedelta(minutes=11))
    assert attempt(PASSWORD).status_code == 302


def test_an_empty_password_does_not_reset_the_count(with_password):
    statuses = [attempt(password).status_code for password in ("a", "b", "c", "", "d", "e")]
    assert statuses[-1] == 429


def test_changing_a_password_needs_the_old_one_unless_a_link_was_just_used(with_password, client):
    new = {"new_password1": "another-long-one", "new_password2": "another-long-one"}
    assert signed_in(with_password).post("/accounts/me", new).status_code == 422
    client.post(issue_link(user=with_password))
    assert client.post("/accounts/me", new).status_code == 302
    assert attempt("another-long-one").status_code == 302


def test_a_token_is_shown_once_stored_hashed_and_revocable(admin):
    browser = signed_in(admin)
    secret = browser.post("/accounts/me/tokens", {"name": "ci"}).context["secret"]
    api = Client(headers={"Authorization": f"Bearer {secret}"})
    assert secret not in str(ApiToken.objects.values().get()) + browser.get("/accounts/me").text
    assert api.get("/api/tokens").json()["items"][0]["name"] == "ci"
    browser.post(f"/accounts/me/tokens/{ApiToken.objects.get().pk}/revoke")
    assert api.get("/api/tokens").status_code == 401


def test_nobody_revokes_someone_elses_token(admin, member):
    Api(admin)
    assert Api(member).delete(f"/api/tokens/{admin.api_tokens.get().pk}").status_code == 404


def test_a_session_does_not_open_the_api(admin):
    assert signed_in(admin).get("/api/projects").json()["error"]["code"] == "unauthorized"


def test_a_wrong_password_is_not_blamed_on_the_case_of_the_name(admin, client):
    page = client.post("/accounts/sign-in", {"username": "Admin", "password": "wrong"}).text
    assert "The user name or the password is wrong." in page
    assert "case-sensitive" not in page
