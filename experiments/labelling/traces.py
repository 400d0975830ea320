"""Copies the stored text of live traces into a dataset, as unreviewed items."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import NamedTuple

import msgspec
from django.core.exceptions import PermissionDenied
from django.utils.translation import gettext as _

from experiments.datasets import items, notes
from experiments.datasets import services as datasets
from experiments.datasets.versions import retrying_if_busy
from experiments.models import Dataset
from forge.projects.models import Membership
from forge_engine.errors import InputError
from forge_engine.harness.corpus.identity import content_id
from forge_engine.harness.corpus.items import UNREVIEWED
from forge_engine.harness.corpus.rows import item_from
from forge_engine.sample import Sample, stage_problem
from guardrails.live import traffic
from guardrails.live.monitor.filters import LiveTraceFilter

from .suggestions import stages_for

MOST_TRACES = 10_000
_MOST_BYTES = 32 * 2**20


class TakenTraces(NamedTuple):
    read: int
    added: int
    #: Traces that cannot be items: they hold a NUL character, say, or name a stage that is gone.
    unusable: int


class _NoneNew(Exception):
    """Takes back a version that would be the same as the last."""


def _lines(dataset: Dataset, chosen: LiveTraceFilter, most: int) -> Iterator[tuple[str, bytes] | None]:
    """For each trace, its content's id and a line of JSONL, or None."""
    assert dataset.guardian
    usual, stages = stages_for(dataset)
    for trace, sample, _masked in traffic.stored_calls(
        traffic.traces_with_text(dataset.guardian, chosen)[:most]
    ):
        # An uploaded log of the same call names no stage, and the two should be one item.
        plain = Sample(
            text=sample.text,
            messages=sample.messages,
            system=sample.system,
            context=sample.context,
            stage=None if trace.stage == usual else trace.stage,
        )
        row, line = msgspec.to_builtins(plain) | {"expected_action": UNREVIEWED}, None
        with suppress(InputError):
            if not stage_problem(item_from(row | {"id": "-"}), usual, stages):
                line = content_id(plain), msgspec.json.encode(row)
        yield line


def take_traces(
    membership: Membership, dataset: Dataset, chosen: LiveTraceFilter, *, most: int, replace_identifiers: bool
) -> TakenTraces:
    """The newest `most`. A sample that the dataset has is not added again, and keeps its label."""
    if not membership.is_developer:
        raise PermissionDenied(_("Reading the stored text of live traces needs the role Developer."))
    if dataset.guardian is None:
        raise InputError(_("Only a Guardian's dataset can take live traces."))
    lines, read, unusable, size = dict[str, bytes](), 0, 0, 0
    # Once its identifiers are replaced, a sample would no longer be found among the dataset's.
    known = set(map(content_id, items.all_items(datasets.version_of(dataset)))) if replace_identifiers else ()
    for line in _lines(dataset, chosen, most):
        read, unusable = read + 1, unusable + (line is None)
        if line and line[0] not in lines and line[0] not in known:
            lines[line[0]] = line[1]
            if (size := size + len(line[1])) > _MOST_BYTES:
                break

    def write() -> int:
        file = BytesIO(b"\n".join(lines.values()))
        corpus = datasets.open_corpus(dataset, file, "traces.jsonl", replace_identifiers=replace_identifiers)
        note = notes.automatic("took_traces")
        with suppress(_NoneNew), datasets.next_version(dataset, author=membership.user, note=note) as writer:
            writer.add_all(corpus.batches())
            writer.replaced_identifiers = replace_identifiers
            if not writer.changes.added.count:
                raise _NoneNew
        return writer.changes.added.count

    return TakenTraces(read, retrying_if_busy(dataset, write) if lines else 0, unusable)
