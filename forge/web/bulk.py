"""Inserts many rows without building model instances."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connection, models

_ROWS_PER_STATEMENT = 250


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Sequence[Sequence[Any]], on_conflict: str = ""
) -> None:
    """Values are in the form that the database's driver takes. Call it inside a transaction."""
    quote = connection.ops.quote_name
    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql" and not on_conflict:
            with cursor.cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return
        # `executemany` would wait for the GIL at each row of a busy web process.
        # With SQLite's own mark, Django has nothing to replace in a long statement.
        mark = "?" if connection.vendor == "sqlite" else "%s"
        places = f"({','.join([mark] * len(columns))})"
        for start in range(0, len(rows), _ROWS_PER_STATEMENT):
            chunk = rows[start : start + _ROWS_PER_STATEMENT]
            statement = f"INSERT INTO {target} VALUES {','.join([places] * len(chunk))} {on_conflict}"
            cursor.cursor.execute(statement, list(chain.from_iterable(chunk)))
