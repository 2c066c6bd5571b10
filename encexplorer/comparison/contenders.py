"""What is compared: a plan or a transformer, and the model that is trained on its output."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from sklearn.base import clone
from sklearn.preprocessing import FunctionTransformer

from encexplorer.comparison.settings import class_labels
from encexplorer.dataset.dataset import Dataset
from encexplorer.encoders import ALL_ENCODERS
from encexplorer.encoders.catalogue import PRESETS
from encexplorer.errors import EncexplorerError, listing, not_found
from encexplorer.models import CatBoost, LightGBM, Model, UserModel
from encexplorer.pipeline.encoding import Encoding, fits_task, leaks
from encexplorer.pipeline.plan import (
    AUTO,
    DEFAULT_ENCODER,
    DROP,
    Plan,
    as_encodings,
    describe_choice,
    parse_plan,
)
from encexplorer.pipeline.spelling import read_call

DROPPED, LIGHTGBM_NATIVE, CATBOOST_NATIVE = "dropped", "lightgbm_native", "catboost_native"
BASELINES = {
    LIGHTGBM_NATIVE: "LightGBM native",
    CATBOOST_NATIVE: "CatBoost native",
    DROPPED: "No categorical columns",
}
_MANY_CLASSES = 20
_USUAL_ENCODERS = ("label", "count", "one_hot", "target", "woe", "relativity", "catboost")


@dataclass(frozen=True)
class Contender:
    name: str
    title: str
    model: Model
    plan: Plan = Plan()  # noqa: RUF009 (it is immutable)
    transformer: "Transformer | None" = None  # in place of the plan
    native: bool = False  # the model is told which columns are label codes
    is_dropped: bool = False  # the baseline without categorical columns
    before_split: bool = False  # the encoder sees the validation rows: a mistake, to be shown

    @property
    def unnamed(self) -> "Contender":
        """Contenders that are equal apart from their names score the same."""
        return replace(self, name="", title="", is_dropped=False)

    @property
    def encodings(self) -> list[Encoding]:
        return list(dict.fromkeys(encoding for _, encoding in self.plan.pairs))

    @property
    def leaky_schemes(self) -> list[str]:
        return list(dict.fromkeys(str(one.scheme) for one in self.encodings if leaks(one)))

    @property
    def is_plan(self) -> bool:
        """Whether `TableEncoder` can build what was scored."""
        return self.transformer.is_search if self.transformer else not self.native

    @property
    def encodes_nothing(self) -> bool:
        return self.is_dropped or not (self.transformer or self.encodings)


@dataclass(frozen=True, eq=False)
class Transformer:
    """A scikit-learn transformer, which is cloned for each fold, and the columns that it gets."""

    estimator: Any
    columns: tuple[str, ...]
    is_search: bool = False


@cache
def name_fits_task(name: str, task: str) -> bool:
    return fits_task(Encoding(name), task)


def default_names(dataset: Dataset, model: Model) -> list[str]:
    """Native handling belongs to its boosters, so it does not stand beside another model."""
    encoders = [name for name in _USUAL_ENCODERS if name_fits_task(name, dataset.target.task)]
    if dataset.observations.times is not None:  # A count grows in training, and not in service.
        encoders[encoders.index("count")] = "frequency"
    return [*encoders, *(BASELINES if isinstance(model, LightGBM) else [DROPPED])]


def slowness_notices(contenders: Iterable[Contender], dataset: Dataset) -> list[str]:
    classes = len(dataset.target.classes)
    if classes <= _MANY_CLASSES or not any(isinstance(c.model, CatBoost) for c in contenders):
        return []
    return [
        f"With {classes:,} classes, CatBoost native can take longer than all the other contenders "
        "together, as its work grows with the square of their number. Leave it out to save time."
    ]


def make_contenders(
    asked: Any,
    dataset: Dataset,
    model: Model,
    notices: list[str] | None = None,
    search: Transformer | None = None,
) -> list[Contender]:
    """From `compare`'s ``encoders``. What had to be assumed is added to `notices`.

    `search` is what stands for "auto", where the caller offers that.
    """
    notices = [] if notices is None else notices
    if asked is None:
        asked = default_names(dataset, model)
    if isinstance(asked, Mapping) and not _is_one_plan(asked, dataset):
        named: list[tuple[str | None, Any]] = [(str(name), one) for name, one in asked.items()]
    elif (
        isinstance(asked, str | Mapping) or _is_estimator(asked) or not isinstance(asked, Iterable)
    ):
        named = [(None, asked)]
        if isinstance(asked, Mapping) and all(isinstance(key, str) for key in asked):
            notices.append(
                f"The dict was read as one plan, because its keys are columns ({listing(asked)}). "
                "To compare its values with each other, give them other names or put them in a "
                "list."
            )
    else:
        named = [(None, one) for one in asked]
    if not named:
        raise EncexplorerError("There is nothing to compare. Name at least one encoder.")

    found = _with_distinct_names(
        make_contender(one, dataset, model, name, search=search) for name, one in named
    )
    for contender, (_, choice) in zip(found, named, strict=True):
        if isinstance(choice, Mapping) and (filled := _filled_in(choice, contender, dataset)):
            notices.append(
                f"{contender.name!r} does not mention {listing(filled)}, which got the "
                f"{DEFAULT_ENCODER!r} encoder. To leave a column out, give it {DROP!r}."
            )
    notices += slowness_notices(found, dataset)
    return list(dict.fromkeys(found))


def make_contender(
    choice: Any,
    dataset: Dataset,
    model: Model,
    name: str | None = None,
    base: Plan | None = None,
    search: Transformer | None = None,
) -> Contender:
    """With `base`, a choice for every column keeps that plan's drops, merges and other steps."""

    def plan_of(spelling: Any) -> Plan:
        if base is not None and not isinstance(spelling, Mapping):
            return base.using(spelling)
        return parse_plan(spelling, list(dataset.roles), dataset.categorical, complete=True)

    head, settings = read_call(choice) if isinstance(choice, str) else ("", {})
    text = choice.strip() if isinstance(choice, str) else ""
    if _is_estimator(choice):
        found = _of_estimator(choice, dataset, model)
    elif text == AUTO and search:
        found = Contender(AUTO, "Searched plan", model, transformer=search)
    elif text in (DROPPED, DROP):
        found = Contender(text, BASELINES[DROPPED], model, plan_of(DROP), is_dropped=True)
    elif head in (LIGHTGBM_NATIVE, CATBOOST_NATIVE):
        shared = vars(model) if isinstance(model, LightGBM) else {}
        own = CatBoost.of(settings) if head == CATBOOST_NATIVE else LightGBM.of(shared | settings)
        title = BASELINES[head] + " (another model)" * (own != model)
        found = Contender(text, title, own, plan_of("label"), native=True)
    elif isinstance(choice, Mapping):
        found = Contender("plan", "Your plan", model, plan_of(choice))
    elif text and head.partition(":")[0] not in {*ALL_ENCODERS, *PRESETS}:
        known = [*_USUAL_ENCODERS, *BASELINES, *[AUTO] * bool(search), *ALL_ENCODERS, *PRESETS]
        raise not_found("encoder", text, known)
    else:
        label = text or "+".join(map(str, as_encodings(choice))) or DROPPED
        found = Contender(label, describe_choice(choice), model, plan_of(choice))
    return replace(found, name=name, title=name) if name else found


def _with_distinct_names(contenders: Iterable[Contender]) -> list[Contender]:
    """Another contender of the same name is numbered. A mere repeat is not."""
    by_name: dict[str, Contender] = {}
    found = []
    for contender in contenders:
        one, number = contender, 1
        while by_name.setdefault(one.name, one).unnamed != one.unnamed:
            number += 1
            name, title = f"{contender.name}_{number}", f"{contender.title} {number}"
            one = replace(one, name=name, title=title)
        found.append(by_name[one.name])
    return found


def _is_estimator(choice: Any) -> bool:
    return hasattr(choice, "fit") and (hasattr(choice, "transform") or hasattr(choice, "predict"))


def _is_one_plan(asked: Mapping[Any, Any], dataset: Dataset) -> bool:
    """A dict names contenders, unless a key is a source and each value could encode one."""

    def is_contender(choice: Any) -> bool:
        if isinstance(choice, str):
            return read_call(choice)[0] in (*BASELINES, AUTO)
        return isinstance(choice, Mapping) or _is_estimator(choice)

    has_source = any(not isinstance(key, str) or key in dataset.roles for key in asked)
    return has_source and not any(map(is_contender, asked.values()))


def _filled_in(spelling: Mapping[Any, Any], contender: Contender, dataset: Dataset) -> list[str]:
    own = parse_plan(spelling, list(dataset.roles), dataset.categorical)
    return [source.title for source in contender.plan if source not in own]


def _of_estimator(estimator: Any, dataset: Dataset, model: Model) -> Contender:
    if isinstance(estimator, type):
        raise EncexplorerError(f"Pass a transformer and not its class: {estimator.__name__}().")
    name = type(estimator).__name__
    if hasattr(estimator, "transform"):
        model = replace(model, keeps_sparse=True) if isinstance(model, UserModel) else model
    else:  # A whole pipeline brings its own model, which takes the raw rows.
        model, estimator = (
            UserModel(clone(estimator), class_labels(dataset.target, dataset.y)),
            FunctionTransformer(),
        )
    return Contender(name, name, model, transformer=Transformer(estimator, tuple(dataset.roles)))
