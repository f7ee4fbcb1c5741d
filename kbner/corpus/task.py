"""A document from an annotation tool, with how far its annotations can be trusted."""

from dataclasses import dataclass
from enum import Enum

from kbner.document import Document


class Status(Enum):
    REVIEWED = "reviewed"
    SUGGESTED = "not yet reviewed"
    REFUSED = "rejected or skipped"
    PARTIAL = "judged on one span only"


@dataclass(frozen=True, slots=True)
class Task:
    document: Document
    status: Status = Status.REVIEWED
