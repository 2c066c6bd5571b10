"""What is compared: a plan and the model that is trained on it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from encexplorer.comparison.models import CatBoost, LightGBM, Model
from encexplorer.dataset.dataset import Dataset
from encexplorer.encoders import ENCODERS
from encexplorer.encoders.catalogue import PRESETS, SCHEMES
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.pipeline.encoding import Encoding, encoder_of, fits_task, with_parameters
from encexplorer.pipeline.plans import DROP, Source, as_encodings, describe_choice, resolve_plan
from encexplorer.pipeline.spelling import read_call

DROPPED, LIGHTGBM_NATIVE, CATBOOST_NATIVE = "dropped", "lightgbm_native", "catboost_native"
BASELINES = {
    LIGHTGBM_NATIVE: "LightGBM native",
    CATBOOST_NATIVE: "CatBoost native",
    DROPPED: "No categorical columns",
}
_USUAL_ENCODERS = ("label", "count", "one_hot", "target", "woe", "catboost")
_ONE_OUTPUT_PER_LEVEL = ("Indicators", "Contrasts")


@dataclass(frozen=True)
class Contender:
    """Equal contenders score the same, whatever they are called."""

    name: str = field(compare=False)
    title: str = field(compare=False)
    plan: Any = field(compare=False)  # what TableEncoder would take; None for native handling
    steps: tuple[tuple[Source, tuple[Encoding, ...]], ...]
    model: Model
    native: bool = False  # the model is told which columns are label codes
    before_split: bool = False  # the encoder sees the validation rows: a mistake, to be shown
    seed: int = 0  # added to the table's seed for the encoder and the model, not for the folds

    @property
    def encodings(self) -> list[Encoding]:
        return list(dict.fromkeys(one for _, encodings in self.steps for one in encodings))

    @property
    def leaky_schemes(self) -> list[str]:
        schemes = dict.fromkeys(one.scheme for one in self.encodings)
        return [scheme for scheme in schemes if scheme and SCHEMES[scheme].leaks]

    def without(self, columns: Collection[str]) -> "Contender":
        """For one that encodes every column alike: the same, with these columns dropped."""
        if not columns:
            return self
        steps = tuple((s, () if s[0] in columns else encodings) for s, encodings in self.steps)
        plan = self.plan and {source[0]: list(encodings) or DROP for source, encodings in steps}
        return replace(self, steps=steps, plan=plan)

    def rough_cost(self, levels: Mapping[str, int]) -> tuple[bool, int]:
        """Good enough to start the quick ones first. `levels` counts each column's."""
        outputs = 0
        for source, encodings in self.steps:
            for one in encodings:
                per_level = self.native or encoder_of(one).family in _ONE_OUTPUT_PER_LEVEL
                outputs += sum(levels[name] for name in source) if per_level else 1
        return isinstance(self.model, CatBoost), outputs


def default_names(task: str, model: Model) -> list[str]:
    """Native handling belongs to the boosters, so it does not stand beside a linear model."""
    encoders = [name for name in _USUAL_ENCODERS if fits_task(Encoding(name), task)]
    return [*encoders, *(BASELINES if isinstance(model, LightGBM) else [DROPPED])]


def make_contenders(asked: Any, dataset: Dataset, model: Model) -> list[Contender]:
    """From `compare`'s ``encoders``: a list of plans and baselines, or a dict that names them."""
    if asked is None:
        asked = default_names(dataset.target.task, model)
    if isinstance(asked, Mapping) and not any(_is_source(key, dataset) for key in asked):
        found = [make_contender(one, dataset, model, str(name)) for name, one in asked.items()]
    else:
        several = isinstance(asked, Iterable) and not isinstance(asked, str | Mapping)
        found = [make_contender(one, dataset, model) for one in (asked if several else [asked])]
    if not found:
        raise EncexplorerError("There is nothing to compare. Name at least one encoder.")
    return with_distinct_names(found)


def make_contender(
    choice: Any, dataset: Dataset, model: Model, name: str | None = None
) -> Contender:
    if isinstance(choice, str):
        contender = _from_text(choice.strip(), dataset, model)
    else:
        contender = _from_plan(choice, dataset, model)
    return replace(contender, name=name, title=name) if name else contender


def with_distinct_names(contenders: Iterable[Contender]) -> list[Contender]:
    """A repeat is dropped; another contender of the same name is numbered."""
    by_name: dict[str, Contender] = {}
    for contender in contenders:
        one, number = contender, 1
        while by_name.setdefault(one.name, one) != one:
            number += 1
            one = replace(
                one, name=f"{contender.name}_{number}", title=f"{contender.title} {number}"
            )
    return list(by_name.values())


def _is_source(key: Any, dataset: Dataset) -> bool:
    return not isinstance(key, str) or key in dataset.roles


def _from_text(text: str, dataset: Dataset, model: Model) -> Contender:
    head, settings = read_call(text)
    if head in (DROPPED, DROP) and not settings:
        return replace(_from_plan(DROP, dataset, model), name=text, title=BASELINES[DROPPED])
    if head in (LIGHTGBM_NATIVE, CATBOOST_NATIVE):
        own: Model
        if head == CATBOOST_NATIVE:
            own = CatBoost.of(settings)
        else:
            own = LightGBM.of((vars(model) if isinstance(model, LightGBM) else {}) | settings)
        title = BASELINES[head] + " (another model)" * (own != model)
        codes = _from_plan("label", dataset, own)
        return replace(codes, name=text, title=title, plan=None, native=True)
    if head.partition(":")[0] not in {*ENCODERS, *PRESETS}:
        raise not_found("encoder", text, [*_USUAL_ENCODERS, *BASELINES, *ENCODERS, *PRESETS])
    scheme = settings.pop("scheme", None)
    if "name" in settings:
        raise EncexplorerError(f"{head} has no parameter called 'name'.")
    return replace(_from_plan(Encoding(head, scheme, **settings), dataset, model), name=text)


def _from_plan(plan: Any, dataset: Dataset, model: Model) -> Contender:
    resolved = resolve_plan(plan, list(dataset.roles), dataset.categorical, complete=True)
    for (name, *crossed), encodings in resolved.items():
        if not crossed and name in dataset.setup.normalize:  # As the app's plan has them.
            encodings[:] = [with_parameters(one, normalize=True) for one in encodings]
    steps = tuple((source, tuple(encodings)) for source, encodings in resolved.items())
    if isinstance(plan, Mapping):
        return Contender("plan", "Your plan", plan, steps, model)
    name = "+".join(map(str, as_encodings(plan))) or DROPPED
    return Contender(name, describe_choice(plan), plan, steps, model)
