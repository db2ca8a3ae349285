"""The command line. Heavy modules load only when a command runs, so that --help is instant."""

import os
import time
from collections.abc import Sequence

from benchzoo.cli.arguments import parser
from benchzoo.cli.terminal import attached, remark
from benchzoo.common import limits
from benchzoo.errors import InputError

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with attached():
            return _run(argv)
    except KeyboardInterrupt:
        remark("benchzoo: interrupted")
        return INTERRUPTED
    except InputError as error:
        message = str(error)
    except Exception as error:
        if not limits.is_out_of_memory(error):
            raise
        message = f"out of memory{limits.limit_clause()}; allow more, or use a smaller table"
    remark(f"benchzoo: {message}")
    return BAD_INPUT


def _run(argv: Sequence[str] | None) -> int:
    began = time.monotonic()
    options = vars(parser().parse_args(argv))
    # Set before NumPy loads: this process only coordinates, and idle BLAS threads burn CPU.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if (command := options.pop("command")) == "models":
        from benchzoo.cli.listing import list_models

        return list_models(**options)
    limits.require_room()
    limits.reserve_sparingly()
    limits.reserve_blas_buffers()
    from benchzoo.cli import commands
    from benchzoo_models.caches import ensure_matplotlib_cache

    ensure_matplotlib_cache()
    if command == "compare":
        return commands.compare(options.pop("data"), options, began)
    if command == "benchmark":
        return commands.benchmark(options.pop("tasks"), options, began)
    return getattr(commands, command)(**options)
