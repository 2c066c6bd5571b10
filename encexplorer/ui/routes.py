"""The pages, in the order of the work."""

from pathlib import Path

from encexplorer.dataset.locations import asset_root

PAGE_ICONS = {
    "data": ":material/table:",
    "encode": ":material/123:",
    "diagnose": ":material/stethoscope:",
    "compare": ":material/leaderboard:",
    "scorecard": ":material/credit_score:",
    "export": ":material/download:",
    "monitor": ":material/monitor_heart:",
    "learn": ":material/school:",
}
HOME = "data"


def page_file(page: str) -> Path:
    return asset_root() / "pages" / f"{page}.py"
