"""Groups samples that are nearly the same, by MinHash over runs of five letters."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from forge_engine.sample import Sample
from forge_engine.stages import STAGES, Stages

from .examples import texts_of
from .features import chunks

_HASHES = 32
_BAND = 4
#: Two texts agree on about as large a share of their hashes as of their runs of letters.
_LEAST_AGREEING = 26
_NUMBER = re.compile("[0-9]+")


def _signatures(texts: Sequence[str]) -> NDArray[np.uint32]:
    multipliers = np.random.RandomState(0).randint(2**32, size=_HASHES, dtype=np.uint32) | np.uint32(1)
    blocks = [np.zeros((0, _HASHES), np.uint32)]
    for chunk in chunks([_NUMBER.sub("0", text) for text in texts]):
        runs = chunk.letter_runs()[-1].astype(np.uint32) + np.uint32(1)
        blocks.append(
            np.stack([np.minimum.reduceat(runs * one, chunk.starts) for one in multipliers], axis=1)
        )
    return np.concatenate(blocks)


def text_groups(texts: Sequence[str]) -> list[int]:
    """Each text joins an earlier group whose first text it resembles, so that groups cannot drift."""
    signatures = _signatures(texts)
    leaders: dict[bytes, int] = {}
    groups = []
    for index, bands in enumerate(signatures.view(f"V{_BAND * 4}").tolist()):
        candidates = sorted({leaders[band] for band in bands if band in leaders})
        near = (
            at
            for at in candidates
            if np.count_nonzero(signatures[at] == signatures[index]) >= _LEAST_AGREEING
        )
        groups.append(next(near, index))
        if groups[-1] == index:
            leaders.update(dict.fromkeys(bands, index))
    return groups


def duplicate_groups(samples: Sequence[Sample], stage: str = "input", stages: Stages = STAGES) -> list[int]:
    """For each sample, the index of the first one that is nearly the same. Numbers make no difference."""
    # A conversation's opening is often shared by all of them, so it is told by its last text.
    return text_groups([texts_of(sample, stage, stages)[-1] for sample in samples])
