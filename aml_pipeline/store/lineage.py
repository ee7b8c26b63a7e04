"""Column-level lineage, read from the text of a query."""

from collections.abc import Mapping, Sequence

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.qualify import qualify
from sqlglot.optimizer.scope import Scope, traverse_scope, walk_in_scope

Origins = set[tuple[str, str]]

# Otherwise sqlglot lowers the case of every name, and users' columns keep theirs.
_DIALECT = "duckdb, normalization_strategy = case_sensitive"


def column_lineage(query: str, schemas: Mapping[str, Sequence[str]]) -> dict[str, Origins]:
    """For each column of the result, in order, the `(table, column)` pairs that its value is computed from.

    The keys of a window or an aggregate count. Columns that only join or filter rows do not. `schemas` lists
    the columns of every table that the query reads: an unqualified column of any other is not traced.
    """
    schema = {table: dict.fromkeys(columns, "unknown") for table, columns in schemas.items() if columns}
    tree = qualify(
        sqlglot.parse_one(query, dialect=_DIALECT),
        dialect=_DIALECT,
        schema=dict(schema),
        validate_qualify_columns=False,
    )
    # Steps come before those that read them, so one pass serves all columns. sqlglot's own `lineage`
    # builds a graph for each column, and does not follow a window to its definition.
    tracer = _Tracer(schemas)
    for scope in traverse_scope(tree):
        tracer.trace(scope)
    return dict(tracer.outputs(tree))


class _Tracer:
    def __init__(self, schemas: Mapping[str, Sequence[str]]) -> None:
        self._schemas = schemas
        self._traced: dict[int, list[tuple[str, Origins]]] = {}

    def outputs(self, step: exp.Expr) -> list[tuple[str, Origins]]:
        return self._traced.get(id(step.unnest() if isinstance(step, exp.Subquery) else step), [])

    def trace(self, scope: Scope) -> None:
        step = scope.expression
        if isinstance(step, exp.Select):
            if step.is_star:
                raise ValueError(
                    f"`*` reads a table without a schema, among {sorted(scope.selected_sources)}"
                )
            outputs = [(column.alias_or_name, self._origins(column, scope)) for column in step.selects]
        elif isinstance(step, exp.SetOperation):
            outputs = self._stacked(step)
        elif isinstance(step, exp.Lateral) and isinstance(step.this, exp.Subquery):
            outputs = self.outputs(step.this)
        else:
            # A table function such as `unnest`: each of its columns comes from all of its arguments.
            origins = self._origins(step, scope)
            outputs = [(name, origins) for name in step.alias_column_names]
        self._traced[id(step)] = outputs

    def _stacked(self, step: exp.SetOperation) -> list[tuple[str, Origins]]:
        left, right = self.outputs(step.left), self.outputs(step.right)
        if not isinstance(step, exp.Union):
            return left  # `except` and `intersect` only filter
        if step.args.get("by_name"):
            first, second = dict(left), dict(right)
            return [(name, first.get(name, set()) | second.get(name, set())) for name in first | second]
        return [(name, above | below) for (name, above), (_, below) in zip(left, right, strict=True)]

    def _origins(self, expression: exp.Expr, scope: Scope) -> Origins:
        origins: Origins = set()
        for node in walk_in_scope(expression):
            if isinstance(node, exp.Column):
                origins |= self._read(scope, node.table, node.name)
            elif isinstance(node, exp.TableColumn):
                origins |= self._read(scope, node.name, None)
            elif isinstance(node, exp.Window) and node.alias:
                for window in scope.expression.args.get("windows") or ():
                    if window.name == node.alias:
                        origins |= self._origins(window, scope)
            elif _is_grouped(node):
                origins = origins.union(*(self._origins(key, scope) for key in _group_keys(scope.expression)))
            elif isinstance(node, exp.Query):
                origins = origins.union(*(found for _, found in self.outputs(node)))
        return origins

    def _read(self, scope: Scope, alias: str, column: str | None) -> Origins:
        """The origins of one column of a source, or of its whole row, as in `hash(features)`."""
        source = scope.sources.get(alias)
        if isinstance(source, Scope):
            outputs = self.outputs(source.expression)
            return set().union(*(found for name, found in outputs if column in (name, None)))
        if isinstance(source, exp.Table) and source.name:
            names = [column] if column else self._schemas.get(source.name, ())
            return {(source.name, name) for name in names}
        # A correlated subquery reads the sources of the query around it.
        return self._read(scope.parent, alias, column) if source is None and scope.parent else set()


def _is_grouped(node: exp.Expr) -> bool:
    """Whether this is an aggregate over a group, and not over a window."""
    call = node
    while isinstance(call.parent, exp.Filter | exp.IgnoreNulls):
        call = call.parent
    return isinstance(node, exp.AggFunc) and not isinstance(call.parent, exp.Window)


def _group_keys(select: exp.Expr) -> list[exp.Expr]:
    group = select.args.get("group")
    if group and group.args.get("all"):
        return [column for column in select.expressions if not column.find(exp.AggFunc)]
    return group.expressions if group else []
