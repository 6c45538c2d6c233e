"""Compare DataFrames and Series by their labels as well as their values."""

from grader.checks.compare import containers, rows
from grader.checks.compare.difference import Differs, inside, wrong_type
from grader.checks.failure_messages import Why
from grader.checks.rules import SameFrame
from grader.checks.values import views
from grader.checks.values.model import DataTable, ItemList, Numbers, Value

Columns = list[Numbers | ItemList]


def compare(got: Value, reference: DataTable, rule: SameFrame) -> None:
    if not isinstance(got, DataTable) or got.kind != reference.kind:
        raise wrong_type(got, reference)
    names = list(map(views.key, reference.names))
    found = list(got.columns) if got.kind == "series" else _columns(got, reference, rule)
    expected = list(reference.columns)
    containers.compare_shapes(_shape(got), _shape(reference))
    if rule.index and _has_row_labels(reference):
        labels, wanted = _row_labels(got), _row_labels(reference)
        containers.match_labels(labels, wanted, "row labels")
        names.append("index")
        found.append(ItemList("list", list(labels)))
        expected.append(ItemList("list", list(wanted)))
    try:
        for name, column, model in zip(names, found, expected, strict=True):
            with inside(name):
                containers.compare(column, model, rule.tolerance)
    except Differs:
        reordered = rows.items_match(_rows(found), _rows(expected), rule.tolerance)
        if reordered and rule.row_order:
            raise Differs(Why.ROW_ORDER) from None
        if rule.row_order:
            raise
        if not reordered:
            raise Differs(Why.WRONG_IN_ANY_ORDER, "rows") from None


def _columns(got: DataTable, reference: DataTable, rule: SameFrame) -> Columns:
    """The columns of `got`, in the order of the reference's."""
    names, wanted = list(map(views.key, got.names)), list(map(views.key, reference.names))
    if names != wanted and names == _row_labels(reference) and wanted == _row_labels(got):
        raise Differs(Why.TRANSPOSED)
    order = containers.match_labels(names, wanted, "columns")
    if rule.column_order and names != wanted:
        raise Differs(Why.COLUMN_ORDER)
    return [got.columns[position] for position in order]


def _shape(table: DataTable) -> tuple[int, ...]:
    count = views.length(table) or 0
    return (count,) if table.kind == "series" else (count, len(table.columns))


def _has_row_labels(table: DataTable) -> bool:
    """Unnamed whole numbers only count the rows, and `reset_index` may have renumbered them."""
    index = views.as_array(table.index)
    return index is None or index.dtype.kind != "i" or table.index_names != [None]


def _row_labels(table: DataTable) -> list[str]:
    return list(map(views.key, views.items(table.index)))


def _rows(columns: Columns) -> list[Value]:
    return [ItemList("list", list(row)) for row in zip(*map(views.items, columns), strict=True)]
