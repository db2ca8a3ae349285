"""What a Comparison, a Study and a Validation all offer: files, a page and figures.

The report is imported on use, since matplotlib is slow to load.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from benchzoo.storage.files import as_csv
from benchzoo.storage.ownership import write_output

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Reportable(ABC):
    origin: Mapping[str, Any] = MappingProxyType({})
    """The data, files and objects that `compare` was given, which `add` needs again."""

    @abstractmethod
    def _data_files(self) -> dict[str, str]: ...

    def files(self, with_report: bool = True) -> dict[str, str | bytes]:
        """The run folder's files, by name."""
        return self._data_files() | (_report().report_files(self) if with_report else {})

    def report(self, path: str | Path = "report.html") -> Path:
        """Write the self-contained page, and return its path.

        It replaces no file but an earlier page of benchzoo's.
        """
        return write_output(path, "report", _report().page(self))

    @property
    def figures(self) -> Mapping[str, "Figure"]:
        """The report's figures by name, each drawn when it is looked up."""
        return _report().figures_of(self)

    def _repr_html_(self) -> str:
        return _report().notebook_html(self)


def _report() -> Any:
    from benchzoo import report

    return report


def csv_files(tables: Mapping[str, Any]) -> dict[str, str]:
    """A table that is None gets no file."""
    return {f"{name}.csv": as_csv(each) for name, each in tables.items() if each is not None}
