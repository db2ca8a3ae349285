"""The recipe for each value of `Model.inputs`."""

from benchzoo.io.schema import Schema
from benchzoo.outcomes.outcome import Outcome
from benchzoo.outcomes.target import Target
from benchzoo.preprocess.preparation import Preparation
from benchzoo.preprocess.recipes import LastKnown, LastSeason, Recipe, Rows, SeriesNumber
from benchzoo.preprocess.tables import Named, Raw, RawStrings

_RECIPES = {
    "raw": Raw,
    "raw_strings": RawStrings,
    "named": Named,
    "named_gaps": Named,
    "nothing": Recipe,
    "last_value": LastKnown,
    "last_season": LastSeason,
    "series": SeriesNumber,
}


def recipe_for(inputs: str, schema: Schema, outcome: Outcome, rows: Rows, target: Target) -> Recipe:
    """Learned from those rows."""
    return _RECIPES.get(inputs, Preparation)(inputs, schema, outcome, rows, target)
