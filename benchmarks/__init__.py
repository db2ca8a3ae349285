"""benchzoo's benchmarks. `python -m benchmarks --list` names them. They need Linux."""
