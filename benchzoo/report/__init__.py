"""Pages and figures. They draw what the analysis computed."""

from typing import Any


def report_files(result: Any) -> dict[str, str | bytes]:
    return {}
