"""The key that signs sessions, generated once and kept in the data folder."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path


def stored_secret(folder: Path) -> str:
    path = folder / "secret_key"
    if not path.exists():
        # Linking a finished file lets two processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(48))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
