"""Comparisons as background jobs. All of them share the folds that any has finished."""

from dataclasses import dataclass
from typing import Any

from encexplorer.comparison.contenders import Contender
from encexplorer.comparison.result import Comparison
from encexplorer.comparison.running import Finished, Protocol, run_comparison
from encexplorer.tasks import cluster_or
from encexplorer.ui.jobs import Job
from encexplorer.ui.server import scheduler_address
from encexplorer.ui.state import Workspace

MAIN = "compare"


@dataclass(frozen=True)
class Request:
    contenders: list[Contender]
    protocol: Protocol
    about: Any = None  # whatever else is needed to draw the result


def start(space: Workspace, name: str, request: Request) -> None:
    # These belong to the present Dataset, so a late answer cannot reach another one.
    dataset, results = space.dataset, space.results
    finished: Finished = space.memo("finished folds", dict)
    address = scheduler_address()

    def work(job: Job) -> Comparison:
        with cluster_or(job.executor, address) as executor:
            result = run_comparison(
                dataset,
                request.contenders,
                request.protocol,
                with_test=name == MAIN,
                finished=finished,
                so_far=lambda ranking: setattr(job, "partial", ranking),
                executor=executor,
                progress=job.progress,
                cancel=job.cancelled,
            )
        if name == MAIN:
            results["comparison"] = result
        return result

    space.start_job(name, work, request).wait(0.2)
