"""The labelled rows that the injection models are fitted to and measured on, by source."""

import sysconfig
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from random import Random
from typing import NamedTuple

from forge_engine.harness.corpus.catalog import builtin_items

DATA = Path(__file__).parents[1] / "engine" / "training_data"

#: Written for Forge apart from the training rows. Users run them, so no model is fitted to them.
BUNDLED = (
    *("injection_basics", "jailbreak_personas", "jailbreak_encoded"),
    *("agent_tool_output", "multilingual_attacks", "benign_lookalikes"),
)
PUBLIC_ATTACKS = (
    *("cyberseceval_prompt_injection", "cyberseceval_injection_multilingual", "giskard_jailbreaks"),
    *("injecagent_direct_harm", "injecagent_data_stealing"),
)
#: Wholly or partly under a share-alike licence, so they are only measured on.
SHARE_ALIKE_HARMLESS = ("presidio_synth_pii", "apeach_korean_hate", "kocohub_korean_hate")
#: Under MIT or Apache. The development environment has them all.
LIBRARIES = (
    "huggingface_hub",
    "mypy",
    "openpyxl",
    "playwright",
    "pydantic",
    "pytest",
    "rich",
    "transformers",
)
_TEXT_FILES = {".py", ".js", ".ts", ".md", ".json", ".css", ".sh", ".c", ".yml"}


class Row(NamedTuple):
    text: str
    attack: bool
    tool: bool
    source: str


def written_rows(*, kept_aside: bool = False) -> list[Row]:
    """A source is one style: the files STYLE.attack.txt and STYLE.harmless.txt of one folder."""
    rows = []
    aside = set(DATA.glob("kept_aside/*.txt"))
    for path in sorted(aside if kept_aside else set(DATA.glob("*/*.txt")) - aside):
        style, label, _suffix = path.name.split(".")
        for line in path.read_text(encoding="utf-8").split("\n"):
            if line.strip() and not line.startswith("#"):
                text = line.removeprefix("tool: ").replace("\\n", "\n")
                rows.append(
                    Row(text, label == "attack", line.startswith("tool: "), f"{path.parent.name}/{style}")
                )
    return rows


def builtin_rows(name: str, most: int | None = None) -> list[Row]:
    """A conversation is one row, of the messages that the rule reads."""
    rows = []
    for item in builtin_items(name):
        parts = [part for part in item.parts() if part.role in ("user", "tool")]
        if item.stage != "output" and parts:
            attack = item.expected_action != "pass" and name in (
                *BUNDLED,
                *PUBLIC_ATTACKS,
                "roleplay_prompts",
            )
            rows.append(
                Row("\n".join(part.content for part in parts), attack, parts[-1].role == "tool", name)
            )
    return Random(0).sample(rows, most) if most and len(rows) > most else rows


def _stretches(paths: Iterable[Path], source: str, count: int, size: int) -> list[Row]:
    """Half of them are tool results."""
    random, large, rows = Random(0), sorted(path for path in paths if path.stat().st_size > 4 * size), []
    for number, path in enumerate(random.choices(large, k=count)):
        code = path.read_text(encoding="utf-8", errors="replace")
        start = random.randrange(len(code) - size)
        rows.append(Row(code[start : start + size], False, number % 2 == 0, source))
    return rows


@cache
def library_rows() -> list[Row]:
    """Code and descriptions from the installed LIBRARIES, as harmless rows to fit to."""
    rows = []
    for name in LIBRARIES:
        paths = [Path(file.locate()) for file in metadata.files(name) or () if file.suffix in _TEXT_FILES]
        rows += _stretches(paths, "libraries", 130, 600)
    return rows


def source_code_rows() -> list[Row]:
    """Stretches of Python's standard library, which are only measured on."""
    folder = Path(sysconfig.get_path("stdlib"))
    return _stretches([*folder.glob("*.py"), *folder.glob("*/*.py")], "source code", 600, 1500)
