"""``save``."""

import os
from collections.abc import Sequence

from sklearn.pipeline import Pipeline

from encexplorer.errors import EncexplorerError
from encexplorer.estimators.base import PipelineEstimator
from encexplorer.estimators.pipelines import from_pipeline
from encexplorer.estimators.table_encoder import TableEncoder
from encexplorer.export.bundle import Bundle
from encexplorer.export.files import whole_file
from encexplorer.export.formats import format_of
from encexplorer.pipeline.predictions import plain_model
from encexplorer.sql.options import SqlOptions


def save(
    encoder: PipelineEstimator | Pipeline,
    path: str | os.PathLike[str],
    *,
    dialect: str = "duckdb",
    table: str = "source",
    keep: str | Sequence[str] = (),
    known_levels: bool = False,
) -> None:
    """Write a fitted encoder, model or scorecard in the format that the path's suffix names.

    Parameters
    ----------
    encoder : TableEncoder, TableClassifier, TableRegressor, Scorecard or Pipeline
        A scikit-learn Pipeline holds a TableEncoder, any imputer and scaler, and then LightGBM,
        XGBoost, CatBoost, a random forest, or a linear or logistic regression.
    path : str or path
        It ends in .json, .pkl, .py, .sql, .onnx, .xlsx (lookup tables), .html (a report) or .zip.
        A workbook or a report holds no model but a rating table. For a model's features alone,
        save its ``encoder_``.
    dialect : str, default="duckdb"
        For SQL: "duckdb", "sqlite", "postgres", "spark", "bigquery", "snowflake", or
        "snowflake_quoted" for a table whose names were created in quotes.
    table : str, default="source"
        The table that the query reads, such as "loans" or "risk.loans".
    keep : str or list of str
        Columns that the query copies beside its outputs, such as the row's key.
    known_levels : bool, default=False
        Where SQL or ONNX cannot encode an unseen level, give NULL or NaN and do not refuse.

    Examples
    --------
    >>> encoder = TableEncoder("count").fit(pd.DataFrame({"city": ["Oslo", "Oslo", "Lima"]}))
    >>> save(encoder, "pipeline.json")
    >>> save(encoder, "pipeline.sql", dialect="postgres", table="loans", keep="loan_id")
    """
    if isinstance(encoder, Pipeline):
        encoder = from_pipeline(encoder)
    if not isinstance(encoder, PipelineEstimator):
        raise EncexplorerError(
            "save takes a fitted TableEncoder, TableClassifier, TableRegressor, Scorecard or "
            f"Pipeline and then a path, not a {type(encoder).__name__}."
        )
    if not hasattr(encoder, "pipeline_"):
        what = "encoder" if isinstance(encoder, TableEncoder) else "scorecard"
        what = "model" if hasattr(encoder, "predict_one") else what
        raise EncexplorerError(f"This {what} is not fitted yet. Call fit, then save it.")
    format, kept = format_of(path), (keep,) if isinstance(keep, str) else tuple(map(str, keep))
    bundle = Bundle(encoder, SqlOptions(dialect, table, kept, known_levels))
    if plain_model(bundle.pipeline) and not format.holds(bundle.pipeline):
        raise EncexplorerError(
            f"A {format.noun} cannot hold a model. For the encoding alone, save the model's "
            "encoder_, or the first step of a Pipeline."
        )
    content = format.write(bundle)
    with whole_file(path) as file:
        file.write(content)
