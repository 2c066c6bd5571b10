"""Speed against peers, each measured side by side in one run: ``make bench``."""
