"""The building blocks of a query. Sources reach them through a `SqlTable`, and import none.

So loading a pipeline and transforming rows never import sqlglot.
"""
