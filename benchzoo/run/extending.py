"""Whether a command extends a finished run on the same data, or would take something from it."""

from collections.abc import Mapping

from benchzoo.common.text import counted, listed
from benchzoo.record import Record
from benchzoo.settings import Settings, flag
from benchzoo.storage.software import versions
from benchzoo.tuning.settling import FEWEST_REPEATS

# These show in the models, the splits or the files, which are compared for themselves.
_SEEN_ELSEWHERE = {"models", "exclude", "registry", "recipes", "repeats", "test", "folds_file"}
_SEEN_ELSEWHERE |= {"cv", "report"}


def would_lose(
    record: Record, settings: Settings, definitions: Mapping[str, tuple[str, str]], repeats: int
) -> str:
    """In words, what `record` has that the new run will not; empty if nothing.

    `definitions` are the digests of the new run's models and recipes, by name.
    """
    if record.versions != versions():
        return "the results of other versions of the software"
    own = {m.name: (m.definition, m.recipe_definition) for m in record.scored}
    if models := [name for name in own if definitions.get(name) != own[name]]:
        return listed(models)
    if record.settings.repeats and not settings.repeats and settings.effort.stops_early:
        repeats = min(repeats, FEWEST_REPEATS)  # They were asked for, and this run may end sooner.
    if len(record.plan.repeats) > repeats:
        return counted(len(record.plan.repeats), "repeat")
    if changed := _changed_options(record.settings, Settings(**settings.stored())):
        return f"another {listed([flag(name) for name in changed])}"
    return ""


def _changed_options(old: Settings, new: Settings) -> list[str]:
    def candidates(settings: Settings) -> int:
        return settings.candidates or settings.effort.thorough.candidates[-1]

    only_adds = {
        "target": set(old.target) <= set(new.target),
        "feature_set": dict(old.feature_set).items() <= dict(new.feature_set).items(),
        "candidates": candidates(new) >= candidates(old),
        "estimate": not old.estimate,
        "importance_samples": old.importance_samples == 0,
        "subgroups": set(old.subgroups) <= set(new.subgroups),
        "reduce": not old.reduce,
        "pooled": not old.pooled,
        "budget": old.budget is not None,
        "fit_timeout": True,
    }
    changed = [n for n in old.changed() | new.changed() if getattr(old, n) != getattr(new, n)]
    return [name for name in changed if not (name in _SEEN_ELSEWHERE or only_adds.get(name))]
