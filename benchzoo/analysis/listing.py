"""A leaderboard kept short enough to read, where recipes multiply its rows."""

import pandas as pd

from benchzoo.record import Record

MOST_LISTED = 80


def folded(record: Record, board: pd.DataFrame) -> pd.DataFrame:
    """Rows without scores, and one for all that share a recipe and a reason, with `names`."""
    recipes = {model.name: model.recipe or model.name for model in record.models}
    keys = [board["model"].map(recipes).rename("key"), board["status"], board["reason"]]
    rows = []
    for (recipe, *_), own in board.groupby(keys, sort=False):
        rows.append(own.iloc[0].to_dict() | {"names": ""})
        if len(own) > 1:
            names = ", ".join(own["model"])
            rows[-1] |= {"model": f"{len(own)} with {recipe}", "family": "", "names": names}
    return pd.DataFrame(rows, columns=[*board, "names"])


def shortened(record: Record, board: pd.DataFrame) -> pd.DataFrame:
    """Of a long list in the order of rank, the variants that are retained or lead their model."""
    if len(board) <= MOST_LISTED:
        return board
    plain = board["model"].map({model.name: model.plain_name for model in record.models})
    leads = ~plain.duplicated() & (board["status"] == "complete")
    return board[(plain == board["model"]) | board["retained"] | leads]
