"""The preview's questions about a file, and their answers as a browser sends them."""

from typing import Any, NamedTuple

from django.http import QueryDict
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from forge_engine.harness.corpus.fields.columns import MAPPABLE, Columns, has_text
from forge_engine.harness.corpus.fields.labels import LABELS
from forge_engine.harness.corpus.options import ReadOptions
from forge_engine.harness.corpus.reading import Summary

#: The answer that no column holds a field. A column cannot have a blank name.
NO_COLUMN = " "
_TITLES = {
    "text": _("Text"),
    "messages": _("Conversation"),
    "expected_action": _("Label"),
    "id": _("Id"),
    "category": _("Category"),
    "stage": _("Stage"),
    "role": _("Speaker's role"),
    "system": _("System prompt"),
    "context": _("Context"),
    "reason": _("Reason"),
    "expected_codes": _("Expected codes"),
    "must_hide": _("Must hide"),
    "must_keep": _("Must keep"),
    "split": _("Split"),
    "waiver": _("Waiver"),
    "waiver_until": _("Waived until"),
    "labelled_by": _("Labelled by"),
}
_ALWAYS_SHOWN = ("text", "messages", "expected_action", "id", "category")
_MOST_NUMBERED = 20


class ColumnQuestion(NamedTuple):
    field: str
    title: Any
    #: The user's answer: a column, NO_COLUMN, or None for the one that is `recognised`.
    chosen: str | None
    recognised: str | None


def answers_in(data: QueryDict) -> ReadOptions:
    mapping = {
        field: "" if column == NO_COLUMN else column for field in MAPPABLE if (column := data.get(field))
    }
    meanings = zip(data.getlist("word"), data.getlist("meaning"), strict=False)
    labels = {word: label for word, label in meanings if label}
    return ReadOptions(mapping, labels, data.get("label_all") or None, data.getlist("sheet"))


def _prompt(summary: Summary, reading: ReadOptions) -> str:
    """What the user has yet to say of a file whose columns have names of its own."""
    if summary.has_doubtful_ids:
        return gettext(
            "Many rows are skipped because their id repeats. If that column names a user or a session "
            "and not the row, choose “Leave out” under Id to keep them."
        )
    sheets = [sheet for sheet in summary.sheets if sheet.wanted and sheet.columns]
    if not sheets or not all(sheet.problem for sheet in sheets):
        return ""
    with_text = [sheet for sheet in sheets if has_text(sheet.found)]
    if not with_text:
        return gettext("Choose the column that holds the text, or the conversation.")
    if not reading.label_all and not any("expected_action" in sheet.found for sheet in with_text):
        return gettext("Choose the column that holds the label, or one label for all.")
    return ""


def questions_on(summary: Summary, reading: ReadOptions) -> dict[str, Any]:
    """The template's context."""
    columns = list(dict.fromkeys(name for sheet in summary.sheets for name in sheet.columns))
    usual = Columns().find(columns)
    chosen = {field: column or NO_COLUMN for field, column in reading.mapping.items()}
    asked = [
        ColumnQuestion(field, title, chosen.get(field), usual.get(field)) for field, title in _TITLES.items()
    ]
    shown = {q.field for q in asked if q.field in _ALWAYS_SHOWN or q.chosen or q.recognised}
    # The first row may be no header, and then the columns go by their numbers.
    tables = [sheet for sheet in summary.sheets if sheet.is_table and (sheet.problem or chosen)]
    width = max((sum("." not in name for name in sheet.columns) for sheet in tables), default=0)
    words = sorted(summary.words.items(), key=lambda entry: -entry[1].count)
    return {
        "prompt": _prompt(summary, reading),
        "columns": columns,
        "numbered": [str(n) for n in range(1, min(width, _MOST_NUMBERED) + 1) if str(n) not in columns],
        "main_questions": [question for question in asked if question.field in shown],
        "other_questions": [question for question in asked if question.field not in shown],
        "words": [(w, use, reading.labels.get(w)) for w, use in words if not w or w not in LABELS],
    }
