import argparse
import warnings

from benchmarks.speed import comparing, encoding, pages, scaling
from benchmarks.speed.measure import HEAD

PARTS = {
    "peers": encoding.against_peers,
    "overheads": encoding.overheads,
    "compare": comparing.eight_encoders,
    "scaling": scaling.ten_times_the_rows,
    "pages": pages.widget_changes,
    "glmm": encoding.mixed_model,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Print the speed table. Use an idle machine.")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    chosen = parser.parse_args().only
    warnings.simplefilter("ignore")  # the peers warn of their own deprecations
    print(HEAD)
    for part in chosen:
        for line in PARTS[part]():
            print(line, flush=True)
