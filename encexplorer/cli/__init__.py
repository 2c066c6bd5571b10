"""The command line. Without a command it starts the app.

A command is a module of this package, named in COMMANDS, with two functions:

    def add_parser(subparsers):
        parser = subparsers.add_parser("diagnose", help="...", description="...")
        add_dataset_flags(parser)

    def run(args):  # Raise EncexplorerError for bad input. It may return an exit status.
        dataset = dataset_from_args(args)

An argument that names a file belongs in `overwriting`, which keeps outputs from replacing inputs.
`flags` has the shared flags, `inputs` has `dataset_from_args` and `output` does the printing.
Import anything heavy, `inputs` included, inside `run`, so that ``--help`` answers at once.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from encexplorer.cli import launcher
from encexplorer.cli.flags import add_limit_flags, raised_limits
from encexplorer.cli.output import notice
from encexplorer.cli.overwriting import refuse_overwriting
from encexplorer.errors import EncexplorerError, EncexplorerWarning
from encexplorer.reports.phrases import one_line
from encexplorer.version import __version__

COMMANDS = (
    *("encoders", "diagnose", "compare", "fit", "apply", "scorecard"),
    *("check", "update", "diff"),
)

BAD_INPUT, INTERRUPTED, READER_LEFT = 2, 130, 141


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise EncexplorerError(f"{message}. See '{self.prog} --help'.")


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="encexplorer",
        description="Explore, diagnose, compare and export encodings of categorical columns. "
        "Without a command, start the app.",
    )
    parser.add_argument("--version", action="version", version=f"encexplorer {__version__}")
    launcher.add_flags(parser)
    add_limit_flags(parser)
    parser.set_defaults(run=launcher.run)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", dest="command")
    for name in COMMANDS:
        command = import_module(f"{__name__}.{name}")
        command.add_parser(subparsers)
        subparsers.choices[name].set_defaults(run=command.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A redirected stdout on Windows is not Unicode.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(argv)
        refuse_overwriting(args)
        with raised_limits(args), warnings.catch_warnings():
            if args.command:  # The app's warnings may quote a visitor's data: no rewording.
                warnings.simplefilter("default", EncexplorerWarning)
                warnings.showwarning = lambda message, *_, **__: notice(message)
            status = args.run(args) or 0
        sys.stdout.flush()
    except EncexplorerError as error:
        return _refuse(error)
    except BrokenPipeError:  # As in `encexplorer encoders | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_LEFT
    except OSError as error:
        path = error.filename2 or error.filename
        return _refuse(f"Cannot use {str(path)!r}: {error.strerror}." if path else error)
    except MemoryError:
        return _refuse("There is not enough memory. Try fewer rows or a narrower encoding.")
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _refuse(reason: object) -> int:
    print(f"encexplorer: error: {one_line(reason)}", file=sys.stderr)
    return BAD_INPUT
