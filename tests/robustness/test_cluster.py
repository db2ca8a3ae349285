"""A real Dask scheduler and workers on 127.0.0.1 give the results of a local run."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

import benchzoo
import benchzoo_models
from benchzoo import api
from benchzoo.execution import cluster as engine
from benchzoo.run.agenda import agenda_of
from benchzoo.settings import Settings
from robustness import faulty
from robustness.checks import assert_accounted_for, assert_same, is_gone, wait_for
from support import linear_table

distributed = pytest.importorskip("distributed")

TABLE = linear_table(60)
SOUND = faulty.model("sound", tuned=True)
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    """Its processes work in an empty folder, where they cannot import the models under test."""

    def __init__(self, folder):
        self.folder, self.processes, file = folder, [], folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def _start(self, *arguments, wrapper=()):
        command = [*wrapper, sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        quiet = {"stderr": subprocess.DEVNULL, "process_group": 0}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **quiet))

    def add_worker(self, threads=1, nanny="--no-nanny", wrapper=()):
        before = len(self.client.nthreads())
        options = "--nthreads", str(threads), "--memory-limit", "1GB", nanny
        options += "--local-directory", self.folder
        self._start("worker", self.address, *options, wrapper=wrapper)
        wait_for(lambda: len(self.client.nthreads()) > before)
        return self.processes[-1]

    def close(self):
        self.client.close()
        while self.processes:
            process = self.processes.pop()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def empty(tmp_path_factory):
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """With a worker of two threads under a nanny, as `dask worker` starts them by default."""
    with closing(Cluster(tmp_path_factory.mktemp("cluster"))) as cluster:
        cluster.add_worker(threads=2, nanny="--nanny")
        yield cluster


@pytest.fixture
def background():
    pool = ThreadPoolExecutor(1)
    yield pool.submit
    pool.shutdown(wait=False)


def test_workers_come_and_go(empty, compare, background, tmp_path, caplog):
    log, gate = tmp_path / "log", tmp_path / "log.gate"
    options = {"registry": [faulty.model("sound", tuned=True, log=log)], "repeats": 2}
    with pytest.raises(benchzoo.InputError, match="--budget ended before a worker"):
        compare(TABLE, scheduler=empty.address, budget=1, **options)
    caplog.clear()
    gate.write_text("20")
    running = background(compare, TABLE, scheduler=empty.address, fit_timeout="1h", **options)
    wait_for(lambda: "has no workers" in caplog.text)
    first = empty.add_worker()
    wait_for(lambda: len(faulty.fits(log)) > 20)
    gate.unlink()
    late = empty.add_worker()
    first.kill()
    result = running.result(120)
    late.kill()
    pids = {pid for pid, _ in faulty.fits(log)}
    wait_for(lambda: all(map(is_gone, pids)) and not empty.client.nthreads())
    assert len(pids) == 2
    assert_same(result, compare(TABLE, **options))


REGISTRY_FILE = """
import benchzoo
from private_model import Doubled

mine = benchzoo.Model("mine", regressor=Doubled())
registry = benchzoo.default_registry().select("ridge").add(mine)
"""
PRIVATE_MODEL = """
from sklearn.linear_model import Ridge

class Doubled(Ridge):
    def fit(self, X, y):
        return super().fit(2 * X, y)
"""


def test_a_worker_that_shares_no_files_gives_the_same_run(empty, compare, tmp_path):
    """It has its own installation and home, and empty folders where the coordinator's files are."""
    isolated = "unshare", "--map-root-user", "--mount"
    if not shutil.which("unshare") or subprocess.run([*isolated, "true"]).returncode:
        pytest.skip("needs mount namespaces")
    sources = [Path(package.__file__).parent for package in (benchzoo, benchzoo_models)]
    for source in sources:
        shutil.copytree(source, empty.folder / "site" / source.name)
    TABLE.to_csv(data := tmp_path / "data.csv", index=False)
    (tmp_path / "private_model.py").write_text(PRIVATE_MODEL)
    (registry := tmp_path / "registry.py").write_text(REGISTRY_FILE)
    hidden = [*sources, tmp_path]
    script = " && ".join([*(f"mount -t tmpfs none '{folder}'" for folder in hidden), 'exec "$@"'])
    own = [f"{name}={empty.folder}" for name in ("HOME", "TMPDIR")]
    own.append(f"PYTHONPATH={empty.folder / 'site'}")
    empty.add_worker(wrapper=(*isolated, "sh", "-c", script, "sh", "env", *own))
    assert all([*empty.client.run(os.listdir, folder).values()] == [[]] for folder in hidden)
    options = {"registry": registry, "estimate": True, "importance_samples": 20, "report": False}
    result = compare(data, scheduler=empty.address, out=tmp_path / "run", **options)
    assert {model.name for model in result.record.contestants} == {"ridge", "mine"}
    assert_same(benchzoo.load(tmp_path / "run"), compare(data, **options))


def test_a_study_with_importances_leaves_the_client_open_and_clean(cluster, compare):
    table = linear_table(90).assign(site=["a", "b", "c"] * 30)
    registry = benchzoo.default_registry().select("ridge").add(SOUND)
    options = {"registry": registry, "by": "site", "importance_samples": 20, "estimate": True}
    result = compare(table, scheduler=cluster.client, preset="quick", **options)
    assert_same(result, compare(table, preset="quick", **options))
    assert len(result) == 3 and len(result.importances)
    assert cluster.client.submit(abs, -1).result() == 1
    wait_for(lambda: not cluster.client.who_has())


def test_the_table_is_sent_once(cluster, compare, monkeypatch):
    sent, submit = [], cluster.client.submit

    def spy(function, *arguments, **options):
        sent.extend(part for part in arguments if isinstance(part, bytes))
        return submit(function, *arguments, **options)

    monkeypatch.setattr(cluster.client, "submit", spy)
    compare(TABLE, registry=[SOUND], scheduler=cluster.client)
    assert len(sent) > 5
    assert sum(TABLE["y"].to_numpy().tobytes() in message for message in sent) == 1


def test_a_faulty_fit_is_not_retried_and_costs_no_dask_worker(cluster, compare, tmp_path):
    faults, before = ("holds_gil", "segfaults", "eats"), cluster.client.nthreads()
    registry = [faulty.model(fault, fault=fault, log=tmp_path / fault) for fault in faults]
    result = compare(TABLE, registry=[*registry, SOUND], scheduler=cluster.address, fit_timeout=5)
    assert_accounted_for(result, *faults)
    assert [len(faulty.fits(tmp_path / fault)) for fault in faults] == [1, 2, 2]
    assert cluster.client.nthreads() == before
    assert result.resamples.equals(compare(TABLE, registry=[SOUND]).resamples)


def test_an_abandoned_fit_is_stopped(cluster, compare, tmp_path):
    registry = [faulty.model("hangs", fault="holds_gil", log=tmp_path / "log")]

    def interrupt(_):
        if faulty.fits(tmp_path / "log"):
            signal.raise_signal(signal.SIGINT)

    options = {"target": "y", "registry": registry, "scheduler": cluster.client}
    with pytest.raises(benchzoo.Interrupted):
        settings = Settings.checked(options | {"fit_timeout": "1h"})
        api.run(lambda: agenda_of(TABLE, settings), settings, on_progress=interrupt)
    wait_for(lambda: is_gone(faulty.fits(tmp_path / "log")[0][0]), seconds=30)


@pytest.mark.parametrize("name", ["python", "scikit-learn", "benchzoo's code"])
def test_a_version_mismatch_is_reported(cluster, compare, monkeypatch, name):
    own = engine.software()
    monkeypatch.setattr(engine, "software", lambda: own | {name: "0.1"})
    with pytest.raises(benchzoo.InputError, match=f"{name} is {own[name]} there and 0.1 here"):
        compare(TABLE, registry=[SOUND], scheduler=cluster.client)


def test_a_worker_without_benchzoo_is_reported(cluster, compare, monkeypatch):
    monkeypatch.setattr(engine, "_REMOTE_MODULE", "not_installed")
    with pytest.raises(benchzoo.InputError, match=r"cannot load benchzoo.*install it there"):
        compare(TABLE, registry=[SOUND], scheduler=cluster.client)


def test_a_custom_models_library_must_match_too(cluster, compare, monkeypatch):
    model = benchzoo.Model("mine", regressor=faulty.Shrunk(only=pytest.approx))
    monkeypatch.setattr(engine, "package_version", lambda _: "0.1")
    with pytest.raises(benchzoo.InputError, match=f"pytest is {pytest.__version__} there"):
        compare(TABLE, registry=[model], scheduler=cluster.client)


def test_an_unreachable_scheduler_is_named(compare, monkeypatch):
    monkeypatch.setattr(engine, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(
            benchzoo.InputError, match=f"cannot reach a Dask scheduler at {address}"
        ):
            compare(TABLE, scheduler=address)


def test_only_a_cluster_needs_dask(compare, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert compare(TABLE, registry=[SOUND]).best == "sound"
    with pytest.raises(benchzoo.InputError, match=r"pip install 'benchzoo\[dask\]'"):
        compare(TABLE, scheduler="tcp://127.0.0.1:1")


def test_a_lost_scheduler_ends_the_run_with_a_message(empty, compare, background, caplog):
    running = background(compare, TABLE, registry=[SOUND], scheduler=empty.address)
    wait_for(lambda: "has no workers" in caplog.text)
    empty.close()
    with pytest.raises(benchzoo.InputError, match="lost the connection"):
        running.result(120)
