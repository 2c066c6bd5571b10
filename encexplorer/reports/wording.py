"""The words for each kind of finding.

A kind is a function of a finding's columns and facts, and gives its headline and its detail. So
its arguments are the list of the facts that such a finding holds.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from encexplorer.core.target import is_numeric_task, is_rate_task
from encexplorer.core.text import level_key
from encexplorer.reports.phrases import event_name, names, percent, quoted

Columns = Sequence[str]
Facts = Mapping[str, Any]
Words = tuple[str, str]


class Kind(NamedTuple):
    topic: str
    words: Callable[..., Words]


KINDS: dict[str, Kind] = {}


def _kind(topic: str) -> Callable[[Callable[..., Words]], Callable[..., Words]]:
    def register(words: Callable[..., Words]) -> Callable[..., Words]:
        KINDS[words.__name__] = Kind(topic, words)
        return words

    return register


def _about(columns: Columns, one: str, several: str, rest: str = "") -> str:
    return f"{names(columns)} {one if len(columns) == 1 else several} {rest}".rstrip() + "."


# Leaks


def leak_reason(sign: str, score: float, label: str | None = None) -> str:
    """How a column gives the target away. `label` is the class that it gives away."""
    return {
        "order": f"Alone it explains {score:.1%} of the target's order in held-out rows.",
        "values": f"Alone it predicts the target of held-out rows with AUC {score:.3f}.",
        "claims": f"Alone it tells which held-out targets are above 0, with AUC {score:.3f}.",
        "blanks": f"Whether it is blank predicts the target with AUC {score:.3f}.",
        "blanks_of_class": (
            f"Whether it is blank tells whether the target is {label!r}, with AUC {score:.3f}."
        ),
        "pure_levels": (
            f"Some of its values occur almost only with {label!r}, and they mark {score:.0%} of "
            "those rows."
        ),
    }[sign]


@_kind("leak")
def leak(columns: Columns, title: str, **evidence: Any) -> Words:
    return (
        f"{quoted(title)} leaks the target.",
        f"{leak_reason(**evidence)} Every score that uses it is too good to be true: drop it, "
        "unless it is truly known before the outcome.",
    )


@_kind("leak")
def possible_leak(columns: Columns, title: str, **evidence: Any) -> Words:
    return (
        f"{quoted(title)} may leak the target.",
        f"{leak_reason(**evidence)} Check that it is known before the outcome.",
    )


@_kind("leak")
def kept_leak(columns: Columns, title: str) -> Words:
    return (
        f"You kept {quoted(title)}, which may leak the target.",
        "The scores hold only if it is known before the outcome.",
    )


@_kind("leak")
def target_copy(columns: Columns, **evidence: Any) -> Words:
    return (
        f"{quoted(columns[0])} copies the target, so it is left out.",
        f"{leak_reason(**evidence)} Keep it only if it is truly known before the outcome.",
    )


@_kind("encoding")
def leaking_encoding(columns: Columns, encoding: str, titles: Columns, auc: float) -> Words:
    return (
        f"{encoding} leaks the target in {names(titles)}.",
        "A small tree recovers even a shuffled target from its training values, with AUC up to "
        f"{auc:.2f}. Use the k-fold or the ordered scheme.",
    )


_WHY_IT_LEAKS = {
    "loo": (
        "Under leave-one-out, a row's value goes down when its own target goes up. Trees learn to "
        "read the target back from it, which works on no new row."
    ),
    "in_sample": (
        "In-sample, a row's own target is part of its value. The model trusts rare levels far "
        "more than new rows justify."
    ),
}


@_kind("encoding")
def scheme_fell_behind(
    columns: Columns, contender: str, scheme: str, train: float, held_out: float, decimals: int
) -> Words:
    own, new = (f"{score:z,.{decimals}f}" for score in (train, held_out))
    return (
        f"{contender} scores {own} on its training rows but {new} on held-out rows.",
        f"{_WHY_IT_LEAKS[scheme]} Use the K-fold scheme.",
    )


@_kind("encoding")
def could_not_run(columns: Columns, contender: str, error: str) -> Words:
    return f"{contender} could not run.", error


@_kind("shared")
def shared_rows(columns: Columns, where: str, count: int, share: float, expected: float) -> Words:
    return (
        f"{count:,} test rows also occur in training.",
        f"That is {percent(share)} of {where}, equal in every feature, where chance would give "
        f"{percent(expected)}. Scores on those rows will be too good.",
    )


# Columns of the training table


@_kind("drift")
def history_without_lag(columns: Columns) -> Words:
    return (
        "The plan has a history, but no pace of updates.",
        "Its training values and its scores assume an update after every row, and a history that "
        "is not kept so fresh does worse. Say how often it will be updated on the Data page.",
    )


@_kind("sample")
def only_a_sample(columns: Columns, rows: int, whole: int) -> Words:
    return (
        f"Only a sample is here: {rows:,} of the table's {whole:,} rows.",
        "An export is fitted on the sample alone. To fit on all rows, open this project on a "
        "server that was started on the whole table.",
    )


@_kind("strength")
def unusually_strong(columns: Columns, iv: float) -> Words:
    return (
        _about(columns, "is", "are", "unusually strong"),
        f"Held-out IV reaches {iv:.2f}. Scorecard practice questions anything over 0.5, but the "
        "leak checks found no proxy of the target here.",
    )


@_kind("strength")
def inflated(columns: Columns, **values: float) -> Words:
    """`values` are the textbook, chance and held-out ones, of IV or of the deviance explained."""
    if "iv" in values:
        own, noise, held_out = (f"{values['iv' + end]:.2f}" for end in ("", "_noise", "_held_out"))
        claim = f"has a textbook IV of {own}"
    else:
        own, noise, held_out = (f"{values['d2' + end]:.1%}" for end in ("", "_noise", "_held_out"))
        claim = f"explains {own} of the deviance of its own rows"
    return (
        _about(columns, "looks stronger than it is", "look stronger than they are"),
        f"{quoted(columns[0])} {claim}, but chance alone gives {noise}; on held-out rows it is "
        f"{held_out}.",
    )


@_kind("special")
def special_codes(columns: Columns, codes: Sequence[float], binned: bool) -> Words:
    spelled = " and ".join(str(level_key(code)) for code in codes)
    what = "a special code" if len(codes) == 1 else "special codes"
    advice = (
        "It is measured in a bin of its own; keep it apart in a model too."
        if binned
        else "Name it as a special code to give it a bin of its own."
    )
    return (
        _about(columns, "holds", "hold", f"{spelled}, probably {what}"),
        f"A value that recurs far from all the others usually stands for 'no record'. {advice}",
    )


@_kind("profile")
def lookalikes(columns: Columns, example: Sequence[str]) -> Words:
    return (
        _about(columns, "has", "have", "labels that differ only in case or spacing"),
        f"{names(example, 2)} count as separate levels until they are merged.",
    )


@_kind("profile")
def id_like(columns: Columns) -> Words:
    return (
        _about(columns, "looks like an ID", "look like IDs"),
        "Nearly every row has its own value, which a model can memorise but not learn from.",
    )


@_kind("profile")
def duplicate(columns: Columns, original: str) -> Words:
    return (
        _about(columns, "duplicates another column", "duplicate other columns"),
        f"{quoted(columns[0])} splits the rows exactly as {quoted(original)} does.",
    )


@_kind("profile")
def near_constant(columns: Columns, share: float) -> Words:
    return (
        _about(columns, "hardly varies", "hardly vary"),
        f"One value, or the blank, fills at least {share:.0%} of the rows.",
    )


# Drift. `where` names the later rows, such as "the test table".


def _quantity(target: str, task: str, label: object) -> str:
    if task == "regression":
        return f"mean of {quoted(target)}"
    if is_rate_task(task):
        return f"rate of {quoted(target)} per unit of exposure"
    if task == "binary":
        return f"rate of {quoted(event_name(target, label))}"
    return f"share of {quoted(label)}"


def _amount(task: str, value: float) -> str:
    if not is_numeric_task(task):
        return percent(value)
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def target_change(
    target: str, task: str, label: object, before: float, after: float, opening: str = "The"
) -> str:
    """`label` is the class whose rate it is."""
    ends = f"from {_amount(task, before)} to {_amount(task, after)}"
    return f"{opening} {_quantity(target, task, label)} goes {ends}."


def _move(column: str, how: str, **facts: Any) -> str:
    """The plainest way in which one column's shares moved."""
    name = quoted(column)
    if how == "blank":
        return f"{name} is now blank in every row."
    if how == "renamed":
        return (
            f"In {name}, {quoted(facts['old'])} has vanished and {quoted(facts['new'])} is new, "
            "with about the same share of the rows: it looks renamed."
        )
    if how == "unseen":
        levels = facts["levels"]
        examples = ", ".join(map(quoted, levels[:3])) + ", …" * (len(levels) > 3)
        return (
            f"In {name}, {percent(facts['share'])} of the rows have a level that training lacks "
            f"({examples}), where chance would give {percent(facts['expected'])}."
        )
    return (
        f"In {name} (held-out PSI {facts['psi']:.2f}), {quoted(facts['level'])} goes from "
        f"{percent(facts['before'])} to {percent(facts['after'])} of the rows."
    )


@_kind("drift")
def share_drift(columns: Columns, where: str, drift: str, moves: Sequence[Facts]) -> Words:
    return (
        _about(columns, "drifts", "drift", f"{drift}ly in {where}"),
        " ".join(_move(**move) for move in moves),
    )


@_kind("score")
def score_drift(columns: Columns, where: str, drift: str, move: Facts) -> Words:
    return f"The score drifts {drift}ly in {where}.", _move(**move)


@_kind("drift")
def rate_drift(columns: Columns, where: str, level: str, **change: Any) -> Words:
    opening = f"Where {quoted(columns[0])} is {quoted(level)}, the"
    return (
        _about(columns, "relates", "relate", f"differently to the target in {where}"),
        f"{target_change(**change, opening=opening)} What was learnt before will be out of date.",
    )


@_kind("target")
def target_drift(columns: Columns, where: str, psi: float, **change: Any) -> Words:
    deciles = f" The held-out PSI of its deciles is {psi:.2f}." * (change["task"] == "regression")
    return f"The target shifts in {where}.", target_change(**change) + deciles


def _over_time(columns: Columns, detail: str) -> Words:
    return (
        f"The target moves over {quoted(columns[0])}.",
        f"{detail} Validate on later rows, not on a random split.",
    )


@_kind("target")
def target_range(
    columns: Columns, target: str, task: str, label: str, ends: Sequence[tuple[str, float]]
) -> Words:
    """`ends` holds the period and the value at the lowest, and at the highest."""
    low, high = (f"{_amount(task, value)} in {period}" for period, value in ends)
    return _over_time(columns, f"The {_quantity(target, task, label)} ranges from {low} to {high}.")


@_kind("target")
def target_break(columns: Columns, period: str, label: str, before: float, after: float) -> Words:
    return _over_time(
        columns,
        f"The sharpest break is after {period}: the share of {quoted(label)} goes from "
        f"{percent(before)} up to then to {percent(after)} afterwards.",
    )


@_kind("drift")
def distinguishable(columns: Columns, auc: float) -> Words:
    mostly = f", mostly by {names(columns)}" if columns else ""
    return (
        "A model can tell test rows from training rows.",
        f"It does so with AUC {auc:.2f}{mostly}.",
    )


@_kind("drift")
def latest_period(columns: Columns, period: str) -> Words:
    return (
        _about(columns, "drifts", "drift", "in the latest period"),
        f"The drift is severe in {period}, though not over all the rows.",
    )


@_kind("drift")
def blank(columns: Columns) -> Words:
    return _about(columns, "is", "are", "blank"), "No row has a value."


@_kind("drift")
def new_levels(columns: Columns, share: float, levels: Sequence[str]) -> Words:
    return (
        _about(columns, "has", "have", "new levels"),
        f"{percent(share)} of the rows have a level that training lacks: {names(levels, 3)}.",
    )


# Fitted pipelines and scorecards


@_kind("drift")
def stale_history(
    columns: Columns, until: str, lag: str | None, share: float, days: float
) -> Words:
    age = f"{days:,.1f} days" if days >= 2 else f"{24 * days:.3g} hours"
    remedy = "Update it more often, or fit it again with a lag that says how often you do."
    return (
        f"The history is older than its lag of {lag or 0}.",
        f"It runs until {until}, and {percent(share)} of the rows come later than the lag allows, "
        f"the last after {age}. Training rows saw a fresher history. {remedy}",
    )


@_kind("encoding")
def leaky_scheme(columns: Columns, titles: Columns) -> Words:
    return (
        f"The scheme of {names(titles)} leaks the target into the training rows.",
        "A model trained on them will do worse on new rows than it seems to. K-fold does not leak.",
    )


@_kind("scorecard")
def empty_card(columns: Columns, points: int) -> Words:
    return (
        "The scorecard found nothing.",
        "No column tells events from non-events better than chance, so every row gets "
        f"{points:,} points.",
    )


@_kind("scorecard")
def wrong_sign(columns: Columns, titles: Columns) -> Words:
    return (
        f"The coefficient of {names(titles)} has the wrong sign: riskier bins get more points.",
        "Other columns on the card probably say the same thing. Drop it, or one of those.",
    )


# New rows that a pipeline cannot take as they are


@_kind("schema")
def absent(columns: Columns) -> Words:
    return (
        _about(columns, "is", "are", "absent"),
        "The pipeline needs it, and will refuse these rows.",
    )


@_kind("schema")
def refused(columns: Columns, error: str) -> Words:
    """`error` is the pipeline's own refusal of a cell."""
    return _about(columns, "has", "have", "changed type"), error


@_kind("schema")
def refused_times(columns: Columns, error: str) -> Words:
    return _about(columns, "has", "have", "times that the history cannot encode"), error
