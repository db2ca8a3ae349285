"""Which files benchzoo wrote, and so may replace.

A hidden ledger lists them in the folder that they were written to. So it moves with them, outlives
a damaged store, and needs neither the run folder nor the home folder to be writable.
"""

import hashlib
import itertools
import json
import logging
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from benchzoo.errors import InputError
from benchzoo.storage.files import (
    HeldError,
    as_bytes,
    explained,
    is_stream,
    write_atomically,
    write_stream,
)

LEDGER = ".benchzoo-written"
_HEADING = b"# The files that benchzoo wrote here. It replaces no others.\n"
_RELEASED = "input"

FileKind = Literal["run", "report", "predictions", "model", "equation", "validation"]
"""A file is replaced only by one of its own kind."""

logger = logging.getLogger("benchzoo")


class NotOursError(InputError):
    """Something stands in the way that this command must not replace."""


class Ledger:
    """Lines are only ever added, so commands that write to one folder at once lose none."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / LEDGER
        self._digests: dict[str, set[tuple[str, str]]] = {}
        self._read()
        if os.path.lexists(self._path) and not _can_extend(self._path):
            # As in /tmp, where it may be another user's.
            self._path = folder / f"{LEDGER}-{os.getuid() if os.name == 'posix' else 'own'}"
            self._read()

    def _read(self) -> None:
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines() if self._path.is_file() else ():
                with suppress(ValueError, TypeError):  # The heading, or a line that was cut short.
                    self._note(*json.loads(line))

    def _note(self, name: str, kind: str, digest: str) -> None:
        if kind == _RELEASED:
            self._digests[name] = set()
        else:
            self._digests.setdefault(name, set()).add((kind, digest))

    @property
    def names(self) -> list[str]:
        """All that were ever written, whatever has become of them."""
        return list(self._digests)

    def owns(self, name: str, kind: FileKind) -> bool:
        """Whether the file is still, byte for byte, as benchzoo wrote it."""
        path = self.folder / name
        with suppress(OSError):
            if self._digests.get(name) and path.is_file() and not path.is_symlink():
                with path.open("rb") as file:
                    digest = hashlib.file_digest(file, "sha256").hexdigest()
                return (kind, digest) in self._digests[name]
        return False

    def _is_sealed(self, name: str, kind: FileKind) -> bool:
        """Whether benchzoo wrote it, but another program now keeps even readers out."""
        path = self.folder / name
        if kind in self._kinds(name) and path.is_file():
            try:
                path.open("rb").close()
            except PermissionError:
                return True
        return False

    def _kinds(self, name: str) -> set[str]:
        return {kind for kind, _ in self._digests.get(name, ())}

    def require_free(self, name: str, kind: FileKind) -> None:
        path = self.folder / name
        require_folder(path.parent)
        if not os.path.lexists(path) or self.owns(name, kind) or self._is_sealed(name, kind):
            return
        kinds = self._kinds(name)
        if name not in self._digests:
            why = "benchzoo has no record of writing it"
        elif kind in kinds:
            why = "it was changed after benchzoo wrote it"
        else:
            why = "it holds other results" if kinds else "it is the input of a run"
        raise NotOursError(f"{path} is not replaced, as {why}; move it, or write elsewhere")

    def record(self, files: Iterable[tuple[str, FileKind, bytes]]) -> None:
        """Before they are written, so that a crash leaves no file of ours unlisted."""
        entries = [(name, kind, hashlib.sha256(data).hexdigest()) for name, kind, data in files]
        self._add([e for e in entries if e[1:] not in self._digests.get(e[0], ())])

    def release(self, name: str) -> None:
        """From now on the file is the user's."""
        if self._digests.get(name):
            self._add([(name, _RELEASED, "")])

    def _add(self, entries: list[tuple[str, str, str]]) -> None:
        if not entries:
            return
        if os.path.lexists(self._path) and not _can_extend(self._path):
            raise NotOursError(f"{self._path} is in the way of benchzoo's list of files; move it")
        lines = "".join(f"\n{json.dumps(entry)}" for entry in entries).encode()
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._path.open("ab") as file:
            file.write(lines if file.tell() else _HEADING + lines)
        for entry in entries:
            self._note(*entry)

    def write(self, files: Mapping[str, tuple[FileKind, str | bytes]]) -> list[str]:
        """Without asking whose is there. Gives the names used, which differ for a held file."""
        with explained(self.folder / next(iter(files), "")):
            self.record((name, kind, as_bytes(data)) for name, (kind, data) in files.items())
        return [self._write_one(name, kind, content) for name, (kind, content) in files.items()]

    def _write_one(self, name: str, kind: FileKind, content: str | bytes) -> str:
        if not self._is_sealed(name, kind):  # A sealed file may hold the user's edits.
            with suppress(HeldError):
                write_atomically(self.folder / name, content)
                return name
        names = (Path(name).with_stem(f"{Path(name).stem}-{n}") for n in itertools.count(2))
        beside = next(n for n in names if not os.path.lexists(self.folder / n)).as_posix()
        self.write({beside: (kind, content)})
        warn_of_held(self.folder / name, f"The new results are in {self.folder / beside}.")
        return beside

    def remove(self, name: str, kind: FileKind) -> bool:
        """If it is as benchzoo wrote it, with the subfolders that this leaves empty.

        False if it stays because another program holds it.
        """
        if not is_inside(self.folder, name):
            return True
        if not self.owns(name, kind):
            return not self._is_sealed(name, kind)
        try:
            (self.folder / name).unlink()
        except PermissionError:
            return False
        with suppress(OSError):
            for parent in Path(name).parents[:-1]:
                (self.folder / parent).rmdir()
        return True


def warn_of_held(path: Path, sequel: str = "It is no part of the new results.") -> None:
    """Last in a command's output, since whoever misses it reads old numbers as new."""
    message = f"WARNING: {path} is locked, as when Excel has it open, and keeps its old content."
    logger.warning(f"{message} {sequel}", extra={"is_closing": True})


def is_inside(folder: Path, name: str) -> bool:
    """Names may come from a store or a ledger that someone else has made."""
    return (folder / name).parent.resolve().is_relative_to(folder.resolve())


def _can_extend(ledger: Path) -> bool:
    if ledger.is_symlink() or not ledger.is_file() or not os.access(ledger, os.R_OK | os.W_OK):
        return False
    with ledger.open("rb") as file:
        return _HEADING.startswith(file.read(len(_HEADING)))


def require_folder(path: Path) -> None:
    """That it is one, or can become one."""
    for place in (path, *path.parents):
        if os.path.lexists(place) and not place.is_dir():
            raise NotOursError(f"{place} is in the way of a folder; move it")


def input_files(*sources: object) -> list[Path]:
    """Those of a command's sources that are files."""
    paths = [Path(source) for source in sources if isinstance(source, str | Path)]
    return [path.resolve() for path in paths if path.is_file()]


def require_no_input(path: Path, inputs: Iterable[Path]) -> None:
    if path.exists() and any(file.exists() and path.samefile(file) for file in inputs):
        raise NotOursError(f"{path} is an input, and is not replaced; use another --out")


def release_inputs(inputs: Iterable[Path]) -> None:
    """An output that a run was made from must outlast the next command that writes its name."""
    for path in inputs:
        with suppress(OSError):  # Where the ledger cannot be written, nothing is replaced either.
            Ledger(path.parent).release(path.name)


def check_output(path: str | Path, kind: FileKind, inputs: Iterable[Path] = ()) -> Path:
    """Where a single output goes: to a new name, an empty file, a stream or its predecessor."""
    path = Path(path)
    with explained(path):
        require_no_input(path, inputs)
        if is_stream(path):
            return path
        path = Path(os.path.realpath(path)) if path.is_symlink() else path
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file in it")
        if not path.is_file() or path.stat().st_size:
            Ledger(path.parent).require_free(path.name, kind)
    return path


def write_output(path: str | Path, kind: FileKind, content: str | bytes) -> Path:
    """Gives `path`, or the file beside it that was written because another program holds it."""
    real = check_output(path, kind)
    if is_stream(real):
        write_stream(real, content)
        return Path(path)
    (name,) = Ledger(real.parent).write({real.name: (kind, content)})
    return Path(path) if name == real.name else real.with_name(name)


def check_folder(
    path: str | Path, kind: FileKind, names: Iterable[str], inputs: Iterable[Path] = ()
) -> Ledger:
    """That these files may be written into it."""
    with explained(path := Path(path)):
        ledger = Ledger(path)
        for name in names:
            require_no_input(path / name, inputs)
            ledger.require_free(name, kind)
    return ledger


def write_folder(path: str | Path, kind: FileKind, files: Mapping[str, str | bytes]) -> None:
    """They replace all earlier files of their kind there, or none is changed."""
    ledger = check_folder(path, kind, files)
    written = ledger.write({name: (kind, content) for name, content in files.items()})
    for name in set(ledger.names) - {*files, *written}:
        if not ledger.remove(name, kind):
            warn_of_held(ledger.folder / name)
