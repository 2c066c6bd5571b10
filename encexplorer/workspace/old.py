"""The methods that pages used before results were stored under what they read. To be deleted."""

from collections.abc import Callable, Hashable
from typing import Any

from encexplorer.workspace.jobs import Run
from encexplorer.workspace.pool import POOL


class OldJob(Run):
    def __init__(self, name: str, work: Any, lane: Any, token: Any, settings: Any) -> None:
        self.name, self.token, self.settings, self.run = name, token, settings, self
        super().__init__(work, (), lane)

    @property
    def running(self) -> bool:
        return self.state == "running"

    def cancel(self) -> None:
        self.stop()

    def wait(self, seconds: float | None = None) -> bool:
        self.thread.join(seconds)
        return not self.running


class OldMethods:
    def _old(self: Any, name: str) -> dict[Any, Any]:
        return vars(self._results).setdefault(name, {})

    @property
    def old_plan(self: Any) -> Any:
        return {source.spelled(): list(own) or "drop" for source, own in self.plan.items()}

    @property
    def results(self) -> dict[str, Any]:
        return self._old("old_results")

    @property
    def jobs(self) -> dict[str, Any]:
        return vars(self).setdefault("old_jobs", {})

    def memo(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        memo = self._old("old_memo")
        if key not in memo:
            memo[key] = compute()
        return memo[key]

    def assign(self: Any, columns: Any, encodings: Any) -> None:
        self.set_plan(self.plan.with_step(columns, encodings))

    def unassign(self: Any, columns: Any) -> None:
        self.set_plan(self.plan.without_step(columns))

    def start_job(self: Any, name: str, work: Any, settings: Any = None) -> Any:
        if name in self.jobs:
            self.jobs[name].cancel()
        self.jobs[name] = OldJob(name, work, POOL.lane(self.visitor), self.dataset, settings)
        return self.jobs[name]

    def ensure_job(self, name: str, work: Any, settings: Any = None) -> Any:
        job = self.jobs.get(name)
        if job is None or self.is_stale(job) or job.settings != settings:
            return self.start_job(name, work, settings)
        return job

    def forget_job(self, name: str) -> None:
        self.jobs.pop(name, None)

    def is_stale(self: Any, job: Any) -> bool:
        return job.token is not self.dataset

    def cancel_jobs(self) -> None:
        for job in list(self.jobs.values()):
            job.cancel()
