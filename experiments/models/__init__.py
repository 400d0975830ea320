"""Datasets, experiments and their results."""

from .answers import CachedAnswer
from .datasets import Dataset, DatasetItem, DatasetVersion
from .experiments import Experiment, Result, Slice, Status
from .uploads import Upload, UploadChunk

__all__ = [
    "CachedAnswer",
    "Dataset",
    "DatasetItem",
    "DatasetVersion",
    "Experiment",
    "Result",
    "Slice",
    "Status",
    "Upload",
    "UploadChunk",
]
