"""How much effort a run spends."""

from dataclasses import dataclass, replace

EVERY_MODEL, CONTENDERS, LEADERS = range(3)
"""The waves of tuning, by who takes part."""


@dataclass(frozen=True)
class Tuning:
    candidates: tuple[int, int, int]
    """How many a model has tried after each wave."""
    burn_in: int
    """Resamples that every candidate runs."""
    most_alive: tuple[int, ...]
    """A cap on a model's candidates after the burn-in and after each repeat; empty for none."""


@dataclass(frozen=True)
class Preset:
    folds: int
    repeats: int
    windows: int
    """The most rolling-origin windows in the default layout."""
    thorough: Tuning
    """For a model that the user named or wrote, and for all under --candidates."""
    brief: Tuning
    """For the rest of the catalogue, whose portfolios say what to try first."""
    leaders: int
    """How many models the last wave tunes."""
    stops_early: bool
    """Settle practical ties, stop hopeless models and settled repeats, and use subsamples."""
    importance_rows: int
    is_level: bool = False
    """No model is stopped or screened out for being behind."""

    def levelled(self) -> "Preset":
        """Every model gets what a named one starts with, and the leaders get no more."""
        tuning = replace(self.thorough, candidates=(n := self.thorough.candidates[0], n, n))
        return replace(self, thorough=tuning, leaders=0, is_level=True)


_FULL = Tuning((15, 15, 15), 5, ())
PRESETS = {
    "quick": Preset(5, 1, 10, Tuning((3, 3, 3), 3, (1,)), Tuning((1, 1, 3), 3, (1,)), 4, True, 400),
    "standard": Preset(
        10, 10, 50, Tuning((7, 15, 15), 5, (5, 3, 2, 1)), Tuning((1, 3, 8), 3, (1,)), 6, True, 1500
    ),
    "full": Preset(10, 10, 50, _FULL, _FULL, 0, stops_early=False, importance_rows=5000),
}
