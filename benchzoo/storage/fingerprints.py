"""Digests by which a folder knows its run again. They are stored, so their inputs never change."""

from benchzoo.common.hashing import digest
from benchzoo.io.schema import Schema
from benchzoo.resampling.plan import Resampling
from benchzoo.task.task import Task


class _Verbatim(str):
    __repr__ = str.__str__


def data_digest(task: Task) -> str:
    """Without the free text, so that a run is the same one when a raw model joins it."""
    task = task.without_texts()
    schema, outcome = Schema.of(task.features), task.outcome
    timeline = "times", "label_times", "series", "recent", "is_date"
    return digest(
        _Verbatim(f"Schema(kinds={schema.kinds!r}, levels={schema.levels!r})"),
        schema.matrix(task.features),
        task.target.values,
        _Verbatim(f"Outcome(name={outcome.name!r}, classes={outcome.classes!r})"),
        *(getattr(task.timeline, name, None) for name in timeline),
        *outcome.beside(task.target).values(),
        *outcome.identity,
        *(
            task.timeline.carried.values()
            if task.timeline and task.timeline.steps is not None
            else ()
        ),
    )


def text_digest(task: Task) -> str:
    return digest(task.texts, *(task.features[name].tolist() for name in task.texts))


def fingerprints(task: Task, plan: Resampling) -> list[str]:
    """Of the data and the holdout, then of each repeat's splits."""
    repeats = [[plan.splits[index] for index in repeat] for repeat in plan.repeats]
    return [
        digest(data_digest(task), plan.holdout),
        *(digest(*(rows for s in splits for rows in (s.train, s.test))) for splits in repeats),
    ]
