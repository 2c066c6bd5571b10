"""A class on one server: each visitor uploads a different file and runs the default comparison.

    python -m benchmarks.load [--visitors 20] [--rows 2000]

It starts the app and Chromium on loopback. Each visitor's downloaded score must equal the one that
the library gives for that visitor's file, and no two files give the same.
"""

import argparse
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from encexplorer import compare, read_table
from encexplorer.limits import MEGABYTE
from encexplorer.ui.visitors import KEEP_SECONDS, RELEASE_AFTER_SECONDS
from tests.browser.harness import Visitor, chromium, running_app

SHORT_KEEP_SECONDS = 5
PATIENCE_SECONDS = 1_200
ID_CHARACTERS = 5_000


def write_table(folder, seed, rows):
    random = np.random.default_rng(seed)
    frame, logit = pd.DataFrame({"amount": random.normal(size=rows).round(3)}), np.zeros(rows)
    for name, levels in {"channel": 3, "region": 12, "product": 40, "shop": 200}.items():
        codes = random.integers(levels, size=rows)
        frame[name] = [f"{name}-{seed}-{code}" for code in codes]
        logit += random.normal(scale=0.7, size=levels)[codes]
    # It is no feature, but it makes each visitor's memory stand out from the allocator's noise.
    frame["record_id"] = [random.bytes(ID_CHARACTERS // 2).hex() for _ in range(rows)]
    frame["target"] = (logit + frame["amount"] > random.logistic(size=rows)).astype(int)
    path = Path(folder, f"visitor_{seed:02}.csv")
    frame.to_csv(path, index=False)
    return path


def library_score(path):
    frame = read_table(path).frame
    result = compare(frame.drop(columns=["record_id", "target"]), frame["target"], ["one_hot"])
    return result.table.loc["one_hot", "mean"]


def downloaded_ranking(visitor):
    with visitor.page.expect_download() as started:
        visitor.main.locator(".st-key-download-comparison button").filter(visible=True).click()
    return pd.read_csv(started.value.path(), index_col=0)


def teach(browser, url, paths):
    """All prepare, then all press Run. Returns their rankings and the seconds until the last."""
    visitors = [Visitor(browser, url).open().upload(path).go("Compare") for path in paths]
    started = time.monotonic()
    for visitor in visitors:
        visitor.main.get_by_text("Run comparison", exact=True).last.dispatch_event("click")
    for visitor in visitors:
        visitor.main.get_by_text("Use this encoder").wait_for(timeout=PATIENCE_SECONDS * 1000)
    seconds = time.monotonic() - started
    rankings = [downloaded_ranking(visitor) for visitor in visitors]
    for visitor, path in zip(visitors, paths, strict=True):
        assert path.name in visitor.sidebar.inner_text()
        assert not visitor.outside_requests
        visitor.leave()
    return rankings, seconds


def megabytes(process):
    return process.memory_info().rss / MEGABYTE


def megabytes_once_empty(process):
    time.sleep(SHORT_KEEP_SECONDS + max(RELEASE_AFTER_SECONDS) + 5)
    return megabytes(process)


@contextmanager
def watching_memory(process):
    readings, stop = [megabytes(process)], threading.Event()

    def watch():
        while not stop.wait(0.1):
            readings.append(megabytes(process))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        stop.set()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--rows", type=int, default=2_000)
    args = parser.parse_args()
    env = {KEEP_SECONDS.variable: str(SHORT_KEEP_SECONDS)}
    with tempfile.TemporaryDirectory() as folder, running_app(env=env) as server:
        process = psutil.Process(server.process.pid)
        first, *paths = (write_table(folder, n, args.rows) for n in range(args.visitors + 1))
        with chromium() as browser:
            # One visitor goes first, so that "before" includes the libraries, which stay loaded.
            _, alone = teach(browser, server.url, [first])
            before, cpu = megabytes_once_empty(process), sum(process.cpu_times()[:2])
            with watching_memory(process) as readings:
                rankings, seconds = teach(browser, server.url, paths)
        cpu, load = sum(process.cpu_times()[:2]) - cpu, psutil.getloadavg()[0]
        after = megabytes_once_empty(process)
        assert "Traceback" not in server.log(), server.log()
        expected = [library_score(path) for path in paths]

    assert np.diff(np.sort(expected)).min(initial=1) > 1e-6, "Two files score alike."
    scores = [ranking.loc["one_hot", "mean"] for ranking in rankings]
    np.testing.assert_allclose(scores, expected, rtol=0, atol=1e-9)
    assert all((ranking["status"] == "ok").all() for ranking in rankings)
    print(
        f"All {len(paths)} visitors got their own result, for {len(rankings[0])} contenders each."
    )
    print(
        f"From Run to the ranking: {alone:.0f} s alone, {seconds:.0f} s for the last of the class"
    )
    print(f"Server processor time for the class: {cpu:.0f} s; load average {load:.1f}")
    print(f"Server memory: {before:.0f} MB before, {max(readings):.0f} at peak, {after:.0f} after")


if __name__ == "__main__":
    main()
