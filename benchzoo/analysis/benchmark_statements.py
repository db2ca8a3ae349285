"""A benchmark's findings in sentences, for the terminal and the page alike."""

from collections.abc import Collection

import pandas as pd

from benchzoo.analysis.retention import ALPHA
from benchzoo.analysis.scope import ALL, TIE, Scope
from benchzoo.common.text import counted, listed, p_equals


def over(scope: Scope) -> str:
    return counted(len(scope.tables), "table" if scope.name == ALL else f"{scope.name} table")


def lead(scope: Scope) -> str:
    if not (ranking := scope.ranking):
        return (
            f"There are no mean ranks over {over(scope)}: they need at least two tables, and two "
            "models that ran on all of them."
        )
    ranks = ranking.mean_ranks
    first = ranks.index[ranks == ranks.iloc[0]].tolist()
    return (
        f"Over {over(scope)}, {listed(first, 4)} {'share' if first[1:] else 'has'} the best mean "
        f"rank of {len(ranks)} models ({ranks.iloc[0]:.2f})."
    )


def test(scope: Scope) -> str:
    if not (ranking := scope.ranking):
        return ""
    if not ranking.is_significant:
        return f"Friedman’s test does not show that the ranks differ ({p_equals(ranking.p)})."
    return (
        f"Friedman’s test finds that the ranks differ ({p_equals(ranking.p)}). Within the critical "
        f"difference ({ranking.critical_difference:.2f}) of the leader: "
        f"{listed(ranking.level_with_leader, 6) or 'no other model'}."
    )


def gaps(scope: Scope) -> str:
    """What became of the models that lack a score somewhere."""
    table = scope.summary[scope.summary["family"] != "baseline"]

    def counts(column: str) -> str:
        own = table[table[column] > 0]
        return listed([f"{n} ({k:,})" for n, k in zip(own["model"], own[column], strict=True)], 4)

    sentences = {
        "A model ranks last where it failed, as these did on some tables: {}.": counts("failed"),
        "These did not run on some tables, and so have no mean rank over all of them: {}.": counts(
            "not_run"
        ),
        "Tables on which no model but the baselines ran are left out: {}.": listed(
            scope.left_out, 4
        ),
    }
    return " ".join(text.format(names) for text, names in sentences.items() if names)


def ties(scope: Scope) -> str:
    rule = f"Two models tie on a table if their errors are within {TIE:.0%} of each other."
    if not (exact := scope.without_errors):
        return rule
    if len(exact) == len(scope.tables):
        return "Only equal scores tie, as the metric has no known perfect score."
    return (
        f"{rule} On {listed(exact, 4)}, only equal scores tie, as the metric has no known perfect "
        "score."
    )


def standing(scope: Scope, model: str, is_tested: bool) -> str:
    """Of one model against its rivals. No test is fair to one that was picked for doing well."""
    row, ranking = scope.summary.set_index("model").loc[model].to_dict(), scope.ranking
    pairs = scope.wins[
        (scope.wins["model"] == model) & ~scope.wins["against"].isin(scope.baselines)
    ]
    text = f"{model} has a score on {row['scored']:,} of {over(scope)}."
    if ranking and model in (ranks := ranking.mean_ranks):
        place = 1 + int((ranks < ranks[model]).sum())
        text += f" Its mean rank of {ranks[model]:.2f} puts it in place {place} of {len(ranks)}."
    if pd.notna(row["relative_error"]):
        text += f" Its error is {row['relative_error']:.3f} times each table’s least, on average."
    rivals = int((scope.wins["model"] == model).sum())
    if is_tested and 2 * 0.5 ** (row["scored"] + row["failed"]) * rivals >= ALPHA:
        text += f" The tables are too few for a sign test against {counted(rivals, 'rival')}."
    elif is_tested and len(pairs):
        clear = pairs[pairs["p_adjusted"] < ALPHA]
        ahead, behind = (
            _names(clear["against"][mask].tolist())
            for mask in (clear["wins"] > clear["losses"], clear["wins"] < clear["losses"])
        )
        text += f" By the sign test, it is shown to be ahead of {ahead} and behind {behind}."
    return text


def _names(models: Collection[str]) -> str:
    return listed(list(models), 4) or "no model"
