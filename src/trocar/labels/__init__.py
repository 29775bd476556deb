"""Annotation files to timelines and back: one module for each format."""

from trocar.labels.annotation import Annotation, LabelSet
from trocar.labels.fitting import to_tracks
from trocar.labels.reading import ParsedFiles, read_all, read_timeline
from trocar.labels.table import Question
from trocar.labels.writing import encode, write

__all__ = [
    "Annotation",
    "LabelSet",
    "ParsedFiles",
    "Question",
    "encode",
    "read_all",
    "read_timeline",
    "to_tracks",
    "write",
]
