"""The columns of a pipeline's output: their order and their names."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from encexplorer.core.names import UniqueNames
from encexplorer.pipeline.features import Feature
from encexplorer.pipeline.schema import Schema
from encexplorer.sources import Source

_SIGNS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


@dataclass(frozen=True)
class Block:
    """Adjacent output columns. ``kind`` says what they hold."""

    names: tuple[str, ...]
    step: Source  # as the plan names it, or the column that passes through
    feature: int | None = None  # a position in ``FittedPipeline.features``
    number: Source | None = None  # as fitted

    @property
    def kind(self) -> Literal["passed", "encoded", "number", "distance"]:
        """A column as it came, the feature's values, the number, or the number minus the value."""
        if self.feature is None:
            return "passed" if self.number is None else "number"
        return "encoded" if self.number is None else "distance"


def lay_out(
    schema: Schema, blocks: Sequence[Block], features: Sequence[Feature], safe: bool
) -> tuple[Block, ...]:
    """Order and name the blocks. A step over one column stands where that column stood."""
    place = {one.name: position for position, one in enumerate(schema)}
    ordered = sorted(blocks, key=lambda block: block.step.position(place))
    encodings_of = Counter(block.step for block in ordered if block.kind != "distance")
    stems = Counter(step.name for step in encodings_of)
    namesakes = Counter((one.step, one.encoding.name) for one in features)

    def wanted(block: Block) -> list[str]:
        if block.feature is None:
            return [(block.number or block.step).name]
        feature, stem = features[block.feature], block.step.name
        if block.step.is_binned and stems[stem] > 1:
            stem += "_bins"
        if encodings_of[block.step] > 1:
            stem += f"_{feature.encoding.name}"
        half_life = feature.encoding.parameters.get("half_life")
        if half_life and namesakes[block.step, feature.encoding.name] > 1:
            stem += f"_{half_life.replace(' ', '')}"
        if block.number:
            return [f"{stem}_distance"]
        several = len(feature.suffixes) > 1
        return [f"{stem}_{suffix}" for suffix in feature.suffixes] if several else [stem]

    # Inputs' names are reserved, so that a name in the output never means another input.
    names, free = UniqueNames(place), set(place)
    named = []
    for block in ordered:
        own = wanted(block)
        if tuple(own) == block.step.columns and own[0] in free:
            free.remove(own[0])
        else:
            own = list(map(names.claim, own))
        named.append(replace(block, names=tuple(own)))
    return _with_safe_names(named) if safe else tuple(named)


def _with_safe_names(blocks: Sequence[Block]) -> tuple[Block, ...]:
    """LightGBM refuses JSON's punctuation and merges spaces, and XGBoost refuses [, ] and <."""
    every = [name for block in blocks for name in block.names]
    safe = {name: name for name in every if re.fullmatch(r"\w+", name)}
    names = UniqueNames(safe)
    for name in every:
        if name not in safe:
            spelled = re.sub(r"[<>]=?", lambda sign: f"_{_SIGNS[sign[0]]}_", name)
            safe[name] = names.claim(re.sub(r"[\W_]+", "_", spelled).strip("_") or "_")
    return tuple(replace(b, names=tuple(safe[name] for name in b.names)) for b in blocks)
