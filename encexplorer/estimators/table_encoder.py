"""The scikit-learn transformer."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from encexplorer.core.columns import ColumnCache
from encexplorer.core.durations import read_duration
from encexplorer.core.observations import read_observations, read_seed
from encexplorer.errors import EncexplorerError, not_found
from encexplorer.estimators.base import PipelineEstimator, face_named, warn
from encexplorer.estimators.native import like_native
from encexplorer.pipeline.encoding import Encoding, with_parameters
from encexplorer.pipeline.few_rows import encode_few_rows
from encexplorer.pipeline.fitted import FittedPipeline
from encexplorer.pipeline.fitting import PlanFit, Remainder, fit_plan
from encexplorer.pipeline.frames import as_frame, categorical_columns, column_name, has_names
from encexplorer.pipeline.interchange import engine_of, is_arrow_backed
from encexplorer.pipeline.one_row import encode_named_row
from encexplorer.pipeline.plan import AUTO, DROP, Plan, history_time_of, parse_plan
from encexplorer.pipeline.rating import is_rating
from encexplorer.pipeline.row_columns import (
    outcome_columns,
    with_sure_units,
    with_true_names,
    without_outcome_columns,
)
from encexplorer.pipeline.setup import ROW_ARGUMENTS, UNNAMED, Setup
from encexplorer.pipeline.summary import pipeline_report
from encexplorer.pipeline.training_rows import TRAINING_ROWS
from encexplorer.pipeline.unseen import FEWEST_UNSEEN_ROWS, UnseenWatch
from encexplorer.pipeline.views import codebook_table
from encexplorer.reports.html import to_notebook

_ROW_METADATA = dict.fromkeys(ROW_ARGUMENTS.values(), True)


class TableEncoder(TransformerMixin, PipelineEstimator):
    """Encodes a table's columns, without leaking the target into its training rows.

    It takes a pandas, Polars or Arrow table or an array, and gives the same kind back.

    Parameters
    ----------
    plan : str, Encoding, list or dict, default="target"
        A name such as ``"woe"``, ``"target:loo"`` or ``"m_estimate(m=10)"``, an ``Encoding``, or a
        list of those, for every categorical column. Or a dict from a source to any of those or to
        ``"drop"``. A source is a column, a ``Bins``, ``DatePart``, ``Difference`` or ``Ratio``,
        or a tuple of sources to cross. ``"auto"`` searches the whole table for a plan.
    columns : list or callable, optional
        The categorical columns, or a function from the table to them. By default they are every
        text, category and boolean column. If a dict plan leaves one out, it gets ``"target"``.
    task : {"binary", "multiclass", "regression", "poisson", "tweedie"}, optional
        By default it is told from the target, or is ``"poisson"`` where there is an exposure.
    positive : optional
        The event class of a binary target.
    sparse_output : bool, default=False
        Whether to return a CSR matrix.
    random_state : int, RandomState or None, default=0
        The seed of the folds, shuffles and noise.
    remainder : {"passthrough", "drop"}, default="passthrough"
        What happens to the columns that the plan does not replace.
    safe_names : bool, default=False
        Whether to keep the outputs' names to letters, digits and underscores, which LightGBM and
        XGBoost accept.
    keep_leaks : bool, default=False
        Whether ``"auto"`` builds on a column that copies the target, which it otherwise drops.
    lag : duration, optional
        How old the newest rows will be when the pipeline is used, such as ``"1D"`` for a nightly
        update. A training row is then encoded only from rows that are older than that.

    Attributes
    ----------
    plan_ : dict
        The plan as fitted, spelled out.
    task_, positive_ : str or None
        The task and the event that were used.
    feature_names_in_, n_features_in_
        The training table's columns, and how many there were.

    Examples
    --------
    >>> import pandas as pd
    >>> from encexplorer import TableEncoder
    >>> X = pd.DataFrame({"city": ["Oslo", "Oslo", "Lima", "Lima"], "age": [31, 45, 28, 52]})
    >>> encoder = TableEncoder("m_estimate(m=2)").fit(X, [1, 1, 0, 0])
    >>> encoder.codebook("city")
          city
    city
    Lima  0.25
    Oslo  0.75
    >>> encoder.transform_one({"city": "Pune", "age": 40})
    {'city': 0.5, 'age': 40}
    """

    # Pickles name this path, so private modules are free to move.
    __module__ = "encexplorer"
    # With metadata routing on, groups, times and the rest arrive without being asked for.
    __metadata_request__fit = _ROW_METADATA
    _part_of: PipelineEstimator | None = None  # the model whose `encoder_` this is
    _settings: ClassVar[tuple[str, ...]] = (
        *("plan", "columns", "task", "positive"),
        *("sparse_output", "random_state", "remainder", "safe_names", "keep_leaks", "lag"),
    )

    def __init__(
        self,
        plan: Any = "target",
        columns: Any = None,
        task: str | None = None,
        positive: Any = None,
        sparse_output: bool = False,
        random_state: Any = 0,
        remainder: str = "passthrough",
        safe_names: bool = False,
        keep_leaks: bool = False,
        lag: Any = None,
    ) -> None:
        self.plan = plan
        self.columns = columns
        self.task = task
        self.positive = positive
        self.sparse_output = sparse_output
        self.random_state = random_state
        self.remainder = remainder
        self.safe_names = safe_names
        self.keep_leaks = keep_leaks
        self.lag = lag

    @classmethod
    def of(cls, pipeline: FittedPipeline) -> "TableEncoder":
        """The face of a pipeline that was fitted elsewhere, with the settings that would fit it.

        With a model, that is a ``TableClassifier`` or a ``TableRegressor``.
        """
        setup, names = pipeline.setup, pipeline.input_names
        categorical = [name for name in names if setup.roles.get(name) == "categorical"]
        settings: dict[str, Any] = {
            "plan": _spelled_plan(pipeline),
            "columns": categorical if setup.roles else None,
            "task": setup.task,
            "positive": setup.positive,
            "random_state": setup.seed,
            "safe_names": pipeline.safe_names,
            "lag": setup.lag,
            "model": "linear" if is_rating(pipeline) else AUTO,
        }
        face = cls
        if pipeline.model:
            face = face_named("TableClassifier" if pipeline.classes else "TableRegressor")
        own = {name: value for name, value in settings.items() if name in face._settings}
        return face(**own).adopt(pipeline)

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        known_at: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Learn the codebooks. To encode these same rows, call ``fit_transform`` instead.

        Parameters
        ----------
        X : table
            For a DuckDB relation, a Polars LazyFrame or a Spark DataFrame, each of the other
            arguments is the name of one of its columns.
        y : one value for each row, optional
            The target. It is needed where an encoding uses it.
        sample_weight : one number for each row, optional
            A weight of 3 counts as three rows.
        groups : one label for each row, optional
            No row is encoded from its own group.
        times : one date or number for each row, optional
            A row is encoded only from earlier rows. By default, a history's column ``at``.
        known_at : a duration, or one time for each row, optional
            When each outcome became known, such as ``"28D"`` after its row. A row is encoded only
            from outcomes that were known before it.
        exposure : one number for each row, optional
            What a count or an amount was observed over, such as the years insured.
        """
        rows = row_arguments(sample_weight, groups, times, known_at, exposure)
        if engine_of(X):
            self._fit_in_engine(X, y, rows, cross_fit=False)
        else:
            self._fit(X, y, **rows)
        return self

    def fit_transform(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        groups: Any = None,
        times: Any = None,
        known_at: Any = None,
        exposure: Any = None,
    ) -> Any:
        """Learn the codebooks as ``fit`` does, and encode each row from other rows."""
        rows = row_arguments(sample_weight, groups, times, known_at, exposure)
        if engine_of(X):
            return self._fit_in_engine(X, y, rows, cross_fit=True)
        fit = self._fit(X, y, **rows)
        if self.sparse_output:
            return fit.training_matrix(as_sparse=True)
        return self._like(X, fit.training_frame())

    def transform(self, X: Any) -> Any:
        """Encode new rows from the codebooks. Columns are matched by name.

        It warns of training rows, and of a column with far more unseen levels than expected.
        """
        check_is_fitted(self)
        if engine_of(X):
            from encexplorer.engines.api import transform_in_engine

            encoded, is_training = transform_in_engine(self.pipeline_, X)
            warn(TRAINING_ROWS if is_training else None)
            return encoded
        frame, fitted = self.new_rows(X), self.pipeline_
        few = len(frame) < FEWEST_UNSEEN_ROWS and not self.sparse_output
        may_be_training = fitted.fingerprint and fitted.fingerprint.could_be(len(frame))
        if few and not may_be_training and (encoded := encode_few_rows(fitted, frame)) is not None:
            return self._like(X, encoded)
        table = ColumnCache(frame)
        watch = UnseenWatch(fitted, table, self.sparse_output)
        if self.sparse_output:
            encoded = fitted.matrix(table, watch.values, as_sparse=True)
        else:
            encoded = self._like(X, fitted.frame(table, watch.values))
        warn(watch.warning)
        warn(TRAINING_ROWS if watch.saw_training_rows() else None)
        return encoded

    def transform_one(self, row: Mapping[str, Any]) -> dict[str, Any]:
        """Encode one new row, as ``transform`` would but far quicker.

        Parameters
        ----------
        row : dict
            The row's cell for each column name. Other entries are ignored.

        Returns
        -------
        dict
            The value of each output, in order.
        """
        if not hasattr(self, "pipeline_"):  # The full check would take longer than the row.
            check_is_fitted(self)
        return self._encode_row(row, self.pipeline_.row_steps)

    def update(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        known_at: Any = None,
        times: Any = None,
        exposure: Any = None,
    ) -> Self:
        """Add new rows to the histories of ``recent_target``, ``recent_count`` and ``time_since``.

        The other codebooks and the model stay. Rows that were given before are refused.

        Parameters
        ----------
        X : table
            The new rows, and earlier ones whose outcomes have arrived since.
        y : one value for each row, optional
            A row with a blank one waits. When it is given again, only its outcome is added.
        sample_weight, known_at, times, exposure : optional
            As in ``fit``. By default they are the columns of ``X``, or the duration, that ``fit``
            was given. If nothing says when an outcome was known, it counts at once.
        """
        from encexplorer.dataset.updating import update

        check_is_fitted(self)
        frame = self.new_rows(X, also=self.pipeline_.setup.columns.values())
        new = update(self.pipeline_, frame, y, sample_weight, known_at, times, exposure)
        if (model := self._part_of) and model.pipeline_.features is self.pipeline_.features:
            model.adopt(replace(model.pipeline_, features=new.features, ledger=new.ledger))
        return self.adopt(new)

    def codebook(self, column: Any) -> pd.DataFrame:
        """What new rows get: a row for each level, and a column for each output.

        Parameters
        ----------
        column : str, tuple or source
            An encoded column, or any other key of the plan. The missing level is None.
        """
        check_is_fitted(self)
        return codebook_table(self.pipeline_, column)

    @property
    def plan_(self) -> dict[Any, Any]:
        check_is_fitted(self)
        return _spelled_plan(self.pipeline_)

    @property
    def task_(self) -> str | None:
        return self.pipeline_.task

    @property
    def positive_(self) -> str | None:
        return self.pipeline_.event

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        fitted = self.pipeline_
        if input_features is not None:
            given = [str(name) for name in input_features]
            if len(given) != self.n_features_in_:
                raise EncexplorerError(
                    "input_features should have length equal to number of features "
                    f"({self.n_features_in_}), got {len(given)}."
                )
            if self.pipeline_.named and given != fitted.input_names:
                raise EncexplorerError("input_features is not equal to feature_names_in_.")
            if not self.pipeline_.named:
                return np.array(fitted.output_names_for(given), dtype=object)
        return np.array(fitted.output_names, dtype=object)

    def set_params(self, **parameters: Any) -> Self:
        """Where the plan is one encoding, also takes ``plan__m=10`` or ``plan__scheme="loo"``."""
        nested = [key for key in parameters if key.startswith("plan__")]
        changes = {key.removeprefix("plan__"): parameters.pop(key) for key in nested}
        super().set_params(**parameters)
        if changes:
            one = self.plan if isinstance(self.plan, Encoding) else Encoding(self.plan)
            self.plan = with_parameters(one, **changes)
        return self

    def _encode_row(self, row: Mapping[str, Any], steps: list[Any]) -> dict[str, Any]:
        try:
            return encode_named_row(row, steps, self.pipeline_.known_names)
        except ValueError as error:
            raise EncexplorerError(str(error)) from None
        except AttributeError:
            raise EncexplorerError("Pass the row as a dict from column name to cell.") from None

    def _fit(self, X: Any, y: Any, **metadata: Any) -> PlanFit:
        frame = as_frame(X)
        about_rows = self._about_rows(frame, self.task, metadata)
        plan = self._plan(frame, y, about_rows)
        y = y if plan.uses_target else None
        observations = read_observations(len(frame), y, **with_true_names(frame, about_rows))
        fit = fit_plan(plan, ColumnCache(frame), observations, self._remainder, self.safe_names)
        fit = fit.completed()
        self._adopt_new(with_sure_units(replace(fit.fitted, named=has_names(X)), frame.columns))
        return fit

    def _about_rows(
        self, frame: pd.DataFrame, task: str | None, metadata: dict[str, Any]
    ) -> dict[str, Any]:
        if metadata["times"] is None and (at := history_time_of(self.plan)):
            metadata = metadata | {"times": frame[column_name(at, list(frame.columns))]}
        return metadata | {
            "task": task,
            "positive": self.positive,
            "random_state": self.random_state,
            "lag": self.lag,
        }

    def _plan(self, frame: pd.DataFrame, y: Any, search_arguments: dict[str, Any]) -> Plan:
        categorical, spelling = categorical_columns(frame, self.columns), self.plan
        apart = outcome_columns(frame, search_arguments)
        if self.columns is None:
            categorical = [name for name in categorical if name not in apart]
        if self._searches:
            from encexplorer.search import recommend

            given = None if self.columns is None else categorical
            spelling = recommend(frame, y, given, keep_leaks=self.keep_leaks, **search_arguments)
        plan = parse_plan(spelling, list(frame.columns), categorical, self.columns is not None)
        return without_outcome_columns(plan, apart)

    def _fit_in_engine(self, X: Any, y: Any, rows: dict[str, Any], cross_fit: bool) -> Any:
        from encexplorer.engines.api import fit_in_engine

        if self.sparse_output:
            raise EncexplorerError("A lazy table is never sparse. Leave sparse_output off.")
        target, seed = UNNAMED if y is None else y, read_seed(self.random_state)
        names = {use: rows[argument] for use, argument in ROW_ARGUMENTS.items()}
        if not isinstance(known_at := names["known_at"], str) and pd.api.types.is_scalar(known_at):
            names["known_at"] = _as_text(known_at, "known_at")
        lag = _as_text(self.lag, "lag")
        setup = Setup(target, self.task, self.positive, seed=seed, lag=lag, **names)
        settings = self.plan, self.columns, setup, self._remainder, self.safe_names
        pipeline, encoded = fit_in_engine(X, *settings, keep=() if cross_fit else None)
        self._adopt_new(pipeline)
        return encoded

    def _adopt_new(self, pipeline: FittedPipeline) -> None:
        self.adopt(pipeline)
        if not pipeline.plan:
            warn(
                "The table has no categorical columns, so nothing is encoded. If some numbers "
                "are really codes, name them with columns=."
            )

    def _stand_ins(self) -> dict[str, Any]:
        is_plain = isinstance(self.lag, str | int | float | None)
        return super()._stand_ins() | ({} if is_plain else {"lag": _as_text(self.lag, "lag")})

    @property
    def _searches(self) -> bool:
        return isinstance(self.plan, str) and self.plan == AUTO

    @property
    def _remainder(self) -> Remainder:
        if self.remainder not in ("passthrough", "drop"):
            raise not_found("remainder", self.remainder, ("passthrough", "drop"))
        return cast(Remainder, self.remainder)

    def _like(self, X: Any, encoded: pd.DataFrame) -> Any:
        """The caller's kind of table. Column labels such as 0 and 1 stay as they were."""
        if not has_names(X):
            return encoded.to_numpy()
        container = self._container or get_config()["transform_output"]
        if is_arrow_backed(X) and self.pipeline_.named and container == "default":
            return like_native(X, encoded, self.pipeline_)
        if isinstance(X, pd.DataFrame) and X.columns.inferred_type != "string":
            label = {str(name): name for name in X.columns}
            if all(name in label for name in encoded.columns):
                encoded.columns = [label[name] for name in encoded.columns]
        return encoded

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "pipeline_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    @property
    def _repr_html_(self) -> Any:
        fitted = getattr(self, "pipeline_", None)
        return (lambda: to_notebook(pipeline_report(fitted))) if fitted else super()._repr_html_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.non_deterministic = self.random_state is None
        return tags


def row_arguments(*values: Any) -> dict[str, Any]:
    """The arguments of ``fit`` that follow ``y``, by name."""
    return dict(zip(ROW_ARGUMENTS.values(), values, strict=True))


def _as_text(duration: Any, name: str) -> str | None:
    return None if duration is None else read_duration(duration, name).text


def _spelled_plan(pipeline: FittedPipeline) -> dict[Any, Any]:
    dropped = {one.name: DROP for one in pipeline.schema if one.role == "dropped"}
    return pipeline.plan.spelled() | dropped
