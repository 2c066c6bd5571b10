"""A ``TableEncoder`` as one versioned document, which is also its pickled state."""

from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

from encexplorer import __version__
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.document import (
    Document,
    read_fitted,
    read_setting,
    write_fitted,
    write_setting,
)
from encexplorer.pipeline.integrity import check_plan, checksum, refusing_damage
from encexplorer.pipeline.migration import MIGRATIONS
from encexplorer.pipeline.model import SavedModel

if TYPE_CHECKING:
    from encexplorer.pipeline.table_encoder import TableEncoder

FORMAT = 2


def write_state(encoder: "TableEncoder") -> Document:
    settings = encoder.get_params(deep=False)
    fitted = None
    if hasattr(encoder, "_fitted"):
        fitted = write_fitted(encoder._fitted) | {
            "named_inputs": encoder._named,
            "training_rows": encoder._training,
            "model": encoder._model and asdict(encoder._model),
        }
    routed = hasattr(encoder, "_metadata_request")
    document = {
        "format": FORMAT,
        "libraries": dict(library_versions()),
        "settings": {name: write_setting(value) for name, value in settings.items()},
        "set_output": getattr(encoder, "_sklearn_output_config", {}).get("transform"),
        "fit_requests": dict(encoder.get_metadata_routing().fit.requests) if routed else None,
        "fitted": fitted,
    }
    return document | {"checksum": checksum(document)}


def read_state(encoder: "TableEncoder", document: Any) -> None:
    _check_format(document)
    with refusing_damage():
        if "checksum" in document and document["checksum"] != checksum(document):
            raise ValueError(
                "its content does not match its checksum "
                "(after a deliberate edit, delete the entry 'checksum')"
            )
        while document["format"] < FORMAT:
            document = MIGRATIONS[document["format"]](document)
        for name in encoder._get_param_names():
            setattr(encoder, name, read_setting(document["settings"][name]))
        if document["set_output"]:
            encoder.set_output(transform=document["set_output"])
        if document["fit_requests"]:
            requests = encoder._get_metadata_request()
            for name, alias in document["fit_requests"].items():
                requests.fit.add_request(param=name, alias=alias)
            encoder._metadata_request = requests
        if document["fitted"] is not None:
            _read_fitted_state(encoder, document["fitted"])


def _read_fitted_state(encoder: "TableEncoder", data: Document) -> None:
    fitted = read_fitted(data)
    check_plan(fitted)
    encoder._adopt(fitted, data["named_inputs"])
    encoder._training = None
    if data["training_rows"] is not None:
        rows, digest = data["training_rows"]
        encoder._training = [int(rows), digest]
    if data["model"] is not None:
        encoder._model = SavedModel(**data["model"])


def _check_format(document: Any) -> None:
    if not isinstance(document, dict) or "format" not in document:
        raise EncexplorerError(
            "This is not a saved pipeline: it states no format. Choose a file that was written "
            "by the Export page, by 'encexplorer fit' or by save."
        )
    found = document["format"]
    if type(found) is not int or found not in (*MIGRATIONS, FORMAT):
        newer = type(found) is int and found > FORMAT
        raise EncexplorerError(
            f"This pipeline is in format {found!r:.20}, and encexplorer {__version__} reads "
            f"formats 1 to {FORMAT}. {'Upgrade encexplorer' if newer else 'Export it again'}."
        )


@cache
def library_versions() -> dict[str, str]:
    others = {name: version(name) for name in ("numpy", "pandas", "scikit-learn")}
    return {"encexplorer": __version__} | others
