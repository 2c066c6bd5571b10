import json
from pathlib import Path

from encexplorer.encoders import ENCODERS
from encexplorer.encoders.listing import markdown

HISTORIES = ["recent_target", "recent_count", "time_since"]
PRESETS = ["leave_one_out", "kfold_target", "likelihood", "catboost"]


def test_every_encoder_and_preset_is_listed(cli):
    lines = cli("encoders").out.splitlines()
    names = [line.split()[0] for line in lines]
    assert names[0] == "name" and names[-4:] == PRESETS
    assert sorted(names[2:-4]) == sorted(
        [*ENCODERS, "date_parts", "embedding", "group_mean", "number", *HISTORIES]
    )


def test_json_has_the_defaults(cli):
    listed = {one["name"]: one for one in json.loads(cli("encoders", "--json").out)["encoders"]}
    assert listed["woe"]["tasks"] == ["binary", "multiclass"]
    assert listed["glmm"]["schemes"] == ["kfold", "nested", "in_sample"]
    assert listed["catboost"]["schemes"][0] == "ordered"
    assert listed["leave_one_out"]["parameters"] == {"smoothing": 0}


def test_the_catalogue_page_is_current():
    page = Path(__file__).parents[2] / "docs/catalogue.md"
    assert page.read_text(encoding="utf-8") == markdown(), "Run `make docs`."
