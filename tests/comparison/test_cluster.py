"""The same tasks on a real Dask cluster of two worker processes, on loopback."""

import json
import os
import signal
import socket

import pytest

from encexplorer import EncexplorerError, compare, tasks
from encexplorer.comparison.contenders import make_contenders
from encexplorer.comparison.running import run_comparison
from encexplorer.comparison.settings import ComparisonSettings
from encexplorer.dataset.dataset import Dataset
from encexplorer.dataset.samples import SAMPLES

distributed = pytest.importorskip("distributed")

PATH = SAMPLES["german_credit"].path
NAMES = ["label", "one_hot", "target", "lightgbm_native"]
LOOPBACK = {
    "host": "127.0.0.1",
    "scheduler_port": 0,
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture(scope="module")
def table():
    frame = SAMPLES["german_credit"].read().frame
    return frame.drop(columns="credit"), frame["credit"]


@pytest.fixture(scope="module")
def on_threads(table):
    return compare(*table, NAMES).table["fold_scores"].to_dict()


def test_a_cluster_gives_the_scores_of_threads_and_gets_the_data_once(
    client, table, on_threads, monkeypatch
):
    from encexplorer.comparison.scoring import SharedData

    sent = []
    monkeypatch.setattr(
        SharedData, "__getstate__", lambda self: sent.append(1) or vars(self), False
    )
    result = compare(*table, NAMES, executor=client)
    assert result.table["fold_scores"].to_dict() == on_threads
    assert len(sent) == 1
    as_executor = compare(*table, ["target"], executor=client.get_executor())
    assert as_executor.table.loc["target", "fold_scores"] == on_threads["target"]


def test_the_command_takes_a_scheduler(client, cli, on_threads):
    flags = ["--encoders", "target", "--json", "--scheduler", client.scheduler.address]
    [result] = json.loads(cli("compare", PATH, "--target", "credit", *flags).out)["results"]
    assert result["fold_scores"] == on_threads["target"]


def test_the_search_finds_the_plan_of_threads(client, cli, table, tmp_path):
    X, y = table[0].iloc[:200, :4], table[1][:200]
    X.assign(y=y).to_csv(tmp_path / "table.csv", index=False)
    command = ["fit", tmp_path / "table.csv", "--target", "y", "--encoder", "auto", "--json"]
    command += ["--out", tmp_path / "pipeline.json"]
    with distributed.get_task_stream(client) as stream:
        on_cluster = cli(*command, "--scheduler", client.scheduler.address)
    here = cli(*command)
    assert len(stream.data) > 10
    assert on_cluster.out == here.out
    assert on_cluster.err.splitlines()[-1] == here.err.splitlines()[-1]


def test_the_run_finishes_when_a_worker_is_killed_midway(client, table, on_threads):
    pids, killed = client.run(os.getpid), []

    def kill_one(done, total, text):
        if done == 3:
            killed.append(next(iter(pids)))
            os.kill(pids[killed[0]], signal.SIGKILL)

    dataset, settings = Dataset.from_arrays(*table), ComparisonSettings()
    contenders = make_contenders(NAMES, dataset, settings.model)
    result = run_comparison(dataset, contenders, settings, executor=client, progress=kill_one)
    assert result.table["fold_scores"].to_dict() == on_threads
    assert killed[0] not in client.nthreads()


def test_an_unreachable_scheduler_gets_one_clear_line(cli, monkeypatch):
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:  # Bound and not listening, so the port is ours and closed.
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        ran = cli("compare", PATH, "--target", "credit", "--scheduler", address)
    assert (ran.status, ran.out) == (2, "")
    assert f"No Dask scheduler answered at {address!r}" in ran.err.splitlines()[-1]
    assert "Traceback" not in ran.err


def test_a_scheduler_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(tasks, "CONNECT_SECONDS", 2)
    with (
        distributed.LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(EncexplorerError, match="has no workers"),
        tasks.cluster_or(None, cluster.scheduler_address),
    ):
        pass
