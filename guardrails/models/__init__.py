"""Policies, Guardians and their live traffic."""

from .guardians import Grant, Guardian, Pin
from .live import GuardianKey, LiveCount, LiveMatch, LiveSettings, LiveTrace
from .policies import Policy, PolicyVersion, Snapshot

__all__ = [
    "Grant",
    "Guardian",
    "GuardianKey",
    "LiveCount",
    "LiveMatch",
    "LiveSettings",
    "LiveTrace",
    "Pin",
    "Policy",
    "PolicyVersion",
    "Snapshot",
]
