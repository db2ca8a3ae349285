"""The nested choice: pick a model for each block of folds by fits that never saw that block."""

from itertools import combinations
from math import comb

import numpy as np

from benchzoo.analysis.cut_offs import CutOffs
from benchzoo.common.arrays import Array
from benchzoo.execution.flow import Flow, Work
from benchzoo.fitting.jobs import Done, Trial
from benchzoo.record import ModelRecord, Record
from benchzoo.run.stages.stage import Raced

SHARE = 0.1
"""Of the race's work, counted from the models' declared costs and never from the clock."""
ALLOWANCE_MS = 800
"""The least, so that a run of a few quick models is not left without the correction."""


class NestedChoice:
    """`finalists` starts with the best model."""

    def __init__(self, record: Record, raced: Raced, finalists: list[ModelRecord]) -> None:
        self.plan, self.target = record.plan, record.task.target
        self.cut_offs = CutOffs(record.task, record.plan)
        self.context, self.races = raced.context, raced.contest.races
        self.metric, self.depth = raced.context.problem.metric, self.plan.repeat_ends[0]
        blocks, self.finalists = self._affordable(finalists)
        self.pairs = list(combinations(range(len(blocks)), 2))
        self.splits = [("merged", *blocks[a], *blocks[b]) for a, b in self.pairs]
        self.tests = [self.plan.split(split).test for split in self.splits]
        self.block_of = self.plan.block_numbers(blocks, len(self.target))

    def _affordable(
        self, finalists: list[ModelRecord]
    ) -> tuple[list[list[int]], list[ModelRecord]]:
        """Ten blocks if all finalists can afford them; else five, for the best and the cheapest."""
        cost = {name: race.fit_ms for name, race in self.races.items()}
        budget = max(SHARE * sum(race.work for race in self.races.values()), ALLOWANCE_MS)
        finalists = [finalists[0], *sorted(finalists[1:], key=lambda model: cost[model.name])]
        totals = np.cumsum([cost[model.name] for model in finalists])
        blocks = self.plan.blocks(10 if totals[-1] * comb(min(10, self.depth), 2) <= budget else 5)
        count = np.sum(totals * comb(len(blocks), 2) <= budget)
        # A choice among a few cheap models says little about the choice that the run made.
        return blocks, finalists[:count] if count >= max(2, len(finalists) / 2) else []

    def optimism(self) -> Flow[float | None]:
        """How much worse the nested choice does than the best, on the first repeat."""
        chosen = {
            model.name: candidate
            for model in self.finalists
            for candidate in self.races[model.name].out_of_fold(self.depth)
            if candidate.params == model.params
        }
        jobs = [Trial(n, c.params, c.values, (s,)) for s in self.splits for n, c in chosen.items()]
        results = yield Work(self.context, jobs)
        inner, outer = [], []
        for index, candidate in enumerate(chosen.values()):
            own = results[index :: len(chosen)]
            if all(isinstance(result, Done) for result in own):
                inner.append(self._inner_losses([r.value["predictions"] for r in own]))
                outer += [self.cut_offs.as_scored(p, self.metric) for p in candidate.predictions]
        if not outer:
            return None
        rows = self.plan.tested_rows(self.depth)
        choices = np.nan_to_num(np.hstack(inner), nan=np.inf).argmin(axis=1)[self.block_of[rows]]
        nested = np.array(outer)[choices, np.arange(len(rows))]
        best = self.cut_offs.as_scored(self.finalists[0].predictions[: len(rows)], self.metric)
        excess = self._outer_loss(rows, nested) - self._outer_loss(rows, best)
        return None if np.isnan(excess) else excess

    def _inner_losses(self, predictions: list[Array]) -> Array:
        """Blocks × path values: the loss on the other blocks, by fits that left out both."""
        losses = []
        for block in range(self.block_of.max() + 1):
            parts = [
                (self.tests[i][other], predictions[i][:, other])
                for i, pair in enumerate(self.pairs)
                if block in pair
                for other in [self.block_of[self.tests[i]] != block]
            ]
            losses.append(self._loss_of_parts(parts))
        return np.array(losses)

    def _outer_loss(self, rows: Array, predictions: Array) -> float:
        masks = [self.block_of[rows] == block for block in range(self.block_of.max() + 1)]
        return float(self._loss_of_parts([(rows[m], predictions[None, m]) for m in masks])[0])

    def _loss_of_parts(self, parts: list[tuple[Array, Array]]) -> Array:
        """Pooled; but different fits' predictions are not on one scale, so ranks count by part."""
        score, sign, take = self.metric.score, self.metric.sign, self.target.take
        if not self.metric.ranks_only:
            rows, predictions = zip(*parts, strict=True)
            return sign * score(take(np.concatenate(rows)), np.concatenate(predictions, axis=1))
        scores = np.array([score(take(rows), predictions) for rows, predictions in parts])
        return sign * np.ma.masked_invalid(scores).mean(axis=0).filled(np.nan)
