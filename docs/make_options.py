"""Write docs/options.md from the command line's own definitions."""

from dataclasses import fields
from itertools import groupby
from pathlib import Path

from benchzoo.cli.arguments import spelling_of
from benchzoo.settings import Settings, help_of

PAGE = Path(__file__).with_name("options.md")
HEAD = """\
# Commands and options

```
benchzoo compare DATA --target COLUMN [options]
benchzoo add RUN DATA --models A,B [--registry FILE]
benchzoo benchmark TASKS.csv [options of compare]
benchzoo models [--task T] [--family F] [--registry FILE] [--json]
benchzoo report RUN [--retain RULE]
benchzoo predict RUN DATA --out FILE [--model NAME] [--interval 0.9] [--explain] [--keep A,B]
benchzoo validate RUN DATA --out DIR [--model NAME] [--subgroups A,B] [--keep A,B]
benchzoo export RUN --out FILE [--model NAME] [--format pickle|equation]
```

`add` [adds models to a finished run](pipelines.md#adding-a-model-to-a-finished-run).
`benchmark` runs the same models on [many tables](benchmarks.md), and the commands that take a RUN
choose one of those with `--table NAME`.

`report` writes a run's files again from its store. `predict` refits a model (the best, a named one,
`ensemble` or `reduced`) on all rows and writes [one row per input row](predicting.md), in order.
`validate` [scores that model](chosen-model.md#validating-in-another-population) on a table that has
the target. Both take the reading options from `--sheet` to `--below-limit`, and without them
[read each column as the training table wrote it](files.md#new-data). `export` writes the fitted
[pipeline](python.md#comparison) or its [equation](predicting.md#the-equation). To refit a model of
your own, each needs its `--registry FILE`.

Tables go to standard output; progress and notes go to standard error. Names of columns and models
match in any letter case.

| exit status | meaning |
|---|---|
| 0 | done |
| 1 | no model but the baselines finished |
| 2 | bad input or usage; one message names the cause |
| 130 | interrupted; the same command resumes the run |

## Options of `compare`

`docs/make_options.py` generates this page.
"""


def page() -> str:
    lines = [HEAD]
    for title, options in groupby(fields(Settings), lambda option: option.metadata["group"]):
        lines += [f"### {title.capitalize()}\n", "| option | meaning |", "|---|---|"]
        for option in options:
            usage = f"{spelling_of(option)} {option.metadata['metavar']}".strip()
            lines.append(f"| `{usage}` | {help_of(option)} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
