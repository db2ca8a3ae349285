"""Write docs/options.md from the command line's own definitions."""

from dataclasses import fields
from itertools import groupby
from pathlib import Path

from benchzoo.cli.arguments import spelling_of
from benchzoo.settings import Settings, help_of

PAGE = Path(__file__).with_name("options.md")
HEAD = """\
# Commands and options

This page lists every command and option. [A first run](first-run.md) is a better place to start.
Words in capitals stand for your own values: DATA is a table, and RUN is the folder that `compare`
wrote. `docs/make_options.py` generates this page.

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

- `compare` tunes and compares models on a table, and writes a [run folder](run-folder.md).
- `add` [adds models to a finished run](pipelines.md#adding-a-model-to-a-finished-run).
- `benchmark` runs the same models on [many tables](benchmarks.md).
- `models` lists the [models](models.md).
- `report` writes a run's report and tables again, without fitting anything.
- `predict` refits a model on all rows, and [predicts each new row](predicting.md), in order.
- `validate` [scores that model](chosen-model.md#validating-in-another-population) on new rows whose
  outcome is known.
- `export` saves that model as a [pipeline](python.md#using-a-model) or an
  [equation](predicting.md#the-equation).

`--model` takes a model's name, `ensemble` or `reduced`, and defaults to the best model. To refit a
model of your own, give its `--registry FILE` again. If RUN is a benchmark, choose one of its tables
with `--table NAME`.

`predict` and `validate` take the reading options from `--sheet` to `--below-limit`. Without them,
they [read each column as the training table wrote it](files.md#new-data).

Tables go to standard output, while progress and notes go to standard error. Names of columns and
models match in any letter case. The exit status tells a script how the command ended.

| exit status | meaning |
|---|---|
| 0 | done |
| 1 | no model but the baselines finished |
| 2 | bad input or usage; one message names the cause |
| 130 | interrupted; the same command resumes the run |

## Options of `compare`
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
