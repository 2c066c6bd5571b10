"""The registry as plain records, and as the tables of docs/catalogue.md.

python -m encexplorer.encoders.listing > docs/catalogue.md
"""

from collections.abc import Iterable, Sequence
from typing import Any

from encexplorer.core.target import RATE_TASKS
from encexplorer.encoders import ALL_ENCODERS
from encexplorer.encoders.catalogue import PRE_STEPS, PRESETS, SCHEMES, schemes_for
from encexplorer.encoders.parameters import Parameter
from encexplorer.encoders.registry import ANY_TASK, BUT_RATES, Encoder


def records() -> list[dict[str, Any]]:
    """The encoders, then the presets. The first of ``schemes`` is the default."""
    listed = {one.name: _record(one) for family in _by_family().values() for one in family}
    for name, preset in PRESETS.items():
        base = listed[preset.encoder]
        listed[name] = base | {
            "name": name,
            "title": preset.title,
            "family": "Presets",
            "explanation": preset.explanation,
            "schemes": list(dict.fromkeys([preset.scheme, *base["schemes"]])),
            "parameters": base["parameters"] | dict(preset.parameters),
        }
    return list(listed.values())


def _record(encoder: Encoder) -> dict[str, Any]:
    return {
        "name": encoder.name,
        "title": encoder.title,
        "family": encoder.family,
        "formula": encoder.formula,
        "explanation": encoder.explanation,
        "reads": encoder.reads,
        "unseen": encoder.neutral,
        "tasks": list(encoder.tasks),
        "schemes": schemes_for(encoder),
        "parameters": {spec.name: spec.default for spec in encoder.parameters},
    }


def target_words(tasks: Sequence[str]) -> str:
    words = {(): "unused", ANY_TASK: "any", BUT_RATES: "not rates", RATE_TASKS: "rates"}
    return next((word for kind, word in words.items() if set(kind) == set(tasks)), "classes")


def markdown() -> str:
    parts = [
        "# Catalogue",
        "<!-- Generated from the registry by `make docs`. -->",
        "n is a level's weight (its rows), ȳ its mean target, p the prior and L the number of "
        "levels. Rates are the targets of the tasks `poisson` and `tweedie`. "
        "[Encoders](encoders.md) has the rules that they all share.",
    ]
    for family, members in _by_family().items():
        heads = ("Name", "What it does", "Parameters", "Target", "Unseen level")
        parts += [f"## {family}", _table(heads, map(_encoder_row, members))]
    presets = (
        (f"`{name}`", p.explanation, f"`{p.encoder}:{p.scheme}`, {_settings(p.parameters)}")
        for name, p in PRESETS.items()
    )
    schemes = ((f"`{n}`", s.explanation, _parameters(s.parameters)) for n, s in SCHEMES.items())
    refusing = [f"`{n}`" for n, e in ALL_ENCODERS.items() if schemes_for(e) and not e.row_by_row]
    parts += [
        "## Presets",
        _table(("Name", "What it does", "Stands for"), presets),
        "## Schemes",
        _table(("Name", "What it does", "Parameters"), schemes),
        "These encoders cannot use `ordered` or `loo`, because a level's value depends on the "
        f"other levels or on whole rows: {', '.join(refusing)}.",
        "## Parameters of every encoder that reads levels",
        "\n".join(f"- {_parameters([spec])}" for spec in PRE_STEPS),
    ]
    return "\n\n".join(parts) + "\n"


def _by_family() -> dict[str, list[Encoder]]:
    families: dict[str, list[Encoder]] = {}
    for encoder in ALL_ENCODERS.values():
        families.setdefault(encoder.family, []).append(encoder)
    return families


def _encoder_row(encoder: Encoder) -> tuple[str, ...]:
    return (
        f"`{encoder.name}`",
        f"{encoder.explanation}<br>Value: {encoder.formula}",
        _parameters(encoder.parameters),
        target_words(encoder.tasks),
        encoder.neutral,
    )


def _settings(values: Any) -> str:
    return ", ".join(f"`{name}={value!r}`" for name, value in values.items())


def _parameters(specs: Iterable[Parameter]) -> str:
    def described(spec: Parameter) -> str:
        choices = f" From `{'`, `'.join(spec.choices)}`." if spec.choices else ""
        return f"{_settings({spec.name: spec.default})}: {spec.help}{choices}"

    return "<br>".join(map(described, specs))


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (
        " | ".join(c.replace("|", r"\|") for c in r) for r in (heads, ["---"] * len(heads), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


if __name__ == "__main__":
    print(markdown(), end="")
