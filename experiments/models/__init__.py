"""Datasets, experiments and their results."""

from .answers import CachedAnswer
from .datasets import Dataset, DatasetItem, DatasetVersion
from .experiments import Experiment, Result, Slice, Status

__all__ = [
    "CachedAnswer",
    "Dataset",
    "DatasetItem",
    "DatasetVersion",
    "Experiment",
    "Result",
    "Slice",
    "Status",
]
