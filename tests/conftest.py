import os

# Set before NumPy loads: tests run side by side, one thread each, as trials do.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"
