"""An encoder, its scheme and its parameters, as one checked value."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from encexplorer.core.history import History
from encexplorer.core.schemes import Scheme
from encexplorer.core.target import is_rate_task
from encexplorer.encoders import ALL_ENCODERS
from encexplorer.encoders.catalogue import DEFAULT_SCHEME, PRE_STEPS, PRESETS, SCHEMES, schemes_for
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import Encoder
from encexplorer.errors import EncexplorerError, listing, not_found
from encexplorer.pipeline.json_values import from_json_value, to_json_value
from encexplorer.pipeline.spelling import read_call


class Encoding:
    """An encoder with its scheme and its parameters.

    Parameters
    ----------
    name : str
        An encoder or a preset; ``encexplorer encoders`` lists them. It may spell out the rest, as
        in ``"m_estimate:ordered(m=10)"``.
    scheme : {"kfold", "nested", "ordered", "loo", "in_sample"}, optional
        Which rows each training row is encoded from. The default is ``"kfold"``.
    **parameters
        Those of the encoder and the scheme, and ``merge``, ``normalize`` and ``min_count``.

    Examples
    --------
    >>> from encexplorer import Encoding
    >>> Encoding("m_estimate:ordered(m=10)", min_count=5)
    Encoding('m_estimate', scheme='ordered', m=10.0, min_count=5)
    """

    # Pickles name this path, so private modules are free to move.
    __module__ = "encexplorer"

    def __init__(self, name: str, scheme: str | None = None, **parameters: Any) -> None:
        if isinstance(name, str):
            name, spelled = read_call(name)
            scheme, parameters = scheme or spelled.pop("scheme", None), spelled | parameters
        if isinstance(name, str) and ":" in name and scheme is None:
            name, _, scheme = name.partition(":")
        if not isinstance(name, str) or (name not in ALL_ENCODERS and name not in PRESETS):
            raise not_found("encoder", name, [*ALL_ENCODERS, *PRESETS])
        self._name = name
        self._scheme = _checked_scheme(name, scheme)
        specs = specs_of(self)
        for unknown in parameters.keys() - specs.keys():
            raise not_found(f"parameter of {self._head} called", unknown, specs)
        checked = {key: specs[key].check(value) for key, value in parameters.items()}
        defaults = _defaults(self)
        self._parameters = {
            k: checked[k] for k in specs if checked.get(k, defaults[k]) != defaults[k]
        }

    @property
    def name(self) -> str:
        return self._name

    @property
    def scheme(self) -> str | None:
        """None for a history, and for an encoder that does not use the target."""
        return self._scheme

    @property
    def parameters(self) -> dict[str, Any]:
        """Those that differ from their defaults."""
        return deepcopy(self._parameters)

    @property
    def _head(self) -> str:
        usual = self._scheme == _checked_scheme(self._name, None)
        return self._name if usual else f"{self._name}:{self._scheme}"

    def __str__(self) -> str:
        """A short label, such as ``target:loo(smoothing=0)``."""
        return spelling_of(self, _brief)

    def __repr__(self) -> str:
        given = {"scheme": self._scheme} if self._head != self._name else {}
        arguments = [f"{key}={value!r}" for key, value in (given | self._parameters).items()]
        return f"Encoding({', '.join([repr(self._name), *arguments])})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Encoding) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self._name, self._scheme, *self._parameters))

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self._name, "scheme": self._scheme, "parameters": self._parameters}

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        Encoding.__init__(self, state["name"], state["scheme"], **state["parameters"])


def encoder_of(encoding: Encoding) -> Encoder:
    return _encoder(encoding.name)


def reads_levels(encoding: Encoding) -> bool:
    return encoder_of(encoding).reads == "levels"


def empty_history(encoding: Encoding) -> History:
    encoder, settings = encoder_of(encoding), settings_of(encoding)
    return encoder.rule(**{spec.name: settings[spec.name] for spec in encoder.parameters})


def leaks(encoding: Encoding) -> bool:
    return encoding.scheme is not None and SCHEMES[encoding.scheme].leaks


def within_sql(encoding: Encoding) -> bool:
    """Whether every database can give every row its values, whatever the source."""
    settings = settings_of(encoding)
    computed = encoder_of(encoding).from_text and not settings.get("mapping")
    return not (computed or settings.get("normalize"))


def fits_task(encoding: Encoding, task: str) -> bool:
    encoder = encoder_of(encoding)
    return not encoder.supervised or task in encoder.tasks


def require_task(encoding: Encoding, task: str) -> None:
    if not fits_task(encoding, task):
        instead = "'relativity', or " if is_rate_task(task) else ""
        raise EncexplorerError(
            f"{encoding.name} needs a {' or '.join(encoder_of(encoding).tasks)} target, and this "
            f"one is {task}. Use {instead}the 'target' encoder, which fits every target."
        )


def specs_of(encoding: Encoding) -> dict[str, Parameter]:
    """Every parameter that it takes: the encoder's, then the scheme's, then the pre-steps."""
    of_scheme = SCHEMES[encoding.scheme].parameters if encoding.scheme else ()
    cleaning = PRE_STEPS if reads_levels(encoding) else ()
    return {spec.name: spec for spec in (*encoder_of(encoding).parameters, *of_scheme, *cleaning)}


def columns_read(encoding: Encoding) -> list[str]:
    """The columns that its parameters name, beside those of the source that it is given."""
    specs = encoder_of(encoding).parameters
    given = (encoding._parameters.get(spec.name) for spec in specs if spec.kind == "column")
    return [name for name in given if name is not None]


def settings_of(encoding: Encoding) -> dict[str, Any]:
    """The value of every parameter, given or not."""
    return _defaults(encoding) | encoding._parameters


def scheme_of(encoding: Encoding) -> Scheme:
    settings = settings_of(encoding)
    used = settings.keys() & {"folds", "inner_folds", "permutations", "shuffle"}
    return Scheme(encoding.scheme or "in_sample", **{key: settings[key] for key in used})


def title_of(encoding: Encoding) -> str:
    """As a page names it, such as ``Target encoding (leave-one-out, smoothing 5)``."""
    title = (PRESETS.get(encoding.name) or encoder_of(encoding)).title
    specs = specs_of(encoding)
    details = [specs[key].in_words(value) for key, value in encoding._parameters.items()]
    if encoding.scheme and encoding._head != encoding.name:
        details.insert(0, SCHEMES[encoding.scheme].title.lower())
    return f"{title} ({', '.join(details)})" if details else title


def with_parameters(encoding: Encoding, **changes: Any) -> Encoding:
    """A copy with other parameters or another ``scheme``, which sheds the old scheme's own."""
    scheme = changes.pop("scheme", encoding.scheme)
    specs = specs_of(Encoding(encoding.name, scheme))
    kept = {key: value for key, value in encoding._parameters.items() if key in specs}
    return Encoding(encoding.name, scheme, **(kept | changes))


def write_encoding(encoding: Encoding) -> dict[str, Any]:
    parameters = {key: to_json_value(value) for key, value in encoding._parameters.items()}
    return {"name": encoding.name, "scheme": encoding.scheme, "parameters": parameters}


def read_encoding(data: Mapping[str, Any]) -> Encoding:
    parameters = {key: from_json_value(value) for key, value in data["parameters"].items()}
    return Encoding(data["name"], data["scheme"], **parameters)


def spelling_of(encoding: Encoding, show: Callable[[Any], str] = repr) -> str:
    """By default, text that ``Encoding`` reads back as the same encoding."""
    shown = ", ".join(f"{key}={show(value)}" for key, value in encoding._parameters.items())
    return f"{encoding._head}({shown})" if shown else encoding._head


def _encoder(name: str) -> Encoder:
    return ALL_ENCODERS[PRESETS[name].encoder if name in PRESETS else name]


def _defaults(encoding: Encoding) -> dict[str, Any]:
    preset = PRESETS[encoding.name].parameters if encoding.name in PRESETS else {}
    return {name: spec.default for name, spec in specs_of(encoding).items()} | dict(preset)


def _checked_scheme(name: str, scheme: str | None) -> str | None:
    allowed = schemes_for(_encoder(name))
    if scheme is not None and (not isinstance(scheme, str) or scheme not in SCHEMES):
        raise not_found("scheme", scheme, SCHEMES)
    if not allowed:
        if scheme not in (None, "in_sample"):
            why = "reads only earlier rows" if _encoder(name).history else "does not use the target"
            raise EncexplorerError(
                f"{name} {why}, so it cannot leak and takes no scheme. Leave out {scheme!r}."
            )
        return None
    if scheme is None:
        return PRESETS[name].scheme if name in PRESETS else DEFAULT_SCHEME
    if scheme not in allowed:
        raise EncexplorerError(
            f"{name} cannot run under {scheme!r}, which needs a rule that reads only the running "
            f"sums of its own level; {name} reads other levels or whole rows. "
            f"Use {listing(allowed)}."
        )
    return scheme


def _brief(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, dict) or (isinstance(value, tuple) and len(value) > 6):
        return f"{len(value):,} level{'s' * (len(value) != 1)}"
    return "/".join(map(_brief, value)) if isinstance(value, tuple) else str(value)
