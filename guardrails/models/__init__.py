"""Policies and Guardians."""

from .guardians import Grant, Guardian, Pin
from .policies import Policy, PolicyVersion, Snapshot

__all__ = ["Grant", "Guardian", "Pin", "Policy", "PolicyVersion", "Snapshot"]
