"""From the counts of new rows to the result of a check."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from encexplorer.core.arrays import Floats, to_dense
from encexplorer.core.codebook import Codebook
from encexplorer.core.levels import Keys
from encexplorer.diagnostics.column_drift import UNSEEN_BANDS, ColumnDrift, drift, false_alarms
from encexplorer.diagnostics.drift_findings import feature_findings, how_it_moved
from encexplorer.diagnostics.information import band
from encexplorer.diagnostics.probes import MOST_OUTPUTS, encoded_distance
from encexplorer.diagnostics.rates import moved_rates, target_drift
from encexplorer.diagnostics.views import level_names, levels_beside
from encexplorer.errors import EncexplorerError
from encexplorer.monitoring.counts import ALL, LABELLED, MOST_NEW_LEVELS, SCORE, TARGET, BatchCounts
from encexplorer.monitoring.result import FIELDS, CheckResult
from encexplorer.pipeline.distributions import FEWEST_RATED_ROWS
from encexplorer.pipeline.fitted import counted_source
from encexplorer.pipeline.watched import computed_features
from encexplorer.reports.findings import OF_DRIFT, Finding, worst_first
from encexplorer.reports.phrases import names
from encexplorer.tasks import in_threads

WHERE = "the new rows"
_FEW_ROWS = 100


def check_result(counts: BatchCounts, fail_on: str, notices: list[str]) -> CheckResult:
    """``notices`` are those from reading the rows."""
    if not counts.rows:
        raise EncexplorerError("The table has no rows to check.")
    fitted, references, new = counts.fitted, counts.references, counts.new
    watched = counts.inputs | counts.computed
    alarms = false_alarms(len(watched))
    judged = {name: s for name, s in watched.items() if fitted.distributions and (s, ALL) in new}

    def moved(key: Any) -> ColumnDrift:
        return drift(references[key], new[key, ALL], alarms, fitted.seed)

    target = None
    if fitted.task and (TARGET, ALL) in new:
        sides = references[TARGET], new[TARGET, ALL]
        target = target_drift(fitted.task, fitted.classes, *sides, moved(TARGET).psi)

    def with_rates(key: Any) -> ColumnDrift:
        labelled = new.get((key, LABELLED))
        rates = (
            moved_rates(references[key], labelled, target, alarms) if labelled and target else None
        )
        return replace(moved(key), rates=rates)

    drifts = dict(zip(judged, in_threads(with_rates, judged.values(), counts.rows), strict=True))
    score = moved(SCORE) if (SCORE, ALL) in new else None
    sound = {name: one for name, one in drifts.items() if name not in counts.problems}
    records = {name: _measures(one) for name, one in drifts.items()}
    findings = [
        *counts.problems.values(),
        *(found for one in counts.staleness.values() for found in one.findings(fitted.setup.lag)),
        *feature_findings(sound, counts.computed, WHERE, (fitted.setup.target or "y", target)),
        *_score_findings(score),
    ]
    for name in fitted.required:
        if name in counts.problems:
            records[name] = records.get(name, {}) | {"drift": "severe"}
        elif name not in drifts:
            records[name], finding = _without_distribution(name, counts)
            findings += [finding] if finding else []

    encoded = pd.DataFrame(_encoded(counts), columns=["step", "encoding", "unseen_share", "shift"])
    order = pd.Index([*fitted.required, *(n for n in counts.computed if n in records)], name="name")
    columns = pd.DataFrame([records[name] for name in order], order, columns=FIELDS)
    columns["shift"] = encoded.groupby("step")["shift"].max()
    columns = columns.astype({name: float for name in FIELDS if name != "drift"})
    periods = _by_period(counts, judged | {SCORE: SCORE}, alarms)
    findings = worst_first(*findings, *_latest_period_findings(periods, columns))
    notices = [*notices, *_notices(counts)]
    return CheckResult(
        counts.rows, fail_on, columns, findings, notices, encoded, periods, score, drifts
    )


def _measures(found: ColumnDrift) -> dict[str, Any]:
    blanks = {"missing": found.missing[1], "missing_train": found.missing[0]}
    return found.fields() | {"unseen_expected": found.unseen_expected} | blanks


def _without_distribution(name: str, counts: BatchCounts) -> tuple[dict[str, Any], Finding | None]:
    """An input of which at most the levels are known, and not how common they were."""
    gone_blank = Finding("blank", "bad", (name,))
    if name in counts.blank:
        missing = counts.blank[name] / counts.weight
        if np.isclose(missing, 1):
            return {"missing": missing, "drift": "severe"}, gone_blank
        return {"missing": missing, "drift": "none"}, None
    reference = counts.references[source := counts.inputs[name]]
    keys, table = levels_beside(reference, counts.new[source, ALL])
    rows, known, blank = table[:, 1], len(reference.counts), pd.isna(keys)
    seen, new, total = rows[:known], rows[known:], rows.sum()
    record = {"missing": rows[blank].sum() / total, "unseen_share": new.sum() / total}
    if not rows[~blank].any() and not blank[:known].all():
        return record | {"drift": "severe"}, gone_blank
    levels = level_names(keys[known:][np.argsort(-new, kind="stable")])
    # Where known levels are often rare, new rare ones are normal, and only recurring ones count.
    if seen[seen <= 3].sum() > 0.02 * seen.sum() or (known > total / 10 and not seen.any()):
        new = new[new >= max(FEWEST_RATED_ROWS / 2, 0.01 * total)]
    verdict = band(new.sum() / total, UNSEEN_BANDS) if new.sum() >= 3 else "none"
    facts = {"share": record["unseen_share"], "levels": levels}
    finding = (
        None if verdict == "none" else Finding("new_levels", OF_DRIFT[verdict], (name,), facts)
    )
    return record | {"drift": verdict}, finding


def _encoded(counts: BatchCounts) -> Iterator[tuple[str, str, float, float]]:
    for feature in counts.fitted.features:
        source = counted_source(feature)
        if new := counts.new.get((source, ALL)):
            keys, table = levels_beside(counts.references[source], new)
            if feature.history:  # Its values move with time, which the counts do not hold.
                lacking = feature.codebook.positions(keys) < 0
                unseen, shift = table[lacking, 1].sum() / table[:, 1].sum(), np.nan
            else:
                unseen, shift = _encoded_drift(feature.codebook, keys, *table.T)
            shift = shift if counts.fitted.distributions else np.nan
            yield feature.step.title, str(feature.encoding), unseen, shift


def _encoded_drift(
    book: Codebook, keys: Keys, before: Floats, after: Floats
) -> tuple[float, float]:
    """The share of the rows that the codebook lacks, and how far the encoded values moved.

    The distance is in standard deviations, for the output that moved most.
    """
    # The codebook usually lists the training levels, in the same order.
    known = len(book.keys) if np.array_equal(keys[: len(book.keys)], book.keys) else 0
    unseen = after[known:][book.positions(keys[known:]) < 0].sum() / after.sum()
    parts = [book.values[:known], book.table_for(keys[known:])]
    values = sparse.vstack(parts, "csr") if sparse.issparse(parts[0]) else np.vstack(parts)
    busiest = np.argsort(-((values != 0).T @ (before / before.sum() + after / after.sum())))
    outputs = to_dense(values[:, busiest[:MOST_OUTPUTS]]).T
    return unseen, max(encoded_distance(output, output, [before, after]) for output in outputs)


def _by_period(counts: BatchCounts, keys: Mapping[str, Any], alarms: float) -> pd.DataFrame | None:
    alarms, seed = alarms / max(len(counts.periods), 1), counts.fitted.seed
    records = [
        {"period": label, "rows": counts.rows_by_period[period], "column": name}
        | _measures(drift(counts.references[key], counts.new[key, period], alarms, seed))
        for period, label in enumerate(counts.periods)
        for name, key in keys.items()
        if (key, period) in counts.new
    ]
    return pd.DataFrame(records) if records else None


def _score_findings(score: ColumnDrift | None) -> Iterator[Finding]:
    if score and score.drift != "none":
        facts = {"where": WHERE, "drift": score.drift, "move": how_it_moved("score", score)}
        yield Finding("score_drift", OF_DRIFT[score.drift], (), facts)


def _latest_period_findings(periods: pd.DataFrame | None, whole: pd.DataFrame) -> Iterator[Finding]:
    """A change that has only just begun is diluted by the periods before it."""
    if periods is None:
        return
    last = periods[periods["period"] == periods["period"].iloc[-1]].set_index("column")
    overall = whole["drift"].reindex(last.index, fill_value="severe")
    if found := tuple(last.index[(last["drift"] == "severe") & (overall == "none")]):
        yield Finding("latest_period", "caution", found, {"period": last["period"].iloc[0]})


def _notices(counts: BatchCounts) -> Iterator[str]:
    fitted = counts.fitted
    if counts.has_times and not counts.periods:
        yield "The times span only one period, so no periods are shown."
    if not fitted.distributions:
        yield (
            "This pipeline was saved without its training distributions. It is checked for absent "
            "columns, changed types, blank columns and unseen levels, but not for PSI, rates or "
            "periods. Fit it again to get those."
        )
    else:
        if counts.has_target and not fitted.target_distribution:
            yield "The pipeline was fitted without a target, so no rates can be compared."
        lacking = [*counts.blank, *_uncounted_features(counts)]
        if lacking:
            yield f"The pipeline holds no distribution of {names(lacking)}, so no PSI is given."
        trained = next(iter(fitted.distributions.values()))
        if (worth := round(trained.counts.sum() / trained.row_weight)) < _FEW_ROWS:
            yield (
                f"The training rows are worth only {worth} as evidence, so even a large change "
                "may pass for chance."
            )
        if fitted.predictor and not fitted.score_distribution:
            yield "The pipeline does not hold its training scores, so their drift is not measured."
    if counts.unlabelled:
        yield (
            f"In {counts.unlabelled:,} row{'s' * (counts.unlabelled > 1)} the target is blank or "
            "a class that training lacks. Such rows count for the features' drift only."
        )
    if fitted.setup.weight is not None and not counts.is_weighted:
        yield "Drift compares weighted training rows with unweighted new rows."
    if hidden := [name for name, one in counts.inputs.items() if counts.references[one].checksums]:
        yield f"The pipeline does not hold the labels of {names(hidden)}, only their checksums."
    watched = counts.inputs | counts.computed
    if full := [name for name, source in watched.items() if source in counts.cut_short]:
        yield f"Counting stopped after {MOST_NEW_LEVELS:,} new levels in {names(full)}."


def _uncounted_features(counts: BatchCounts) -> list[str]:
    steps = (step for step, _ in counts.fitted.plan.pairs)
    titles = (node.title for step in steps for node, _ in computed_features(step))
    return [title for title in dict.fromkeys(titles) if title not in counts.computed]
