"""The commands and their options. Those of `compare` come from `Settings`."""

import argparse
import re
from dataclasses import Field, fields
from importlib.metadata import distributions
from typing import Any, NoReturn

from benchzoo.errors import InputError
from benchzoo.settings import BENCHMARK_DEFAULTS, RULES, TASKS, Settings, flag, help_of

READING = ("sheet", "encoding", "separator", "decimal", "date_format", "missing", "below_limit")
IN_BENCHMARK = BENCHMARK_DEFAULTS | {
    "repeats": "1, unless --tuning is raced",
    "out": "reports/TASKS-benchmark",
}
"""The defaults that its help shows in place of those of `compare`."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        # Before Python 3.14, argparse takes the value in --missing -99,-98 for an option.
        self._negative_number_matcher = re.compile(r"-\.?\d")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


class _Once(argparse.Action):
    """A second --group or --test would otherwise replace the first without a word."""

    def __call__(self, parser: Any, namespace: Any, value: Any, option: Any = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{option} takes one value, and was given two")
        setattr(namespace, self.dest, value)


def parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="benchzoo",
        description="Race tuned models on a table, and report which are level with the best.",
    )
    version = next((found.version for found in distributions(name="benchzoo")), "unknown")
    root.add_argument("--version", action="version", version=f"benchzoo {version}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    settings = {option.name: option for option in fields(Settings)}

    def command(name: str, help: str) -> argparse.ArgumentParser:
        sentence = f"{help[0].upper()}{help[1:]}."
        return commands.add_parser(name, help=help, description=sentence)

    compare = command("compare", "tune and compare models, and write a run folder")
    compare.usage = "%(prog)s DATA --target COLUMN [options]"
    compare.add_argument("data", metavar="DATA", help="a table file, or - for standard input")
    _add_groups(compare, list(settings.values()))

    benchmark = command("benchmark", "run the same models on many tables, and rank them")
    benchmark.usage = "%(prog)s TASKS.csv [options]"
    benchmark.add_argument(
        "tasks",
        metavar="TASKS.csv",
        help="a row for each table, with the columns data and target, and any option as another",
    )
    _add_groups(
        benchmark, [o for o in settings.values() if o.metadata["group"] != "study"], IN_BENCHMARK
    )

    add = command("add", "add models or recipes to a finished run, with the options that it had")
    add.add_argument("run", metavar="RUN", help="a run folder")
    add.add_argument("data", metavar="DATA", help="the table that the run was made on")
    add.add_argument("--models", action="append", metavar="A,B", help="the models to add")
    add.add_argument("--recipes", action="append", metavar="A,B", help="the recipes to add")
    for name in ("registry", "test", "folds_file", "jobs", "scheduler", "budget", "fit_timeout"):
        _add(add, settings[name])

    models = command("models", "list the models")
    models.add_argument("--task", choices=TASKS, type=str.lower)
    models.add_argument("--family", metavar="NAME")
    models.add_argument("--json", dest="as_json", action="store_true", help="print JSON")

    report = command("report", "draw a run's report again from its store")
    report.add_argument("--retain", choices=RULES, type=str.lower, help="another retention rule")
    predict = command("predict", "refit a model on all rows, and predict new ones")
    validate = command("validate", "score a run's model on a new table, and write a report")
    export = command("export", "write a fitted scikit-learn pipeline, or a model's equation")
    for each in (report, predict, validate, export):
        each.add_argument("run", metavar="RUN", help="a run folder")
        study = each.add_argument_group("one comparison of a study")
        for name in ("--target", "--unit", "--feature-set"):
            study.add_argument(name, metavar="NAME")
        each.add_argument("--table", metavar="NAME", help="one table of a benchmark")
    predict.add_argument(
        "--interval", type=float, metavar="LEVEL", help="add a prediction interval, such as 0.9"
    )
    predict.add_argument(
        "--explain", action="store_true", help="add what each variable contributes to each row"
    )
    _add(validate, settings["subgroups"])
    export.add_argument(
        "--format", choices=("pickle", "equation"), default="pickle", type=str.lower
    )
    for each in (predict, validate):
        each.add_argument(
            "data",
            metavar="DATA",
            nargs="?" if each is predict else None,
            help="the new rows, or - for standard input",
        )
        each.add_argument(
            "--keep",
            action="append",
            metavar="A,B",
            help="columns to use even if most of their values are unlike the training table's",
        )
        for name in READING:
            _add(each, settings[name])
    for each in (predict, validate, export):
        each.add_argument("--out", required=True, metavar="DIR" if each is validate else "FILE")
        each.add_argument(
            "--model", metavar="NAME", help="a name, ensemble or reduced (default: the best)"
        )
    for each in (models, report, predict, validate, export):
        _add(each, settings["registry"])
    return root


def spelling_of(option: Field) -> str:
    return flag(f"no_{option.name}" if option.default is True else option.name)


def _add_groups(command: Any, options: list[Field], defaults: dict[str, Any] | None = None) -> None:
    titles = dict.fromkeys(option.metadata["group"] for option in options)
    groups = {title: command.add_argument_group(title) for title in titles}
    for option in options:
        _add(groups[option.metadata["group"]], option, (defaults or {}).get(option.name))


def _add(group: Any, option: Field, default: Any = None) -> None:
    metavar = option.metadata["metavar"]
    kind: dict[str, Any] = {"metavar": metavar}
    if option.metadata["check"] is bool:
        kind = {"action": "store_const", "const": not option.default}
    elif option.default is False:
        kind |= {"nargs": "?", "const": True}
    elif option.default == () or metavar.endswith("]"):
        kind["action"] = "append"
    elif metavar in ("COLUMN", "FILE"):
        kind["action"] = _Once
    help = help_of(option).replace("%", "%%")
    if default is not None:
        help = f"{help.partition(' (default')[0]} (default: {default})"
    group.add_argument(spelling_of(option), dest=option.name, help=help, **kind)
