import json
import threading
from zipfile import ZipFile

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission, User
from django.core.management import call_command
from django.db import connection, models
from django.db.migrations.executor import MigrationExecutor

from experiments.models import Result
from forge.backup import writing
from forge.backup.restoring import restore
from forge.backup.writing import back_up
from forge.jobs import queue
from forge_engine.errors import InputError
from guardrails.guardians.grants import TEST_EXECUTE, grant
from tests.support.cast import signed_in
from tests.support.live import App
from tests.support.runs import finished_run, import_rows, row

pytestmark = pytest.mark.django_db(transaction=True)

TEXTS = ["jane@acme.com", 'tab\t, line\r\n, back\\slash, \\N, "quote"', "안녕\u2028😀", "null", "007"]


def everything():
    found = apps.get_models(include_auto_created=True)
    return {
        model._meta.label: [
            [bytes(value) if isinstance(value, memoryview) else value for value in values]
            for values in model._base_manager.order_by("pk").values_list()
        ]
        for model in found
    }


def empty():
    call_command("flush", interactive=False, verbosity=0)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "forge.backup"


@pytest.fixture
def filled(admin, member, guardian):
    grant(actor=admin, guardian=guardian, user=member)
    App(guardian).traced(*TEXTS)
    return finished_run(guardian, import_rows(guardian, [row(*pair) for pair in enumerate(TEXTS)]))


def rewrite(file, name, change):
    with ZipFile(file) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    with ZipFile(file, "w") as archive:
        for part, data in (parts | {name: change(parts[name])}).items():
            archive.writestr(part, data)


def manifest_with(**fields):
    return lambda data: json.dumps(json.loads(data) | fields)


def test_every_row_comes_back_also_where_permissions_have_other_ids(filled, member, file):
    before = everything()
    back_up(file)
    empty()
    Permission.objects.update(id=models.F("id") + 10_000)
    restore(file)
    assert everything() == before
    assert User.objects.get(pk=member.pk).has_perm(TEST_EXECUTE, filled.guardian)
    assert User.objects.create_user("next").pk > member.pk


def test_a_backup_is_one_moment_and_holds_up_no_writer(filled, file, monkeypatch):
    before, write_table = everything(), writing._write_table

    def delete():
        Result.objects.all().delete()
        User.objects.create_user(f"late{User.objects.count()}")
        connection.close()

    def disturbed(*arguments):
        writer = threading.Thread(target=delete)
        writer.start()
        writer.join()
        return write_table(*arguments)

    monkeypatch.setattr(writing, "_write_table", disturbed)
    back_up(file)
    assert not Result.objects.exists()
    empty()
    restore(file)
    assert everything() == before


def test_a_backup_holds_no_session_and_no_sample_of_the_test_tab(admin, file):
    session = signed_in(admin).session.session_key
    queue.ask("test", "test:1", {"text": "quokka"})
    back_up(file)
    with ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist())).decode()
    assert "admin" in content and session not in content and "quokka" not in content


def test_a_backup_that_fails_leaves_the_last_one_and_nothing_else(admin, file, monkeypatch):
    back_up(file)
    last = file.read_bytes()
    monkeypatch.setattr(writing, "_rows", lambda *_arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        back_up(file)
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == last


def test_a_backup_replaces_no_other_kind_of_file(file):
    file.write_text("precious")
    with pytest.raises(InputError, match="not replaced"):
        back_up(file)
    assert file.read_text() == "precious"


def test_an_installation_with_anything_in_it_is_left_alone(admin, file):
    back_up(file)
    before = everything()
    with pytest.raises(InputError, match="not empty"):
        restore(file)
    assert everything() == before


def test_a_bad_backup_is_refused_and_changes_nothing(filled, file):
    back_up(file)
    good = file.read_bytes()
    empty()
    before = everything()
    for name, change, cause in [
        ("manifest.json", manifest_with(forge_backup=2, forge_version="9.0", tables=7), "from Forge 9.0"),
        ("manifest.json", manifest_with(migrations=[["experiments", "0999_later"]]), "newer one"),
        ("manifest.json", lambda _data: "[]", "damaged"),
        ("tables/experiments_result.jsonl", lambda data: data.partition(b"\n")[2], "damaged"),
        ("tables/auth_user.jsonl", lambda data: data + data, "refused a row of the table auth_user"),
    ]:
        file.write_bytes(good)
        rewrite(file, name, change)
        with pytest.raises(InputError, match=cause):
            restore(file)
        assert everything() == before
    for damaged in (good[: len(good) // 2], good[:200] + bytes(20) + good[220:], b""):
        file.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            restore(file)
    assert everything() == before


@pytest.mark.one_database
def test_a_backup_from_before_a_migration_is_loaded_and_then_migrated(admin, file):
    """Here the old release lacks two apps and a change to the users. tests/releases does so on PostgreSQL."""
    executor = MigrationExecutor(connection)
    try:
        executor.migrate([("sessions", None), ("auth", "0011_update_proxy_permissions"), ("jobs", None)])
        old = back_up(file)
    finally:
        call_command("migrate", verbosity=0)
    assert (
        "jobs_job" not in old.tables
        and ("auth", "0012_alter_user_first_name_max_length") not in old.migrations
    )
    empty()
    restore(file)
    executor = MigrationExecutor(connection)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
    assert User.objects.get().date_joined == admin.date_joined and not queue.waiting()


def test_every_model_has_only_the_kinds_of_column_that_these_tests_move():
    fields = [field for model in apps.get_models() for field in model._meta.local_concrete_fields]
    kinds = {field.get_internal_type() for field in fields if not isinstance(field, models.IntegerField)}
    moved = ("Binary", "Boolean", "Char", "DateTime", "Float", "JSON", "OneToOne", "Text")
    assert kinds <= {"ForeignKey", *(f"{name}Field" for name in moved)}
