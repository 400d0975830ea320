"""What a user can say about a file that does not explain itself."""

from msgspec import Struct

from forge_engine.errors import InputError


class ReadOptions(Struct, frozen=True, omit_defaults=True):
    #: {field: the file's column}, where the usual names do not find it. An empty name turns the field off.
    mapping: dict[str, str] = {}
    #: {the file's word: our label}.
    labels: dict[str, str] = {}
    #: One label for every row, whatever the file says.
    label_all: str | None = None
    #: The sheets to read. With none, every visible sheet is read, and any other is a skipped row.
    sheets: list[str] = []


class NeedsOptions(InputError):
    """A file that can be read once the user has said more. The console asks, and shows only the `cause`."""

    def __init__(self, cause: str, advice: str) -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause = cause
