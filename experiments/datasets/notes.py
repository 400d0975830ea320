"""A version's note: its author's own words, or sentences that each reader gets in their language."""

from django.utils.translation import gettext_lazy as _

from experiments.models import DatasetVersion
from forge.web.templatetags.console import WORDS

#: A key of `_SENTENCES` under `kind`, and the values of its placeholders.
NoteSentence = dict[str, str]
VersionNote = str | list[NoteSentence]

# Stored versions hold these keys.
_SENTENCES = {
    "added": _("Items added: %(count)s."),
    "removed": _("Items removed: %(count)s."),
    "relabelled": _("Items relabelled: %(count)s."),
    "edited": _("Items edited: %(count)s."),
    "waived": _("Waivers given, changed or ended: %(count)s."),
    "moved": _("Items moved into or out of the hold-out: %(count)s."),
    "added_one": _("Added %(id)s."),
    "removed_one": _("Removed %(id)s."),
    "restored_one": _("Restored %(id)s."),
    "relabelled_one": _("Relabelled %(id)s from %(old)s to %(new)s."),
    "edited_one": _("Edited %(id)s."),
    "held_out": _("Holds out %(share)s of the items."),
    "copied": _("A copy of %(name)s."),
    "left_out": _("Skipped rows accepted as left out: %(count)s."),
    "took_traces": _("Took items from live traces."),
}
_LABELS = ("old", "new")


def automatic(kind: str, **values: str) -> list[NoteSentence]:
    return [{"kind": kind, **values}]


def worded(sentence: NoteSentence) -> str:
    labels = {name: WORDS[sentence[name]] for name in _LABELS if name in sentence}
    return _SENTENCES[sentence["kind"]] % (sentence | labels)


def write(version: DatasetVersion, note: VersionNote) -> None:
    """Leaves the saving to the caller."""
    version.note, version.automatic_note = (note, []) if isinstance(note, str) else ("", note)


def read(version: DatasetVersion) -> str:
    return version.note or " ".join(map(worded, version.automatic_note))
