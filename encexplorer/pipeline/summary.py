"""A fitted plan in words and tables, and as a report."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
import pandas as pd

from encexplorer.encoders.catalogue import SCHEMES
from encexplorer.errors import listing
from encexplorer.pipeline.encoding import Encoding, leaks, title_of
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.layout import Block
from encexplorer.pipeline.lookups import cleaning_of
from encexplorer.pipeline.plan import describe_choice
from encexplorer.reports.findings import Finding, Remedy
from encexplorer.reports.glossary import HELP, GlossaryEntry
from encexplorer.reports.phrases import counted
from encexplorer.reports.report import Parts, Report, Section, Text
from encexplorer.reports.tables import ReportTable
from encexplorer.sources import Source

_PLAN_TERMS: dict[str, str | GlossaryEntry] = {
    "width": GlossaryEntry("Outputs", HELP["width"]),
    "unseen": GlossaryEntry("An unseen level gets", HELP["unseen"]),
}


def pipeline_report(fitted: FittedPipeline) -> Report:
    outputs: dict[Source, list[str]] = {}
    for block in fitted.blocks:
        outputs.setdefault(block.step, []).extend(block.names)
    names = [(step.title, listing(names, 3)) for step, names in outputs.items()]
    parts: Parts = [
        plan_table(fitted),
        Text(f"Scheme: {HELP['scheme']}", "quiet"),
        Section("Computed columns", [ReportTable(computed_table(fitted))]),
        Section(
            "Names of the outputs",
            [ReportTable(pd.DataFrame(names, columns=["step", "output"]))],
            "folded",
        ),
    ]
    verdict = what_it_does(fitted) + f" The event is {fitted.event!r}." * bool(fitted.event)
    return Report("The fitted pipeline", parts, verdict=verdict, findings=scheme_findings(fitted))


def plan_table(fitted: FittedPipeline) -> ReportTable:
    widths = Counter(block.feature for block in fitted.blocks for _ in block.names)
    rows: list[tuple[object, ...]] = [
        (
            feature.step.title,
            title_of(feature.encoding),
            SCHEMES[feature.encoding.scheme].title if feature.encoding.scheme else "Not needed",
            len(feature.codebook.keys),
            widths[at],
            _unseen_in_words(feature),
        )
        for at, feature in enumerate(fitted.features)
    ]
    coded = {(feature.step, feature.encoding) for feature in fitted.features}
    for step, width in Counter(b.step for b in fitted.blocks if b.kind == "number").items():
        own = [one for one in fitted.plan[step] if (step, one) not in coded]
        rows.append((step.title, describe_choice(own), "Not needed", None, width, ""))
    read = set(fitted.required)
    dropped = [one.name for one in fitted.schema if one.role == "dropped" and one.name not in read]
    rows += [(name, "Dropped", "", None, 0, "") for name in dropped]
    frame = pd.DataFrame(
        rows, columns=["column", "encoding", "scheme", "levels", "width", "unseen"]
    )
    return ReportTable(frame.astype({"levels": "Int64"}), "plan", _PLAN_TERMS)


def computed_table(fitted: FittedPipeline) -> pd.DataFrame:
    """The outputs that no lookup table gives."""

    def row(block: Block, number: Source) -> tuple[str, str, str]:
        what = number.title
        if block.feature is not None:
            what += f", minus its mean for the row's level of {block.step.title}"
        return block.names[0], what, _notes(number)

    rows = [row(block, block.number) for block in fitted.blocks if block.number]
    return pd.DataFrame(rows, columns=["Output", "Holds", "Notes"])


def how_labels_match(feature: Feature) -> str:
    """What happens to a row before its level is looked up."""
    parts = feature.source.level_parts
    nodes = [node for part in parts for node in cleaning_of(part)]
    rules = {
        "Case and spacing are ignored.": any(node.normalize for node in nodes),
        "Padding and Unicode form are ignored.": any(node.trim for node in nodes),
        "Yes, true and 1 are alike, as are no, false and 0.": any(
            node.trim and {"YES", "NO"} & node.merges.keys() for node in nodes
        ),
    }
    notes = [_notes(part.uncleaned) for part in parts]
    return " ".join(filter(None, [*notes, *(rule for rule, holds in rules.items() if holds)]))


def what_it_does(fitted: FittedPipeline) -> str:
    made = [block for block in fitted.blocks if block.kind != "passed"]
    sources = (source for block in made for source in (block.step, block.number) if source)
    read = len({name for source in sources for name in source.columns})
    width, passed = sum(len(block.names) for block in made), len(fitted.blocks) - len(made)
    rest = f", and passes {counted(passed, 'other')} through" * bool(passed)
    return f"It turns {counted(read, 'column')} into {counted(width, 'column')} of numbers{rest}."


def scheme_findings(fitted: FittedPipeline) -> list[Finding]:
    return leaky_schemes((one.step, one.encoding) for one in fitted.features)


def leaky_schemes(pairs: Iterable[tuple[Source, Encoding]]) -> list[Finding]:
    steps = tuple(dict.fromkeys(step for step, encoding in pairs if leaks(encoding)))
    if not steps:
        return []
    columns = tuple(dict.fromkeys(name for step in steps for name in step.columns))
    facts, remedy = {"titles": [step.title for step in steps]}, Remedy("use_scheme", steps, "kfold")
    return [Finding("leaky_scheme", "caution", columns, facts, remedy)]


def _notes(source: Source) -> str:
    return " ".join(dict.fromkeys(filter(None, (node.note for node in source.walk()))))


def _unseen_in_words(feature: Feature) -> str:
    values = feature.codebook.unseen
    if feature.codebook.function:
        return "Values from its text"
    if np.isnan(values).all():
        return "A missing value"
    if len(values) > 1 and (values == values[0]).all():
        return f"All {_rounded(values[0])}"
    return ", ".join(map(_rounded, values[:3])) + ", …" * (len(values) > 3)


def _rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:z.3g}"
