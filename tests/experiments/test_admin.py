import pytest
from django.contrib.auth.models import User
from django.test import Client

from experiments.models import Dataset, Experiment, Result
from guardrails.guardians.grants import grant
from tests.support.cast import Api, run_jobs, signed_in
from tests.support.datasets import contents, file, make

ADD = "/admin/experiments/dataset/add/"


@pytest.fixture
def objects(admin, guardian, policy):
    dataset = make(guardian, name="<b>cases</b>")
    Api(admin).send(f"/api/guardrail/{guardian.pk}/eval", {"corpus_id": dataset.pk})
    run_jobs()
    rows = (dataset, Experiment.objects.get(), Result.objects.first(), policy.versions.get())
    return {f"/admin/{row._meta.app_label}/{row._meta.model_name}/": row.pk for row in rows}


def test_a_member_reads_everything_and_no_one_changes_it(member, admin, objects):
    reader, boss = signed_in(member), signed_in(admin)
    for base, pk in objects.items():
        for url in (base, f"{base}{pk}/change/", f"{base}{pk}/history/"):
            page = reader.get(url)
            assert (url, page.status_code, "<b>cases" in page.text) == (url, 200, False)
        assert reader.post(f"{base}add/").status_code == 403
        assert reader.post(f"{base}{pk}/delete/", {"post": "yes"}).status_code == 403
        assert boss.post(f"{base}{pk}/change/", {"name": "x"}).status_code == 403
        if "dataset" not in base:
            assert boss.post(f"{base}{pk}/delete/", {"post": "yes"}).status_code == 403
    assert "my bluebird" in reader.get("/admin/experiments/result/").text


def test_a_superuser_from_another_project_sees_nothing(outsider, other_project, project, objects):
    User.objects.filter(pk=outsider.pk).update(is_superuser=True, is_staff=True)
    client = signed_in(outsider)
    for base, pk in objects.items():
        assert f"/{pk}/change/" not in client.get(base).text
        assert {
            client.get(f"{base}{pk}/{action}/").status_code for action in ("change", "history", "delete")
        } == {404}
    assert "bluebird" not in client.get("/admin/experiments/result/").text
    assert (
        client.get(f"/admin/experiments/result/?experiment={Experiment.objects.get().pk}").status_code == 404
    )
    assert client.post(ADD, {"project": project.pk, "name": "x", "file": file()}).status_code == 404
    for url in ("/admin/auth/user/", "/admin/password_change/", "/admin/r/1/1/", "/admin/autocomplete/"):
        assert client.get(url).status_code == 404


@pytest.mark.parametrize("url", ["/admin/", "/admin/login/", ADD])
def test_signed_out_visitors_go_to_the_consoles_sign_in_page(db, url):
    assert Client().get(url).url.startswith("/accounts/sign-in?next=/admin/")


def test_someone_with_no_project_finds_no_admin(outsider):
    assert signed_in(outsider).get("/admin/").status_code == 404


def test_a_developer_uploads_and_deletes_a_corpus(developer, project):
    client = signed_in(developer)
    assert client.post(ADD, {"project": project.pk, "name": "Bad name", "file": file()}).status_code == 422
    assert client.post(ADD, {"project": project.pk, "name": "cases", "file": file()}).status_code == 302
    corpus = Dataset.objects.get(kind="saved", project=project)
    assert len(contents(corpus)) == 3
    client.post(f"/admin/experiments/dataset/{corpus.pk}/delete/")
    assert not Dataset.objects.exists()


def test_a_grant_allows_uploads_to_that_guardian_only(admin, member, project, guardian):
    client, fields = signed_in(member), {"project": project.pk, "name": "cases"}
    assert client.get(ADD).status_code == 403
    grant(actor=admin, guardian=guardian, user=member)
    assert client.post(ADD, fields | {"file": file()}).status_code == 403
    assert (
        client.post(ADD, fields | {"file": file(), "guardian": guardian.pk, "goal": "80"}).status_code == 302
    )
    assert Dataset.objects.get(guardian=guardian).goal == 0.8


def test_a_list_cannot_be_filtered_on_any_column(member):
    client = signed_in(member)
    assert client.get("/admin/experiments/experiment/?status__exact=queued&q=a").status_code == 200
    assert client.get("/admin/experiments/dataset/?name__regex=(").status_code == 400


def test_a_result_is_named_by_its_run_and_position(member, objects):
    result = Result.objects.first()
    page = signed_in(member).get(f"/admin/experiments/result/{result.pk}/change/").text
    assert "<h1>Result</h1>" in page
    assert f"<h2>#{result.experiment_id} · {result.position}</h2>" in page
