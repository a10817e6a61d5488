"""The seam between a form of profile data and the rules for labels. New truth is one more :class:`TruthSource`."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol

from subsurf_audit.labels.levels import Arrays, ProfileFile


class TruthSource(Protocol):
    """Files of measured profiles. Screening, counting each profile once and interpolating are the same for all.

    Each batch that is read from it must fit ``subsurf_contracts.schemas.LEVELS``.
    """

    @property
    def key(self) -> str:
        """Its place in the study, for messages."""

    @property
    def files(self) -> Sequence[Path]:
        """Every file that the study's paths match."""

    @property
    def resample_by(self) -> str:
        """The column of its profiles that names the independent units, such as floats or cruises."""

    @property
    def where_to_get(self) -> str:
        """A sentence on how to come by usable files."""

    def is_opened(self, path: Path) -> bool:
        """Whether :meth:`open` looks inside ``path``."""

    def open(self, path: Path) -> AbstractContextManager[ProfileFile | str]:
        """The profiles in one file, or the kind of file that it is when it holds none."""

    def notices(self, kept: Arrays, files: Sequence[str]) -> tuple[str, ...]:
        """What a reader must know of the profiles that were ``kept``, whose ``file`` is an index into ``files``."""
