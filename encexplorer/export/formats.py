"""The formats by suffix, and the zip that holds them all."""

import io
import zipfile
from collections.abc import Callable
from dataclasses import replace

from encexplorer.errors import EncexplorerError
from encexplorer.export.contents import Contents
from encexplorer.export.python import to_python
from encexplorer.export.report import to_report
from encexplorer.export.saved import to_json, to_pickle
from encexplorer.export.sql import beyond_sql, to_sql
from encexplorer.export.tables import table_file
from encexplorer.export.templates import render
from encexplorer.export.usage import APPLY_COMMAND, reproduce_command, snippets
from encexplorer.export.workbook import to_workbook


def to_zip(contents: Contents) -> bytes:
    """A format that cannot hold this pipeline is left out, and the note says why."""
    file, written, left_out = io.BytesIO(), [], {}
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            entry = zipfile.ZipInfo(name)  # undated: same input, same file
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED, compresslevel=3)
            written.append(name)

        for name, make in _members(contents).items():
            try:
                add(name, make())
            except EncexplorerError as error:
                left_out[name] = str(error)
        note = render(
            "usage.txt",
            contents=contents,
            files=written,
            left_out=left_out,
            snippets=snippets(contents),
            apply=APPLY_COMMAND,
            reproduce=reproduce_command(contents),
        )
        add("README.txt", note)
    return file.getvalue()


def sql_name(contents: Contents) -> str:
    partial = beyond_sql(contents.fitted, contents.sql.dialect)
    return "pipeline_known_levels.sql" if partial else "pipeline.sql"


def _members(contents: Contents) -> dict[str, Callable[[], bytes]]:
    fitted, training, keep = contents.fitted, contents.training, contents.sql.keep
    members = {
        "pipeline.pkl": lambda: to_pickle(contents.encoder),
        "pipeline.json": lambda: to_json(contents.encoder),
        "pipeline.py": lambda: to_python(fitted),
        sql_name(contents): lambda: to_sql(fitted, replace(contents.sql, known_levels=True)),
        "lookups.xlsx": lambda: to_workbook(fitted),
        "report.html": lambda: to_report(contents),
    }
    if training:
        members["encoded_train.csv"] = lambda: table_file(training.training_table(keep), "csv")
        members["encoded_train.parquet"] = lambda: table_file(
            training.training_table(keep), "parquet"
        )
    if training and training.dataset.test is not None:
        members["encoded_test.csv"] = lambda: table_file(training.test_table(keep), "csv")
        members["encoded_test.parquet"] = lambda: table_file(training.test_table(keep), "parquet")
    if sample := contents.origin.sample:  # so that the command in the note runs as it stands
        members[sample.path.name] = sample.path.read_bytes
    return members


FORMATS: dict[str, Callable[[Contents], bytes]] = {
    **dict.fromkeys((".pkl", ".pickle", ".joblib"), lambda contents: to_pickle(contents.encoder)),
    ".json": lambda contents: to_json(contents.encoder),
    ".py": lambda contents: to_python(contents.fitted),
    ".sql": lambda contents: to_sql(contents.fitted, contents.sql),
    ".xlsx": lambda contents: to_workbook(contents.fitted),
    ".html": to_report,
    ".zip": to_zip,
}
