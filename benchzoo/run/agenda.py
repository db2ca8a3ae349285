"""All that one command is to compare."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchzoo.fitting.problem import Problem
from benchzoo.record import Name, RunKind
from benchzoo.run.adding import UNSTORED
from benchzoo.run.problems import problems_of
from benchzoo.run.selection import Selection
from benchzoo.run.workflows import WorkflowSet
from benchzoo.settings import Settings
from benchzoo.storage.ownership import input_files
from benchzoo.task.roles import load_dataset


class Setup(NamedTuple):
    """What a comparison runs with. Those of one table share it."""

    settings: Settings
    workflows: WorkflowSet


@dataclass(frozen=True)
class Agenda:
    kind: RunKind
    asked: dict[Name, Problem | str]
    """Each comparison's problem, or why it cannot be made."""
    setups: dict[Name, Setup]
    inputs: list[Path]
    stem: str
    """Of the default folder."""
    origin: dict[str, Any] = field(default_factory=dict)
    """What a run folder does not store, and adding a model needs again."""

    @property
    def problems(self) -> dict[Name, Problem]:
        return {name: each for name, each in self.asked.items() if isinstance(each, Problem)}


def agenda_of(data: Any, settings: Settings, target_values: Any = None) -> Agenda:
    """Of one table."""
    selection = Selection(settings)
    asked = problems_of(load_dataset(data, settings, target_values, selection.reads_text), settings)
    problems = [each for each in asked.values() if isinstance(each, Problem)]
    workflows = WorkflowSet(settings, problems, selection)
    given = {name: value for name, value in settings.changed().items() if name in UNSTORED}
    return Agenda(
        "study" if settings.is_study else "comparison",
        asked,
        dict.fromkeys(asked, Setup(settings, workflows)),
        input_files(data, settings.test, settings.folds_file, settings.registry),
        "-".join([stem_of(data), *dict.fromkeys(target for target, _, _ in asked)]),
        given | {"data": data, "y": target_values, "registry": settings.registry},
    )


def stem_of(data: Any) -> str:
    """Empty for a table that is no file."""
    if not isinstance(data, str | Path):
        return ""
    return "stdin" if data == "-" else Path(data).stem


def target_and_values(target: Any, values: Any) -> tuple[Any, Any]:
    """A caller's `target` is either names or the outcomes themselves."""
    if target is not None and not _holds_names(target):
        values = target
    if values is not None:
        own_name = getattr(values, "name", None)
        target = own_name if own_name and isinstance(own_name, str) else "y"
    return target, values


def _holds_names(target: Any) -> bool:
    if isinstance(target, list | tuple):
        # Class labels repeat; column names do not.
        are_texts = all(isinstance(name, str) for name in target)
        return are_texts and 2 * len(set(target)) > len(target) - 1
    return isinstance(target, str | int)
