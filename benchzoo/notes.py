"""Things that a user should know about their data or their run."""

from dataclasses import dataclass

# These can invalidate the results, so they come first wherever notes are shown.
URGENT = ("leak", "no_model", "interrupted")


@dataclass(frozen=True)
class Note:
    code: str
    column: str | None
    message: str

    @property
    def urgent(self) -> bool:
        return self.code in URGENT
