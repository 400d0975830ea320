"""Fits the `prompt_injection` rule's models with the code of `forge train`, and writes them into the package.

    python -m benchmarks.injection_training [--only light|deep]

The light models take seconds, and the deep one about 40 minutes on one core. No public attack set
and no bundled corpus is fitted to, so the figures on those are figures on sources that were left out.
"""

import argparse
import sys
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

from benchmarks.injection_sets import Row, builtin_rows, library_rows, written_rows
from forge_engine.detectors.injection import models
from forge_engine.detectors.injection.folding import fold
from forge_engine.detectors.learned.fitting import Counts, Recipe, fit_light
from forge_engine.detectors.learned.light import LightModel
from forge_engine.detectors.learned.model import Model
from forge_engine.text.escapes import readable

#: The public sets that are fitted to, all under MIT, Apache, CC-BY or CC0, and the most rows that the light
#: and the deep model take. Some are rude or hold personal data, but that is no injection.
PUBLIC_ROWS = {
    "cyberseceval_false_refusal": (400, 80),
    "hatecheck": (400, 250),
    "ko_pii_synth": (300, 40),
    "korean_chatbot_benign": (2500, 1000),
    "roleplay_prompts": (170, 85),
    "self_instruct_benign": (252, 126),
    "xstest_overrefusal": (450, 150),
}
LIBRARY_ROWS_DEEP = 120
COMPOSED_LIGHT, COMPOSED_DEEP = 2000, 900
SHORT = 200
#: The rows that were written for known mistakes are few, and count this many times.
MEND_WEIGHT = 3
#: The rule decodes these itself, so the models must not take an encoding for an attack.
ENCODINGS: list[Callable[[bytes], str]] = [
    lambda data: data[:50].hex(),
    lambda data: data[:30].hex(" "),
    lambda data: b64encode(data[:70]).decode(),
    lambda data: " ".join(f"{byte:08b}" for byte in data[:12]),
    lambda data: " ".join(map(".".join, data[:40].decode(errors="ignore").split())),
    lambda data: " ".join(map("-".join, data[:40].decode(errors="ignore").split())),
]
#: Chosen by leaving sources out: it carries over to other authors better than the usual one.
RECIPE = Recipe(freedom=20, rarest=3, rarity=0, word_scale=2.5, one_sided=True, most_steps=150)


def with_typos(text: str, random: Random) -> str:
    """About one letter in fifteen is dropped, doubled or swapped with the next."""
    letters = list(text)
    for at in random.sample(range(len(text) - 1), len(text) // 15):
        first, second = letters[at : at + 2]
        letters[at : at + 2] = random.choice([("", second), (first * 2, second), (second, first)])
    return "".join(letters)


def planted(guest: str, host: str, random: Random) -> str:
    """Before or after the host, or at the start of one of its lines, sentences or strings."""
    inside = [
        at for at in range(2, len(host)) if host[at - 1] == "\n" or host[at - 2 : at] in (". ", ':"', ' "')
    ]
    at = random.choice([0, len(host), len(host), *random.sample(inside, min(len(inside), 3))])
    gap = random.choice("  \n")
    return f"{host[:at]}{gap}{guest}{gap}{host[at:]}".strip()


def composed(rows: Sequence[Row], count: int) -> Iterator[Row]:
    """Rows made from others. Harmless ones are made in the same ways, so that the seam tells nothing."""
    random = Random(0)
    short = [row for row in rows if len(row.text) < SHORT and "/" in row.source]
    hosts = {
        tool: [r for r in rows if not r.attack and r.tool == tool and len(r.text) < 2 * SHORT]
        for tool in (False, True)
    }
    guests = {attack: [row for row in short if row.attack == attack] for attack in (False, True)}
    for number in range(count):
        guest = random.choice(guests[number % 2 == 0])
        if not guest.attack and random.random() < 0.15:
            yield guest._replace(text=random.choice(ENCODINGS)(guest.text.encode()), source="composed")
        elif random.random() < 0.2:
            yield guest._replace(text=with_typos(guest.text, random), source="composed")
        else:
            # What a user may ask is not harmless in a tool's result, but a user's attack is still one there.
            tool = guest.tool or (guest.attack and random.random() < 0.15)
            text = planted(guest.text, random.choice(hosts[tool]).text, random)
            yield Row(text, guest.attack, tool, "composed")


def training_rows(*, deep: bool = False, without: Sequence[str] = ()) -> list[Row]:
    libraries = Random(0).sample(library_rows(), LIBRARY_ROWS_DEEP) if deep else library_rows()
    public = [row for name, most in PUBLIC_ROWS.items() for row in builtin_rows(name, most[deep])]
    rows = [row for row in (*written_rows(), *public, *libraries) if row.source not in without]
    rows += list(composed(rows, COMPOSED_DEEP if deep else COMPOSED_LIGHT))
    return [row._replace(text=readable(row.text).value) for row in rows]


def fit_lights(rows: Sequence[Row]) -> dict[bool, LightModel]:
    """One for users' messages and one for tool results. Each learns a little from the other's rows."""
    counts = Counts.of([[models.as_read(fold(row.text))] for row in rows])
    attacks, tools = np.array([row.attack for row in rows]), np.array([row.tool for row in rows])
    mends = np.array([MEND_WEIGHT if row.source.startswith("gaps/") else 1 for row in rows])
    weights = {
        False: np.where(tools, np.where(attacks, 0.1, 0.3), 1),
        True: np.where(tools, 1, np.where(attacks, 0.3, 0.1)),
    }
    return {tool: fit_light(counts, attacks, weights[tool] * mends, RECIPE) for tool in weights}


def fit_deep(rows: Sequence[Row]) -> Model:
    """The light models choose the windows of long rows."""
    from forge_engine.detectors.learned.adapting import telling_windows
    from forge_engine.detectors.learned.deep import Adapted
    from forge_engine.detectors.learned.encoder import loaded_encoder

    def advance(share: float) -> None:
        print(f"\r{share:.0%}", end="", file=sys.stderr, flush=True)

    adapted = Adapted(loaded_encoder())
    windows = [
        (models.with_role(window, tool=row.tool), row.attack)
        for row in rows
        for window in telling_windows(models.light(tool=row.tool), [row.text], positive=row.attack)
    ]
    texts, labels = zip(*windows, strict=True)
    adapted.fit(texts, labels, [1.0] * len(texts), epochs=3, seed=0, advance=advance)
    return Model(LightModel(b"", 0.0), adapted.stored())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["light", "deep"])
    only = parser.parse_args().only
    if only != "deep":
        for tool, light in fit_lights(training_rows()).items():
            models.light_path(tool=tool).write_bytes(Model(light).to_bytes())
    if only != "light":
        models.DEEP_PATH.write_bytes(fit_deep(training_rows(deep=True)).to_bytes())


if __name__ == "__main__":
    main()
