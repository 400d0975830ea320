"""Serves a Guardian's pinned policies to applications, and keeps what their calls leave behind."""
