"""A run folder: claimed by one run, and never mixed with another."""

import itertools
import logging
import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from benchzoo.errors import InputError
from benchzoo.record import Name, Record, RunKind
from benchzoo.settings import Settings
from benchzoo.storage import ownership
from benchzoo.storage.files import PARTIAL_SUFFIX, explained, write_atomically
from benchzoo.storage.migrations import FORMAT_1_BEGINNINGS, migrated
from benchzoo.storage.ownership import LEDGER, FileKind, Ledger, NotOursError, require_folder
from benchzoo.storage.schema import RECORD
from benchzoo.storage.store import FORMAT, SQLITE_HEADER, Store, UnreadableStoreError, is_store

STORE, REPORT = "run.sqlite", "report.html"
BENCHMARK_NAMES = [f"benchmark_{name}.csv" for name in ("ranks", "wins", "scores", "tables")]
OWN_NAMES = (
    *(REPORT, "figures", "leaderboard.csv", "resamples.csv", "importances.csv"),
    *("coefficients.csv", "holdout.csv", "summary.json", "study.csv", "choices.csv"),
    *("performance.csv", "populations.csv", "reduction.csv", "ratios.csv", "horizons.csv"),
    *("pooled.csv", "holdout_summary.csv", "recipes.csv", "recipe_gains.csv", *BENCHMARK_NAMES),
)
Fingerprints = Mapping[str, list[str]]

logger = logging.getLogger("benchzoo")


class OtherRunError(NotOursError):
    """The folder holds a run on other data or splits."""


@dataclass(frozen=True)
class Claim:
    """What a run wants of a folder."""

    fingerprints: Fingerprints
    overwrite: bool = False
    inputs: Collection[Path] = ()
    outputs: Collection[str] = OWN_NAMES
    """Those of `OWN_NAMES` that it may write."""
    would_lose: Callable[[Name, Record], str] = lambda *_: ""
    """What a finished comparison has that this run's will not."""
    may_lose: bool = True


class RunFolder:
    def __init__(self, path: Path, store: Store) -> None:
        self.path, self.store, self.ledger = path, store, Ledger(path)

    @classmethod
    def open(cls, path: str | Path, writable: bool = False) -> Self:
        path = Path(path).parent if Path(path).name == STORE else Path(path)
        if not (path / STORE).is_file():
            problem = f"holds no {STORE}" if path.exists() else "does not exist"
            raise InputError(f"{path} is no run folder: it {problem}")
        return cls(path, Store(path / STORE, writable))

    @classmethod
    def claim(cls, path: Path, claim: Claim) -> Self:
        """Open a folder for a run on these data and splits, keeping its trials if it has any."""
        with explained(path):
            for name in OWN_NAMES:  # A user's table may well be called holdout.csv or study.csv.
                ownership.require_no_input(path / name, claim.inputs)
            if not os.path.lexists(path / STORE):
                _require_free(Ledger(path), claim.outputs)
                if not claim.overwrite and (taken := [n for n in OWN_NAMES if (path / n).exists()]):
                    raise NotOursError(
                        f"{path} already holds {taken[0]}; use another --out, or --overwrite"
                    )
            path.mkdir(parents=True, exist_ok=True)
            try:
                return cls._claimed(path, claim)
            except UnreadableStoreError:
                if not claim.overwrite:
                    raise
            _discard_store(Ledger(path), claim.outputs)
            return cls._claimed(path, claim)

    @classmethod
    def _claimed(cls, path: Path, claim: Claim) -> Self:
        folder = cls(path, Store(path / STORE))
        try:
            # Damage is found now, while --overwrite can still act on it, not after hours of fits.
            folder.store.verify()
            continues = _continues(folder.store.document("identity") or {}, claim.fingerprints)
            if not continues and not claim.overwrite:
                raise OtherRunError(
                    f"{path} holds a run on other data or splits; use another --out, or "
                    "--overwrite to replace it"
                )
            loss = folder._loss(claim) if continues else ""
            if loss and not claim.may_lose:
                raise NotOursError(f"The earlier run, with {loss}, stays in {path}")
            _require_free(folder.ledger, claim.outputs, folder._unverified())
            ownership.release_inputs(claim.inputs)
            if loss:
                logger.info(
                    f"This replaces the run in {path}, with {loss}. Its trials are kept, so its "
                    "command brings it back, with the software that made it."
                )
            if not continues:
                folder.write({})
                folder.store.clear()
            folder.store.replace_documents({"": dict(claim.fingerprints)}, "identity")
            folder._keep_out_of_git()
        except BaseException:
            folder.store.close()
            raise
        return folder

    @classmethod
    def claim_default(cls, stem: str, claim: Claim) -> Self:
        """`reports/STEM`, or `reports/STEM-2` and so on if something there would be lost."""
        stem = re.sub(r"[^\w.-]+", "_", stem).strip("._-")[:100] or "run"
        if claim.overwrite:
            return cls.claim(Path("reports", stem), claim)
        require_folder(Path("reports"))
        passed: dict[Path, str] = {}
        for path in _numbered(Path("reports", stem)):
            try:
                folder = cls.claim(path, replace(claim, may_lose=False))
            except OtherRunError:
                continue
            except NotOursError as error:
                passed[path] = str(error).rpartition("; ")[0] or str(error)
                continue
            for earlier, reason in passed.items():
                logger.info(f"{reason}. This run goes to {path}.")
                folder.store.borrow_from(earlier / STORE)
            return folder
        raise AssertionError

    def _loss(self, claim: Claim) -> str:
        with suppress(UnreadableStoreError):  # Damaged results are no loss.
            if self.store.document("result/index"):
                records = {n: r for n, r in self.read()[0].items() if isinstance(r, Record)}
                drops_report = REPORT not in claim.outputs and (self.path / REPORT).exists()
                losses = [next(filter(None, map(claim.would_lose, records, records.values())), "")]
                return ", plus ".join(filter(None, [*losses, "its report" * drops_report]))
        return ""

    def _unverified(self) -> list[str]:
        return _unverified(self.ledger, self.store.document("files") or [])

    def _keep_out_of_git(self) -> None:
        """The store holds the user's table. In a folder shared with other files, hide only ours."""
        if not os.path.lexists(ignored := self.path / ".gitignore"):
            is_ours = all(
                f.name in OWN_NAMES or f.name.startswith((STORE, LEDGER))
                for f in self.path.iterdir()
                if f.suffix != PARTIAL_SUFFIX
            )
            names = f"{STORE}*", f"{LEDGER}*", *OWN_NAMES
            patterns = ["*"] if is_ours else [f"/{name}" for name in names]
            write_atomically(ignored, "\n".join(patterns) + "\n")
        elif not (ignored.is_file() and re.search(rb"(?m)^\*\s*$|sqlite", ignored.read_bytes())):
            logger.info(f"{self.path / STORE} holds your table; add it to your .gitignore.")

    def write(self, files: Mapping[str, str | bytes], under: str = "") -> None:
        """Make these the output files (below `under`), or refuse and change none."""
        unverified = self._unverified()
        with explained(self.path):
            for name in files:
                if name not in unverified:
                    self.ledger.require_free(name, _kind(name))
            _adopt(self.ledger, unverified)
            if unverified:
                self.store.replace_documents({}, "files")
            written = self.ledger.write({name: (_kind(name), data) for name, data in files.items()})
            current = {*files, *written}
            for name in [n for n in self.ledger.names if n.startswith(under) and n not in current]:
                # A folder that is only emptied gets its files, and any warning, after the run.
                if not self.ledger.remove(name, _kind(name)) and files:
                    ownership.warn_of_held(self.path / name)

    def save(self, results: Mapping[Name, Record | str], kind: RunKind) -> None:
        """Each comparison's record, or why it has none."""
        index = {
            "format": FORMAT,
            "is_study": kind != "comparison",
            "kind": kind,
            "names": list(results),
        }
        documents: dict[str, Any] = {"index": index}
        for number, result in enumerate(results.values()):
            documents[str(number)] = result if isinstance(result, str) else RECORD.stored(result)
        self.store.replace_documents(documents, "result/")

    def read(self) -> tuple[dict[Name, Record | str], RunKind]:
        if (index := self.store.document("result/index")) is None:
            raise InputError(f"the run in {self.path} did not finish; the same command resumes it")
        results = {}
        for number, name in enumerate(index["names"]):
            if isinstance(result := self.store.document(f"result/{number}"), dict):
                try:
                    result = RECORD.restored(migrated(result, index.get("format", 1)))
                except (KeyError, TypeError) as error:
                    problem = f"holds what this benchzoo does not know ({error}); upgrade it"
                    raise UnreadableStoreError(f"{self.path / STORE} {problem}") from None
            results[name] = result
        return results, index.get("kind", "study" if index["is_study"] else "comparison")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.store.close()


def output_names(settings: Settings, kind: RunKind, has_holdout: bool) -> list[str]:
    """Those of `OWN_NAMES` that such a run may write."""
    if kind == "benchmark":
        return BENCHMARK_NAMES + [REPORT, "figures"] * settings.report
    absent = ["study.csv", "choices.csv", "holdout_summary.csv"]
    if settings.is_study:
        tables = "leaderboard", "resamples", "coefficients", "holdout", "populations", "horizons"
        absent = ["summary.json", *(f"{name}.csv" for name in tables)]
    absent += ["holdout.csv", "holdout_summary.csv"] * (not has_holdout)
    absent += [REPORT, "figures"] * (not settings.report)
    asked = {"reduction": settings.reduce, "horizons": settings.horizon, "pooled": settings.pooled}
    asked |= dict.fromkeys(["recipes", "recipe_gains"], settings.recipes)
    absent += [f"{name}.csv" for name, is_asked in asked.items() if not is_asked]
    return [name for name in OWN_NAMES if name not in absent + BENCHMARK_NAMES]


def _kind(name: str) -> FileKind:
    return "report" if name == REPORT else "run"


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_name(f"{path.name}-{number}") for number in itertools.count(2))


def _unused(path: Path) -> Path:
    return next(name for name in _numbered(path) if not os.path.lexists(name))


def _require_free(ledger: Ledger, outputs: Collection[str], unverified: Iterable[str] = ()) -> None:
    """Before any fit. Which figures a run draws is not known yet, so earlier ones stand in."""
    names = {*outputs} - {"figures"}
    if "figures" in outputs:
        require_folder(ledger.folder / "figures")
        names.update(name for name in ledger.names if name.startswith("figures/"))
    for name in sorted(names.difference(unverified)):
        ledger.require_free(name, _kind(name))


def _unverified(ledger: Ledger, listed: Iterable[str]) -> list[str]:
    """Of the files that a store of format 1 lists without digests, those that look like ours."""

    def looks_like_ours(path: Path) -> bool:
        with suppress(OSError):
            if path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    return bool(FORMAT_1_BEGINNINGS.match(file.read(4096)))
        return False

    folder, known = ledger.folder, set(ledger.names)
    return [
        name
        for name in listed
        if name not in known
        and ownership.is_inside(folder, name)
        and looks_like_ours(folder / name)
    ]


def _adopt(ledger: Ledger, unverified: Collection[str]) -> None:
    """The user may have edited any of them, so a copy is kept for good."""
    if not unverified:
        return
    copies = _unused(ledger.folder / "before-upgrade")
    for name in unverified:
        copy = copies / (ledger.folder / name).resolve().relative_to(ledger.folder.resolve())
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ledger.folder / name, copy)
    ledger.record((name, _kind(name), (ledger.folder / name).read_bytes()) for name in unverified)
    logger.info(f"The files that an earlier benchzoo wrote are kept in {copies}.")


def _discard_store(ledger: Ledger, outputs: Collection[str]) -> None:
    """An unreadable store and its run's files. What may be the user's is never deleted."""
    folder, store = ledger.folder, ledger.folder / STORE
    with store.open("rb") as file:
        head = file.read(100)
    if not is_store(head) and (head.startswith(SQLITE_HEADER) or not ledger.names):
        raise NotOursError(f"{store} is no benchzoo store; move it, or use another --out")
    figures = [f"figures/{path.name}" for path in folder.glob("figures/*")]
    unverified = [] if ledger.names else _unverified(ledger, [*OWN_NAMES, *figures])
    _require_free(ledger, outputs, unverified)
    _adopt(ledger, unverified)
    for name in ledger.names:
        ledger.remove(name, _kind(name))
    if not is_store(head):
        aside = store.rename(_unused(folder / f"{STORE}.damaged"))
        logger.info(f"The unreadable {STORE} is kept as {aside}.")
    for ending in ("-wal", "-journal", ""):
        (folder / f"{STORE}{ending}").unlink(missing_ok=True)


def _continues(stored: Fingerprints, new: Fingerprints) -> bool:
    """Whether every stored comparison is asked for again, with more, fewer or the same repeats."""
    return all(
        name in new
        and (new[name] or not prints)
        and all(a == b for a, b in zip(prints, new[name], strict=False))
        for name, prints in stored.items()
    )
