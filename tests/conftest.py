import os

# Set before NumPy loads: tests run side by side, one thread each, as trials do.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"

import pytest  # noqa: E402


@pytest.fixture(scope="session")
def compare():
    """`benchzoo.compare` on one warm worker, by default with one repeat and no analysis."""
    import benchzoo

    with benchzoo.LocalWorkers(1) as workers:

        def run(data, target="y", **options):
            light = {"estimate": False, "importance_samples": 0, "scheduler": workers}
            if not {"time", "folds_file", "cv"} & set(options):
                light["repeats"] = 1
            return benchzoo.compare(data, target, **(light | options))

        yield run
