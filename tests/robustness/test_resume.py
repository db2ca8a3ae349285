"""However a run ends, the same command goes on from its finished trials."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import benchzoo
from robustness import faulty
from robustness.checks import assert_same, is_gone, wait_for
from support import linear_table

REGISTRY = """
import benchzoo
from faulty import model

registry = benchzoo.Registry([model("mine", tuned=True, log={log!r}), model("other", shrink=0.1)])
"""
COMMAND = "compare data.csv --target y --registry registry.py --repeats 4 --importance-samples 10"


class Project:
    """A folder with a table, and a registry file that imports a module beside it."""

    def __init__(self, path, compare):
        self.path, self.log, self._compare = path, path / "log", compare
        linear_table(60).to_csv(path / "data.csv", index=False)
        shutil.copy(faulty.__file__, path)
        (path / "registry.py").write_text(REGISTRY.format(log=str(self.log)))
        self.expected, self.all_fits = self.run()

    def run(self, **options):
        """The result, and how many fits it took."""
        self.log.unlink(missing_ok=True)
        options |= {"repeats": 4, "importance_samples": 10, "estimate": True, "report": False}
        result = self._compare(
            self.path / "data.csv", registry=self.path / "registry.py", **options
        )
        return result, len(faulty.fits(self.log))

    def start(self, out, **options):
        self.log.unlink(missing_ok=True)
        arguments = [*COMMAND.split(), "--jobs", "1", "--no-report", "--out", out]
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "benchzoo", *arguments],
            cwd=self.path,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            process_group=0,
            **options,
        )

    @contextmanager
    def stuck(self, out):
        """A run whose worker hangs, holding the GIL, in the last repeat."""
        gate, last = Path(f"{self.log}.gate"), self.all_fits - 25
        gate.write_text(str(last))
        with self.start(out) as process:
            try:
                wait_for(lambda: len(faulty.fits(self.log)) > last or process.poll() is not None)
                yield process
            finally:
                process.kill()
                gate.unlink()
        wait_for(lambda: is_gone(faulty.fits(self.log)[-1][0]), seconds=20)

    def assert_resumes(self, out, most_fits):
        result, fits = self.run(out=self.path / out)
        assert_same(result, self.expected)
        assert_same(benchzoo.load(self.path / out), self.expected)
        assert 0 < fits <= most_fits


@pytest.fixture(scope="module")
def project(tmp_path_factory, compare):
    return Project(tmp_path_factory.mktemp("project"), compare)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_ctrl_c_prints_the_leaderboard_so_far(project, send):
    with project.stuck(send.__name__) as process:
        send(process.pid, signal.SIGINT)
        output, remarks = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "mine" in output and "baseline" in output
    assert "The same command goes on" in remarks and "Traceback" not in remarks
    project.assert_resumes(send.__name__, project.all_fits / 2)


def test_a_run_is_alone_in_its_folder_and_survives_kill_9(project, compare):
    with project.stuck("killed") as process:
        for overwrite in (False, True):
            with pytest.raises(benchzoo.InputError, match="in use by another"):
                compare(linear_table(), out=project.path / "killed", overwrite=overwrite)
        time.sleep(1)  # Trials are committed several times a second.
        process.kill()
    with pytest.raises(benchzoo.InputError, match="did not finish"):
        benchzoo.load(project.path / "killed")
    project.assert_resumes("killed", project.all_fits / 2)


def test_a_full_disk_is_explained(project):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    process = project.start("full", preexec_fn=limit)
    remarks = process.communicate(timeout=120)[1]
    assert process.returncode == 2
    assert "disk is full" in remarks and "Traceback" not in remarks
    project.assert_resumes("full", project.all_fits)


def test_only_what_is_new_is_fitted(compare, tmp_path):
    table, logs = linear_table(60), [tmp_path / "old", tmp_path / "new"]
    old, new = (faulty.model(log.name, log=log) for log in logs)

    def fits(*registry, **options):
        result = compare(table, registry=registry, out=tmp_path / "run", report=False, **options)
        counts = [len(faulty.fits(log)) for log in logs]
        assert_same(result, compare(table, registry=registry, **options))
        for log in logs:
            log.unlink(missing_ok=True)
        return counts

    # Ten folds a repeat, and one fit on all rows for the coefficients.
    assert fits(old) == [11, 0]
    assert fits(old) == [0, 0]
    assert fits(old, new) == [0, 11]
    assert fits(old, new, repeats=3) == [20, 20]
    assert fits(new, repeats=2) == [0, 0]
    assert fits(faulty.model("old", log=logs[0], shrink=0.01), new, repeats=3) == [31, 0]
