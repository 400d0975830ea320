"""The evidence report: one printable page that needs no other file and holds no sample text."""

import gettext
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from hashlib import file_digest, sha256
from html import escape
from pathlib import Path

from forge_engine import __version__
from forge_engine.errors import _, use_translator
from forge_engine.harness.scoring.gates import headline, judged
from forge_engine.harness.scoring.report import Floors, Report
from forge_engine.policy import ParsedPolicy

from . import sections
from .blocks import Block, Heading, Table, printable, without_empty_tables

_LOCALE = Path(__file__).with_name("locale")
_STYLE = Path(__file__).with_name("evidence.css").read_text("utf-8")
#: The part of a content security policy that allows the page's own style sheet.
STYLE_SOURCE = f"style-src 'sha256-{b64encode(sha256(_STYLE.encode()).digest()).decode()}'"
_MOST_CATEGORIES = 200
_MOST_FAILURES = 20
_MOST_WAIVERS = 1000


@contextmanager
def translated(language: str) -> Iterator[None]:
    """For the command line, which otherwise speaks English. The console has its own translator."""
    catalogue = gettext.translation("engine", _LOCALE, [language], fallback=language == "en")
    previous = use_translator(catalogue.gettext)
    try:
        yield
    finally:
        use_translator(previous)


def _facts(rows: Sequence[tuple[str, object]]) -> Table:
    return Table(["", ""], rows)


def what_ran(facts: Sequence[tuple[str, object]]) -> list[Block]:
    return [Heading(_("What ran")), _facts(facts)]


def rule_list(policies: Sequence[ParsedPolicy]) -> list[Block]:
    """Without the rules' own values, since a keyword may be as secret as a sample."""
    stages = {"both": _("all stages")}
    rows = [
        (
            one.name,
            rule.code,
            rule.type,
            sections.action_name(rule.action),
            stages.get(rule.stage, rule.stage),
        )
        for one in policies
        for rule in one.rules
    ]
    return [Heading(_("Rules")), Table([_("Policy"), _("Rule"), _("Type"), _("Action"), _("Stage")], rows)]


def identified(name: str) -> str:
    """A file with its hash, so that a reader can check which one ran. Any other name stays as it is."""
    if not (path := Path(name)).is_file():
        return name
    with path.open("rb") as file:
        return f"{path.name} (SHA-256 {file_digest(file, 'sha256').hexdigest()})"


def not_on_a_server() -> str:
    return _("This run was made outside a server, so it does not show what is live or who approved it.")


def moment(when: datetime | None) -> str:
    return f"{when.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if when else "-"


def _text(text: str) -> str:
    return escape(printable(text))


def _table(table: Table) -> str:
    (header, *rows), figures = table.grid()

    def row(tag: str, cells: Sequence[str]) -> str:
        classes = (' class="figure"' * is_figure for is_figure in figures)
        # A narrow screen has no room for the header, and puts each column's name beside its cell.
        labels = (f' data-label="{_text(name)}"' if name and tag == "td" else "" for name in header)
        drawn = (
            f"<{tag}{label}{kind}>{_text(cell)}</{tag}>"
            for cell, kind, label in zip(cells, classes, labels, strict=True)
        )
        return f"<tr>{''.join(drawn)}</tr>\n"

    opening = f"<table><thead>{row('th', header)}</thead>" if any(header) else '<table class="facts">'
    return (
        f'<div class="table">{opening}<tbody>{"".join(row("td", one) for one in rows)}</tbody></table></div>'
    )


def _drawn(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h2>{_text(block.text)}</h2>"
    return _table(block) if isinstance(block, Table) else f"<p>{_text(block)}</p>"


def _gate(report: Report, floors: Floors) -> str:
    reasons = "".join(f"<li>{_text(reason)}</li>" for reason in report.gate.reasons)
    state = "passed" if report.gate.passed else "failed"
    listed = reasons and f"<ul>{reasons}</ul>"
    return f'<div class="gate {state}"><strong>{_text(headline(report, floors))}</strong>{listed}</div>'


def _limits(report: Report, gaps: Sequence[str]) -> Iterator[Block]:
    yield Heading(_("Caveats, and what was not measured"))
    yield from report.notices
    if report.skipped:
        yield _("Rows that were skipped and so never checked: %(count)s.") % {"count": f"{report.skipped:,}"}
    if not report.splits:
        yield _("The run has no separate hold-out figures, so tuning on these items may flatter its scores.")
    yield from gaps
    yield _("The scores hold for these items. Traffic that is unlike them may fare differently.")


def _blocks(report: Report, floors: Floors, about: Sequence[Block], gaps: Sequence[str]) -> Iterator[Block]:
    yield from about
    required = sections.floor_list(floors)
    for name, dataset in (report.datasets or {}).items():
        required += [(f"{name}: {label}", limit) for label, limit in sections.floor_list(dataset.floors)]
    if required:
        yield from (Heading(_("Goal and floors")), _facts(required))
    yield Heading(_("Scores"))
    yield from sections.scores(report)
    yield from sections.parts(report)
    yield from sections.categories(report, _MOST_CATEGORIES)
    yield from sections.counts(report)
    yield from sections.confusion(report)
    yield from sections.waivers(report, _MOST_WAIVERS)
    yield from _limits(report, gaps)
    yield from sections.failures(report, _MOST_FAILURES)


def never_fired(rules: Sequence[tuple[str, str]]) -> list[str]:
    """A gap, for the policy and code of each rule that the run did not exercise."""
    message = _("Rules that never fired, so that nothing is known of what they catch: %(rules)s.")
    return [message % {"rules": ", ".join(map("/".join, rules))}] if rules else []


def evidence_page(
    title: str, report: Report, floors: Floors, *, about: Sequence[Block], gaps: Sequence[str], language: str
) -> str:
    """`about` says what ran, and `gaps` what else went unmeasured. `language` is the active one."""
    report = judged(report, floors)
    body = "\n".join(map(_drawn, without_empty_tables(_blocks(report, floors, about, gaps))))
    kind = _text(_("Evidence report"))
    made = _("Made by Forge %(version)s on %(moment)s. This page holds no sample text.")
    return f"""<!doctype html>
<html lang="{escape(language)}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; {STYLE_SOURCE}">
<title>{kind}: {_text(title)}</title>
<style>{_STYLE}</style>
</head>
<body>
<header><p>{kind}</p><h1>{_text(title)}</h1></header>
<main>
{_gate(report, floors)}
{body}
</main>
<footer>{_text(made % {"version": __version__, "moment": moment(datetime.now(UTC))})}</footer>
</body>
</html>
"""
