"""A fitted plan in words and tables, for the page and the report."""

import pandas as pd

from encexplorer.encoders.catalogue import SCHEMES
from encexplorer.errors import listing
from encexplorer.export.checks import Check
from encexplorer.pipeline.encoding import title_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPlan
from encexplorer.pipeline.plans import source_title


def plan_table(fitted: FittedPlan) -> pd.DataFrame:
    rows = [
        (
            source_title(feature.source),
            title_of(feature.encoding),
            SCHEMES[feature.encoding.scheme].title if feature.encoding.scheme else "Not needed",
            len(feature.codebook.keys),
            feature.codebook.width,
            _unseen_in_words(feature),
        )
        for feature in fitted.features
    ]
    dropped = [one.name for one in fitted.inputs if one.role == "dropped"]
    rows += [(name, "Dropped", "", None, 0, "") for name in dropped]  # type: ignore[misc]
    names = ["Column", "Encoding", "Scheme", "Levels", "Outputs", "An unseen level gets"]
    return pd.DataFrame(rows, columns=names).astype({"Levels": "Int64"})


def what_it_does(fitted: FittedPlan) -> str:
    sources = len({name for feature in fitted.features for name in feature.source.columns})
    width = sum(feature.codebook.width for feature in fitted.features)
    passed = sum(one.role == "passed" for one in fitted.inputs)
    return (
        f"It turns {sources:,} categorical column{'s' * (sources != 1)} into {width:,} "
        f"column{'s' * (width != 1)} of numbers"
        + (f", and passes {passed:,} other{'s' * (passed != 1)} through." if passed else ".")
    )


def leak_warning(fitted: FittedPlan) -> str | None:
    schemes = {source_title(f.source): None for f in fitted.features if _leaks(f)}
    if not schemes:
        return None
    return (
        f"The scheme of {listing(schemes, 4)} leaks the target into the training rows, so a model "
        "trained on them will do worse on new rows than it seems to. K-fold does not."
    )


def checks_table(checks: list[Check]) -> pd.DataFrame:
    def result(check: Check) -> str:
        return "Not run" if check.difference is None else "Same" if check.passed else "DIFFERENT"

    def difference(check: Check) -> str:
        return "" if check.difference is None else f"{check.difference:.2g}"

    rows = [(c.format, result(c), c.rows, difference(c), c.note) for c in checks]
    return pd.DataFrame(rows, columns=["Format", "Result", "Rows", "Largest difference", "How"])


def _leaks(feature: Feature) -> bool:
    return feature.encoding.scheme is not None and SCHEMES[feature.encoding.scheme].leaks


def _unseen_in_words(feature: Feature) -> str:
    values = feature.codebook.unseen
    if feature.codebook.function:
        return "Values from its text"
    if len(values) > 1 and (values == values[0]).all():
        return f"All {_rounded(values[0])}"
    return ", ".join(map(_rounded, values[:3])) + ", …" * (len(values) > 3)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
