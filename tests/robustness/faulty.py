"""Models that misbehave on purpose. Workers get this module by value, as they do a user's."""

import ctypes
import os
import random
import signal
import sys
import time
from pathlib import Path

import numpy as np
from optuna.distributions import FloatDistribution
from sklearn.base import BaseEstimator, RegressorMixin

import benchzoo


def hold_the_gil():
    ctypes.PyDLL(None).sleep(3600)


def eat_memory():
    meal = []
    for _ in range(100):
        meal.append(b"x" * 20_000_000)
        time.sleep(0.005)
    time.sleep(3600)


def exit_leaving_a_child():
    if not os.fork():
        time.sleep(60)
    os._exit(3)


def chatter():
    os.write(1, b"T=. on standard output")
    sys.stdin.read()


FAULTS = {
    "raises": lambda: 1 / 0,
    "exits": sys.exit,
    "sleeps": lambda: time.sleep(3600),
    "holds_gil": hold_the_gil,
    "segfaults": lambda: os.kill(os.getpid(), signal.SIGSEGV),
    "eats": eat_memory,
    "forks": exit_leaving_a_child,
    "chatters": chatter,
    "dawdles": lambda: time.sleep(random.SystemRandom().random() / 50),
}


class Shrunk(RegressorMixin, BaseEstimator):
    """Least squares, shrunk, with a little noise from the global generators.

    Each fit adds a line to `log`. While the file `log.gate` exists, fits past the number in it
    hang. The fault strikes every fit, or those that lack the row with the outcome `without`.
    """

    def __init__(self, shrink=0.0, fault="", without=None, only=None, log=""):
        self.shrink, self.fault, self.without = shrink, fault, without
        self.only, self.log = only, log

    def fit(self, X, y):
        if self.log:
            gate = Path(f"{self.log}.gate")
            is_stopped = gate.exists() and len(fits(self.log)) >= int(gate.read_text())
            with Path(self.log).open("a") as file:
                file.write(f"{os.getpid()} {self.shrink}\n")
            if is_stopped:
                hold_the_gil()
        if self.fault in FAULTS and self.without not in y and self.only in (None, self.shrink):
            FAULTS[self.fault]()
        noise = (np.random.random() + random.random()) / 1000  # noqa: NPY002
        self.intercept_ = np.nan if self.fault == "nan" else y.mean() + noise
        self.coef_ = (1 - self.shrink) * np.linalg.lstsq(X, y - y.mean())[0]
        return self

    def predict(self, X):
        return X @ self.coef_ + self.intercept_


def model(name, tuned=False, **settings):
    space = {"shrink": FloatDistribution(0, 0.5)} if tuned else {}
    settings = {key: str(v) if key == "log" else v for key, v in settings.items()}
    defaults = {"shrink": settings.get("shrink", 0.0)}
    return benchzoo.Model(name, regressor=Shrunk(**settings), space=space, defaults=defaults)


def broken(*faults):
    return [model(fault, fault=fault) for fault in faults]


def fits(log):
    """Each fit's process and setting."""
    return (
        [line.split() for line in Path(log).read_text().splitlines()] if Path(log).exists() else []
    )
