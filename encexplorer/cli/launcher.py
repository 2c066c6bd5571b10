"""``encexplorer`` without a command: start the app."""

import argparse
import os

from encexplorer.cli.output import notice


def add_flags(parser: argparse.ArgumentParser) -> None:
    app = parser.add_argument_group("the app")
    app.add_argument(
        "--host",
        default="127.0.0.1",
        help="address to listen on; 0.0.0.0 opens the app to the network (default: 127.0.0.1)",
    )
    app.add_argument("--port", type=int, help="(default: the first free one from 8501)")
    app.add_argument("--scheduler", metavar="ADDRESS", help="run comparisons on this Dask cluster")


def run(args: argparse.Namespace) -> None:
    from encexplorer.ui.server import LOOPBACK, SCHEDULER_VARIABLE, serve

    if args.scheduler:
        os.environ[SCHEDULER_VARIABLE] = args.scheduler
    if args.host not in LOOPBACK:
        notice(f"The app has no login: anyone who can reach {args.host} can use it.")
    serve(args.host, args.port)
