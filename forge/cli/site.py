"""Commands that need the database: `user`, `token` and `manage`."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from forge_engine.errors import InputError
from forge_engine.home import data_dir

if TYPE_CHECKING:
    from django.contrib.auth.models import User

_ADDRESS_FILE = "address"


def start_django() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "forge.settings")
    import django

    try:
        django.setup()
    except ValueError as error:
        raise InputError(f"A setting in the environment is not valid: {error}") from error


@contextmanager
def database() -> Iterator[None]:
    """Starts Django. A database that is down or full is reported in one sentence."""
    start_django()
    from django.db import DatabaseError, OperationalError, connection

    try:
        yield
    except DatabaseError as error:
        # SQLite reports a damaged file with the base class.
        if type(error) not in (DatabaseError, OperationalError):
            raise
        raise InputError(f"The database cannot be used: {str(error).splitlines()[0]}") from error
    finally:
        connection.close()


@contextmanager
def schema_lock() -> Iterator[None]:
    """Lets one process at a time change the tables. Use it inside `database`."""
    from django.db import connection

    with (data_dir() / "migrate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.vendor == "postgresql":
            # Held until the connection closes, against servers and workers on other machines.
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_lock(hashtext('forge migrate'))")
        yield


def open_database() -> None:
    """Starts Django and brings the database up to date."""
    with database(), schema_lock():
        from django.core.management import call_command
        from django.db import connection
        from django.db.migrations.loader import MigrationLoader

        from forge.backup.archive import unknown

        loader = MigrationLoader(connection)
        if names := unknown(loader, loader.applied_migrations):
            raise InputError(f"The database is from a newer Forge (it has {names[0]}). Upgrade this one.")
        call_command("migrate", verbosity=0, skip_checks=True)


def remember_address(address: str) -> None:
    (data_dir() / _ADDRESS_FILE).write_text(address)


def site_address() -> str:
    """FORGE_URL, or else where the server last listened."""
    from django.conf import settings

    file = data_dir() / _ADDRESS_FILE
    return settings.FORGE_URL or (file.read_text() if file.exists() else "http://127.0.0.1:8000")


def _account(name: str) -> "User":
    """Says when it makes one, since a slip in the name or the data folder would otherwise go unseen."""
    open_database()
    from forge.accounts.credentials import ensure_user, user_named

    if known := user_named(name):
        return known
    account = ensure_user(name)
    click.echo(f"There was no account named {account.username}, so it was created.", err=True)
    return account


@click.command()
@click.argument("name")
def user(name: str) -> None:
    """Create the account if needed, and print a one-time sign-in link."""
    account = _account(name)
    from forge.accounts.credentials import issue_link

    click.echo(site_address() + issue_link(user=account))


@click.command()
@click.argument("name")
def token(name: str) -> None:
    """Create the account if needed, and print a new API token."""
    account = _account(name)
    from forge.accounts.credentials import issue_token

    click.echo(issue_token(user=account, name="forge token"))


@click.command(context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def manage(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands."""
    start_django()
    from django.core.management import execute_from_command_line

    execute_from_command_line(["forge manage", *arguments])
