"""A model's candidates after its default: its portfolio or a space-filling sample, then TPE."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import optuna

from benchzoo.tuning.candidate import Candidate
from benchzoo.tuning.failures import too_many_crashes
from benchzoo_models import Model, Shape
from benchzoo_models.model import Params

SPACE_FILLING = 7
"""Candidates, the default among them, before TPE takes over."""
FROM_PORTFOLIO = 7
TPE_WAVE = 4
ATTEMPTS = 12


@contextmanager
def _quiet() -> Iterator[None]:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        optuna.logging.set_verbosity(verbosity)


class Search:
    """What it proposes depends only on its seed and on its candidates' losses."""

    def __init__(
        self, model: Model, shape: Shape, most: int, seed: int, variants: Sequence[Params] = ({},)
    ) -> None:
        """The default is tried in each of the `variants`, and later candidates in the best one."""
        self.space, self.defaults = model.space_for(shape), model.defaults_for(shape)
        self.seed = seed
        values, self.firsts = model.path_for(shape) or [None], len(variants)
        self.candidates = [Candidate(self.defaults | variant, values) for variant in variants]
        self._variants, self._is_exhausted = variants, not self.space
        self.most = (most if self.space else 1) + self.firsts - 1
        self._portfolio = model.portfolio_for(shape)[:FROM_PORTFOLIO]
        self._filler: optuna.Study | None = None

    def start_from(self, other: "Search", params: Params) -> None:
        """Try first what won the same model's search on another shape of table.

        A setting whose range or default goes with the shape, as a forest's columns do, is left.
        """
        carried = {
            name: value
            for name, value in params.items()
            if name in self.space | self.defaults
            and self.space.get(name) == other.space.get(name)
            and self.defaults.get(name) == other.defaults.get(name)
        }
        variant = self._variants[other._best_variant]
        self.most, self.firsts, self._variants = self.most - self.firsts + 1, 1, [variant]
        self.candidates[:] = [
            Candidate(self.defaults | carried | variant, self.candidates[0].values)
        ]
        self._portfolio = [self.defaults, *self._portfolio] if self._portfolio else []

    @property
    def can_look_ahead(self) -> bool:
        """Whether the next candidates can be proposed without the losses of the last."""
        if self.firsts > 1 and any(c.trial_loss is None for c in self.candidates[: self.firsts]):
            return False
        return bool(self._portfolio) or len(self.candidates) < SPACE_FILLING

    def has_tried(self, count: int) -> bool:
        is_drawn = len(self.candidates) >= count or self._is_exhausted
        return is_drawn and all(c.trial_loss is not None for c in self.candidates)

    def headroom(self) -> float:
        """What the candidates not yet tried might gain, judged from the gaps among the best."""
        best = sorted(c.trial_loss for c in self.candidates if c.trial_loss and not c.failure)[:3]
        return (best[-1] - best[0]) / 2 if best else 0.0

    def propose(self, most: int) -> bool:
        """Add the next wave of candidates, if there is one."""
        self._is_exhausted |= too_many_crashes(self.candidates)
        if self._is_exhausted:
            return False
        known = len(self.candidates)
        while self._portfolio and len(self.candidates) < known + most:
            self._add(self._portfolio.pop(0), is_from_portfolio=True)
        if len(self.candidates) > known:
            return True
        size = min(most, SPACE_FILLING - known if known < SPACE_FILLING else TPE_WAVE)
        with _quiet():
            if known >= SPACE_FILLING:
                self._draw(self._informed_study(), known + size, attempts=2 * size)
            if self._filler is None:
                sampler = optuna.samplers.QMCSampler(scramble=True, seed=self.seed)
                self._filler = optuna.create_study(sampler=sampler)
            self._draw(self._filler, known + size, attempts=ATTEMPTS + 2 * size)
        self._is_exhausted = len(self.candidates) < known + size
        return len(self.candidates) > known

    def _draw(self, study: optuna.Study, total: int, attempts: int) -> None:
        for _ in range(attempts):
            if len(self.candidates) >= total:
                return
            drawn = study.ask(self.space).params
            self._add(self.defaults | {name: self._tidy(name, drawn[name]) for name in self.space})

    @property
    def _best_variant(self) -> int:
        losses = [math.inf if c.trial_loss is None else c.trial_loss for c in self.candidates]
        return min(range(self.firsts), key=losses.__getitem__)

    def _add(self, params: Params, is_from_portfolio: bool = False) -> None:
        params = params | self._variants[self._best_variant]
        if all(params != candidate.params for candidate in self.candidates):
            self.candidates.append(Candidate(params, self.candidates[0].values, is_from_portfolio))

    def _tidy(self, name: str, value: Any) -> Any:
        """Four digits, so that the settings in a report can be typed in again."""
        found = self.space[name]
        if isinstance(found, optuna.distributions.FloatDistribution) and found.step is None:
            return min(max(float(f"{value:.4g}"), found.low), found.high)
        return value

    def _informed_study(self) -> optuna.Study:
        seed = self.seed + len(self.candidates)
        sampler = optuna.samplers.TPESampler(n_startup_trials=3, multivariate=True, seed=seed)
        study = optuna.create_study(sampler=sampler)
        for candidate in self.candidates:
            loss = math.inf if candidate.trial_loss is None else candidate.trial_loss
            # A default may leave a parameter out, or lie outside the space.
            with suppress(KeyError, ValueError, TypeError):
                tuned = {name: candidate.params[name] for name in self.space}
                trial = optuna.create_trial(params=tuned, distributions=self.space, value=loss)
                study.add_trial(trial)
        return study
