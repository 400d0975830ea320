"""The `forge` command. A subcommand's module is imported only when it is needed."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import click

from forge import __version__

COMMANDS = {
    "serve": "serve:serve",
    "worker": "serve:worker",
    "user": "site:user",
    "token": "site:token",
    "check": "check:check",
    "eval": "evaluate:evaluate",
    "compare": "compare:compare",
    "corpora": "corpora:corpora",
    "backup": "backup:backup",
    "restore": "backup:restore",
    "manage": "site:manage",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name].split(":")
        command: click.Command = getattr(import_module(f"forge.cli.{module}"), name)
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="forge")
def forge() -> None:
    """Prove a guardrail policy before real traffic meets it."""


def _refuse(message: object) -> int:
    click.echo(f"forge: {message}", err=True)
    return 2


def _guardrails_is_ours() -> bool:
    """guardrails-ai and openai-guardrails install a package of the same name over Forge's empty one."""
    spec = find_spec("guardrails")
    return bool(spec and spec.origin and Path(spec.origin).stat().st_size == 0)


def _run() -> int:
    if not _guardrails_is_ours():
        return _refuse("Another package named 'guardrails' is installed; give Forge its own environment.")
    from guardrails.engine.errors import InputError

    try:
        return forge.main(prog_name="forge", standalone_mode=False) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return 2
    except click.ClickException as error:
        return _refuse(error.format_message())
    except click.Abort:
        return 130
    except InputError as error:
        return _refuse(error)
    except OSError as error:
        return _refuse(f"{error.filename}: {error.strerror}." if error.filename else error)


def collect_garbage_seldom() -> None:
    """A batch makes thousands of short-lived objects and no cycles, so collecting often only costs time."""
    gc.set_threshold(50_000)


def main() -> None:
    """Exits 0 when fine, 1 when a gate failed and 2 on bad usage or input."""
    collect_garbage_seldom()
    sys.exit(_run())
