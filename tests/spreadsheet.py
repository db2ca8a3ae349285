"""Works out equation.csv as docs/predicting.md tells a reader to. It knows nothing of benchzoo."""

import csv
import math
import re
import sys
from datetime import datetime

FUNCTIONS = {"MAX": max, "MIN": min, "EXP": math.exp, "SQRT": math.sqrt, "INT": math.floor}
FUNCTIONS |= {"SIN": math.sin, "COS": math.cos, "PI": lambda: math.pi, "MOD": lambda a, b: a % b}
FUNCTIONS |= {"SIGN": lambda x: (x > 0) - (x < 0), "IF": lambda test, a, b: (a if test() else b)()}
FUNCTIONS["EXACT"] = lambda a, b: (f"{a:g}" if isinstance(a, float) else a) == b
FUNCTIONS["NORMSDIST"] = lambda x: math.erfc(-x / math.sqrt(2)) / 2
TOKEN = re.compile(r""""(?:[^"]|"")*"|\[@\[(?:'.|[^\]])*\]\]|\w+\(|>=|.""")


def compiled(formula):
    """Only the branch of an IF that applies is worked out."""
    parts, calls = [], []
    for token in TOKEN.findall(formula):
        if token[0] == '"':
            token = repr(token[1:-1].replace('""', '"'))
        elif token[0] == "[":
            token = "row[{!r}]".format(re.sub("'(.)", r"\1", token[3:-2]))
        elif token[-1] == "(":
            calls.append(token)
        elif token == ")":
            calls.pop()
        parts.append("==" if token == "=" else token)
        parts += ["lambda:"] * (token in ("IF(", ",") and calls[-1] == "IF(")
    return compile("".join(parts), "formula", "eval")


def typed(text):
    if re.fullmatch(r"\d{4}-\d\d-\d\d.*", text):
        return (datetime.fromisoformat(text) - datetime(1899, 12, 30)).total_seconds() / 86400
    return float(text) if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text) else text


def results(equation, table):
    with open(equation, encoding="utf-8") as first, open(table, encoding="utf-8") as second:  # noqa: PTH123
        lines, rows = list(csv.DictReader(first)), list(csv.DictReader(second))
    formulas = [line["formula"] and compiled(line["formula"]) for line in lines]
    for row in rows:
        values, scores = FUNCTIONS | {"row": {name: typed(text) for name, text in row.items()}}, {}
        for line, formula in zip(lines, formulas, strict=True):
            value = values[line["name"]] = (
                eval(formula, values) if formula else scores[line["class"]]
            )
            if line["coefficient"]:
                scores[line["class"]] = (
                    scores.get(line["class"], 0) + float(line["coefficient"]) * value
                )
        shares = (line for line in lines if line["name"].startswith("probability"))
        yield {"prediction": values["prediction"]} | {
            f"probability_{s['class']}": values[s["name"]] for s in shares
        }


if __name__ == "__main__":
    found = list(results(*sys.argv[1:]))
    assert "benchzoo" not in sys.modules
    writer = csv.DictWriter(sys.stdout, list(found[0]))
    writer.writeheader()
    writer.writerows(found)
