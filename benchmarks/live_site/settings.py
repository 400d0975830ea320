"""Forge's settings, with the benchmark's routes."""

from forge.settings import *  # noqa: F403

ROOT_URLCONF = "live_site.urls"
