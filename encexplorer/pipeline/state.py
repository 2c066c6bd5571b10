"""A ``TableEncoder`` as one versioned document, which is also its pickled state."""

from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from encexplorer import __version__
from encexplorer.errors import EncexplorerError
from encexplorer.pipeline.document import (
    Document,
    read_fitted,
    read_setting,
    write_fitted,
    write_setting,
)

if TYPE_CHECKING:
    from encexplorer.pipeline.table_encoder import TableEncoder

FORMAT = 1


def write_state(encoder: "TableEncoder") -> Document:
    settings = encoder.get_params(deep=False)
    fitted = None
    if hasattr(encoder, "_fitted"):
        fitted = write_fitted(encoder._fitted)
        fitted |= {"named_inputs": encoder._named, "training_rows": encoder._training}
    routed = hasattr(encoder, "_metadata_request")
    return {
        "format": FORMAT,
        "libraries": dict(_library_versions()),
        "settings": {name: write_setting(value) for name, value in settings.items()},
        "set_output": getattr(encoder, "_sklearn_output_config", {}).get("transform"),
        "fit_requests": dict(encoder.get_metadata_routing().fit.requests) if routed else None,
        "fitted": fitted,
    }


def read_state(encoder: "TableEncoder", document: Document) -> None:
    if document["format"] != FORMAT:
        raise EncexplorerError(
            f"This pipeline is in format {document['format']!r}, and encexplorer {__version__} "
            f"reads format {FORMAT}. Upgrade encexplorer."
        )
    for name in encoder._get_param_names():
        setattr(encoder, name, read_setting(document["settings"][name]))
    if document["set_output"]:
        encoder.set_output(transform=document["set_output"])
    if document["fit_requests"]:
        requests = encoder._get_metadata_request()
        for name, alias in document["fit_requests"].items():
            requests.fit.add_request(param=name, alias=alias)
        encoder._metadata_request = requests
    if fitted := document["fitted"]:
        encoder._adopt(read_fitted(fitted), fitted["named_inputs"])
        encoder._training = fitted["training_rows"]


@cache
def _library_versions() -> dict[str, str]:
    others = {name: version(name) for name in ("numpy", "pandas", "scikit-learn")}
    return {"encexplorer": __version__} | others
