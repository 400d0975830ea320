import pytest
from django.contrib.auth.models import User
from django.test import Client

from forge.projects.models import Project
from guardrails.guardians.grants import grant
from tests.support.cast import Api, signed_in

NEWCOMER = {"username": "newcomer", "password1": "a-long-password", "password2": "a-long-password"}


@pytest.fixture
def members(project):
    return f"/api/projects/{project.pk}/members"


@pytest.fixture
def link(admin, project):
    return Api(admin).send(f"/api/projects/{project.pk}/invitations", {"role": "developer"}).json()["url"]


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def test_whoever_creates_a_project_is_its_admin(outsider):
    created = Api(outsider).send("/api/projects", {"name": "고객 지원"}).json()
    assert roles(Project.objects.get(pk=created["id"], name="고객 지원")) == {"outsider": "admin"}


def test_a_token_has_the_rights_that_its_owner_has_now(admin, outsider, members):
    api = Api(outsider)
    assert api.get(members).status_code == 404
    Api(admin).send(members, {"username": "outsider", "role": "admin"})
    assert api.send(members, {"username": "outsider", "role": "member"}).status_code == 201
    assert api.send(members, {"username": "outsider", "role": "admin"}).status_code == 403


def test_the_last_admin_can_neither_leave_nor_step_down(admin, members):
    assert Api(admin).delete(f"{members}/admin").status_code == 409
    assert Api(admin).send(members, {"username": "admin", "role": "member"}).status_code == 409


def test_an_unknown_user_is_not_created_by_a_typo(admin, members):
    assert Api(admin).send(members, {"username": "nobody", "role": "member"}).status_code == 400


def test_grants_end_with_the_membership(admin, member, guardian, members):
    grant(actor=admin, guardian=guardian, user=member)
    Api(admin).delete(f"{members}/member")
    assert not guardian.grants.exists()


def test_an_invitation_survives_being_opened_and_works_once(project, link, client):
    assert client.get(link).status_code == 200
    assert client.post(link, NEWCOMER).status_code == 302
    assert Client().post(link, NEWCOMER | {"username": "second"}).status_code == 404
    assert roles(project) == {"admin": "admin", "newcomer": "developer"}
    assert not User.objects.filter(username="second").exists()


def test_an_invitation_cannot_take_over_an_account(link, client):
    assert client.post(link, NEWCOMER | {"username": "admin"}).status_code == 422


def test_someone_signed_in_joins_with_their_own_account(project, outsider, link):
    signed_in(outsider).post(link)
    assert roles(project)["outsider"] == "developer"


def test_an_invitation_ends_when_its_sender_is_no_longer_an_admin(admin, member, members, link, client):
    for username, role in (("member", "admin"), ("admin", "member")):
        Api(admin).send(members, {"username": username, "role": role})
    assert client.get(link).status_code == 404


def test_a_project_with_a_guardian_is_not_deleted(admin, project, guardian):
    assert Api(admin).delete(f"/api/projects/{project.pk}").status_code == 409
    guardian.delete()
    assert Api(admin).delete(f"/api/projects/{project.pk}").status_code == 204


def test_the_activity_record_says_who_published_and_pinned(member, project, guardian):
    entries = Api(member).get(f"/api/projects/{project.pk}/activity").json()["items"]
    assert {("admin", "published", "pii"), ("admin", "pinned", "pii")} <= {
        (entry["actor"], entry["verb"], entry["name"]) for entry in entries
    }
    assert "v1 · chat" in signed_in(member).get(f"/console/projects/{project.pk}/activity").text


def test_a_stale_row_does_not_bring_a_removed_member_back(admin, project, member, members):
    address = f"/console/members/{member.memberships.get().pk}/role"
    Api(admin).delete(f"{members}/member")
    assert signed_in(admin).post(address, {"role": "developer"}).status_code == 404
    assert "member" not in roles(project)


def test_adding_someone_who_is_there_keeps_their_role(admin, project, developer):
    typed = {"username": "Developer", "role": "member"}
    assert "already" in signed_in(admin).post(f"/console/projects/{project.pk}/members/new", typed).text
    assert roles(project)["developer"] == "developer"


def test_being_added_to_a_project_breaks_no_token(developer, policy, outsider, other_project):
    before = Api(developer)
    Api(outsider).send(
        f"/api/projects/{other_project.pk}/members", {"username": "developer", "role": "admin"}
    )
    assert before.get("/api/policies").json()["items"][0]["name"] == "pii"
    assert [one["default"] for one in before.get("/api/projects").json()["items"]] == [True, False]
    assert Api(developer).get("/api/policies").status_code == 400


def sign_in_link(admin, user, project):
    return signed_in(admin).post(f"/console/members/{user.memberships.get(project=project).pk}/link")


def test_an_admin_makes_a_sign_in_link_for_someone_who_is_in_no_other_project(admin, project, member, client):
    client.post(sign_in_link(admin, member, project).context["secret"])
    assert client.get("/accounts/me").context["user"] == member


def test_an_admins_link_gives_no_way_into_another_project(admin, project, member, outsider, other_project):
    early, client = sign_in_link(admin, member, project).context["secret"], Client()
    Api(outsider).send(f"/api/projects/{other_project.pk}/members", {"username": "member", "role": "admin"})
    client.post(early)
    assert client.get("/accounts/me").status_code == 302
    assert sign_in_link(admin, member, project).status_code == 409


def test_an_admin_cannot_claim_an_account_that_was_never_used(admin, project, members):
    unused = User.objects.create_user("unused")
    Api(admin).send(members, {"username": "unused", "role": "member"})
    assert sign_in_link(admin, unused, project).status_code == 409


def test_an_invitation_promises_no_new_role_to_someone_in_the_project(member, outsider, link):
    page = signed_in(member).get(link).text
    assert "already, with the role Member" in page
    assert "Join as" not in page
    assert "Join as outsider" in signed_in(outsider).get(link).text


def test_deleting_a_project_is_offered_only_once_it_has_no_guardian(admin, project, guardian):
    browser, address = signed_in(admin), f"/console/projects/{project.pk}/delete"
    page = browser.get(address).text
    assert ("Guardians first" in page, "Delete the project</button>" in page) == (True, False)
    guardian.delete()
    page = browser.get(address).text
    assert ("Guardians first" in page, "Delete the project</button>" in page) == (False, True)
