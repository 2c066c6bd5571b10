import argparse
import warnings

from benchmarks.speed import comparing, encoding, history, pages, scaling, serving, whole_table
from benchmarks.speed.measure import HEAD

PARTS = {
    "peers": encoding.against_peers,
    "overheads": encoding.overheads,
    "compare": comparing.eight_encoders,
    "scaling": scaling.ten_times_the_rows,
    "history": history.history,
    "serving": serving.single_rows,
    "predicting": serving.single_predictions,
    "polars": serving.polars_input,
    "dates": whole_table.dates,
    "phrases": whole_table.phrases,
    "glmm": encoding.mixed_model,
    # Last, because it replaces __main__, after which no part can start a process.
    "pages": pages.widget_changes,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the speed table. Use an idle machine.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    chosen = parser.parse_args().only
    warnings.simplefilter("ignore")  # the peers warn of their own deprecations
    print(HEAD)
    for part in sorted(chosen, key=list(PARTS).index):
        for line in PARTS[part]():
            print(line, flush=True)
