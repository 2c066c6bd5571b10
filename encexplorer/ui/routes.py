"""The pages, in the order of the work."""

from dataclasses import dataclass
from pathlib import Path

from encexplorer.dataset.locations import asset_root


@dataclass(frozen=True)
class Route:
    name: str
    icon: str

    @property
    def title(self) -> str:
        return self.name.capitalize()

    @property
    def file(self) -> Path:
        return asset_root() / "pages" / f"{self.name}.py"


ROUTES = {
    route.name: route
    for route in (
        Route("data", ":material/table:"),
        Route("encode", ":material/123:"),
        Route("diagnose", ":material/stethoscope:"),
        Route("compare", ":material/leaderboard:"),
        Route("scorecard", ":material/credit_score:"),
        Route("export", ":material/download:"),
        Route("monitor", ":material/monitor_heart:"),
        Route("learn", ":material/school:"),
    )
}
HOME = "data"
