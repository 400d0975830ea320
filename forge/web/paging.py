"""One page of a long list, chosen by `?page=`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

T = TypeVar("T")
PAGE_SIZE = 50


@dataclass
class Page(Generic[T]):
    """`count` is None where counting would cost more than the page."""

    rows: Sequence[T]
    offset: int
    count: int | None

    @property
    def number(self) -> int:
        return self.offset // PAGE_SIZE + 1

    @property
    def first(self) -> int:
        return self.offset + 1

    @property
    def last(self) -> int:
        return self.offset + len(self.rows)

    @property
    def has_next(self) -> bool:
        return len(self.rows) == PAGE_SIZE if self.count is None else self.last < self.count


class Counted(Protocol):
    @property
    def size(self) -> int: ...


C = TypeVar("C", bound=Counted)


def covering(groups: Iterable[C], offset: int, limit: int) -> tuple[int, list[C]]:
    """Of rows kept in groups of known size: how many come before the groups that hold a page, and those."""
    before, seen, chosen = 0, 0, []
    for group in groups:
        if seen >= offset + limit:
            break
        seen += group.size
        if seen <= offset:
            before = seen
        elif group.size:
            chosen.append(group)
    return before, chosen


def offset_of(request: HttpRequest) -> int:
    number = request.GET.get("page", "")
    return (max(int(number), 1) - 1) * PAGE_SIZE if number.isdecimal() and len(number) < 9 else 0


def page_of(request: HttpRequest, rows: "QuerySet[Any, T]") -> Page[T]:
    offset = offset_of(request)
    return Page(list(rows[offset : offset + PAGE_SIZE]), offset, rows.count())
