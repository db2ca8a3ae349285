"""A run folder: claimed by one run, and never mixed with another."""

import itertools
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from benchzoo.engine.store import Store, UnreadableStoreError
from benchzoo.errors import InputError
from benchzoo.files import PARTIAL_SUFFIX, write_atomically
from benchzoo.record import STORED_TYPES, Record

STORE = "run.sqlite"
OWN_NAMES = (
    *("report.html", "figures", "leaderboard.csv", "resamples.csv", "importances.csv"),
    *("coefficients.csv", "holdout.csv", "summary.json", "study.csv", "choices.csv"),
)
Fingerprints = Mapping[str, list[str]]


class OtherRunError(InputError):
    """The folder holds something that this run must not replace."""


class RunFolder:
    def __init__(self, path: Path, store: Store) -> None:
        self.path, self.store = path, store

    @classmethod
    def open(cls, path: str | Path, writable: bool = False) -> Self:
        path = Path(path).parent if Path(path).name == STORE else Path(path)
        if not (path / STORE).is_file():
            problem = f"holds no {STORE}" if path.exists() else "does not exist"
            raise InputError(f"{path} is no run folder: it {problem}")
        return cls(path, Store(path / STORE, writable))

    @classmethod
    def claim(cls, path: Path, fingerprints: Fingerprints, overwrite: bool) -> Self:
        """Open a folder for a run on these data and splits, keeping its trials if it has any."""
        had_store = (path / STORE).exists()
        if (
            not had_store
            and not overwrite
            and (taken := [n for n in OWN_NAMES if (path / n).exists()])
        ):
            raise OtherRunError(
                f"{path} already holds {taken[0]}; use another --out, or --overwrite"
            )
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot create the folder {path}: {error.strerror}") from None
        try:
            return cls._claimed(path, fingerprints, overwrite)
        except UnreadableStoreError:
            if not overwrite:
                raise
        # The list of the old run's files is lost with its store, so go by their names.
        _remove(path, [*OWN_NAMES, *(STORE + end for end in ("-wal", "-shm", "-journal", ""))])
        return cls._claimed(path, fingerprints, overwrite)

    @classmethod
    def _claimed(cls, path: Path, fingerprints: Fingerprints, overwrite: bool) -> Self:
        folder = cls(path, Store(path / STORE))
        try:
            # Damage is found now, while --overwrite can still act on it, not after hours of fits.
            folder.store.verify()
            folder.store.document("files")
            if not _continues(folder.store.document("identity") or {}, fingerprints):
                if not overwrite:
                    raise OtherRunError(
                        f"{path} holds a run on other data or splits; use another --out, or "
                        "--overwrite to replace it"
                    )
                folder.write({})
                folder.store.clear()
            folder.store.replace_documents({"": dict(fingerprints)}, "identity")
            folder._keep_out_of_git()
        except BaseException:
            folder.close()
            raise
        return folder

    @classmethod
    def claim_default(cls, stem: str, fingerprints: Fingerprints, overwrite: bool) -> Self:
        """`reports/STEM`, or `reports/STEM-2` and so on if that holds another run."""
        stem = re.sub(r"[^\w.-]+", "_", stem).strip("._-")[:100] or "run"
        for number in itertools.count(1):
            name = stem if number == 1 else f"{stem}-{number}"
            try:
                return cls.claim(Path("reports", name), fingerprints, overwrite)
            except OtherRunError:
                continue
        raise AssertionError

    def _keep_out_of_git(self) -> None:
        """The store holds the user's table. In a folder shared with other files, hide only ours."""
        if not (self.path / ".gitignore").exists():
            is_ours = all(
                f.name in OWN_NAMES or f.name.startswith(STORE) or f.suffix == PARTIAL_SUFFIX
                for f in self.path.iterdir()
            )
            patterns = ["*"] if is_ours else [f"/{name}" for name in (f"{STORE}*", *OWN_NAMES)]
            write_atomically(self.path / ".gitignore", "\n".join(patterns) + "\n")

    def write(self, files: Mapping[str, str | bytes], under: str = "") -> None:
        """Make these the output files (below `under`). Only files listed as ours are removed."""
        earlier = self.store.document("files") or []
        self.store.replace_documents({"": sorted({*earlier, *files})}, "files")
        for name, content in files.items():
            write_atomically(self.path / name, content)
        stale = [name for name in earlier if name.startswith(under) and name not in files]
        _remove(self.path, stale)
        self.store.replace_documents({"": sorted({*earlier, *files} - {*stale})}, "files")

    def save(self, names: list[Any], results: list[Record | str], is_study: bool) -> None:
        """Each comparison's (target, unit, feature set), and its record or why it has none."""
        index = {"index": {"is_study": is_study, "names": names}}
        self.store.replace_documents(index | {str(i): r for i, r in enumerate(results)}, "result/")

    def read(self) -> tuple[list[Any], list[Record | str], bool]:
        index = self.store.document("result/index")
        if index is None:
            raise InputError(f"the run in {self.path} did not finish; the same command resumes it")
        results = [
            self.store.document(f"result/{i}", STORED_TYPES) for i in range(len(index["names"]))
        ]
        return index["names"], results, index["is_study"]

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def refuse_to_replace(path: Path, inputs: Iterable[Any]) -> None:
    """A user's file may well be called holdout.csv or study.csv."""
    given = [Path(name) for name in inputs if isinstance(name, str | Path) and Path(name).is_file()]
    for output in (path / name for name in OWN_NAMES):
        if output.exists() and any(output.samefile(file) for file in given):
            raise InputError(f"{output} is an input, and a run writes that name; use another --out")


def _remove(folder: Path, names: Iterable[str]) -> None:
    """Files inside the folder, and the subfolders that this leaves empty."""
    for name in names:
        path = folder / name
        # The names may come from a store that someone else has made.
        if not path.is_file() or not path.parent.resolve().is_relative_to(folder.resolve()):
            continue
        try:
            path.unlink()
        except OSError as error:
            raise InputError(f"cannot remove {path}: {error.strerror}") from None
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (folder / parent).rmdir()


def _continues(stored: Fingerprints, new: Fingerprints) -> bool:
    """Whether every stored comparison is asked for again, with more, fewer or the same repeats."""
    return all(
        name in new
        and (new[name] or not prints)
        and all(a == b for a, b in zip(prints, new[name], strict=False))
        for name, prints in stored.items()
    )
