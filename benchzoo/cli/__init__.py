"""The command line. Heavy modules load only when a command runs, so that --help is instant."""

import os
import sys
import time
from collections.abc import Sequence

from benchzoo.cli.arguments import parser
from benchzoo.errors import InputError
from benchzoo.text import printable

BAD_INPUT, INTERRUPTED = 2, 130


def main(argv: Sequence[str] | None = None) -> int:
    began = time.monotonic()
    try:
        options = vars(parser().parse_args(argv))
        if (command := options.pop("command")) == "models":
            from benchzoo.cli.listing import list_models

            return list_models(**options)
        # Set before NumPy loads: this process only coordinates, and idle BLAS threads burn CPU.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        from benchzoo.cli import commands

        if command == "compare":
            return commands.compare(options.pop("data"), options, began)
        return getattr(commands, command)(**options)
    except InputError as error:
        print(f"benchzoo: {printable(error)}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("benchzoo: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
