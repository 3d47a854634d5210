"""A `row_condition` as SQL. Great Expectations would evaluate it as Python, which can do anything.

An empty value compares as it does in pandas: it differs from everything.
"""

import ast
import re
from functools import reduce
from typing import Any

from duckdb import CoalesceOperator, ColumnExpression, ConstantExpression, Expression

QUOTED_OR_OPERATOR = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[&|`]""")
PANDAS_OPERATORS = {"&": " and ", "|": " or ", "`": ""}
COMPARISONS: dict[type, Any] = {
    ast.Eq: Expression.__eq__,
    ast.Lt: Expression.__lt__,
    ast.LtE: Expression.__le__,
    ast.Gt: Expression.__gt__,
    ast.GtE: Expression.__ge__,
}


def parse_condition(text: str) -> tuple[Expression, list[str]]:
    """The filter that pandas' `query` would make of `text`, and the columns that it reads."""
    python = QUOTED_OR_OPERATOR.sub(lambda found: PANDAS_OPERATORS.get(found[0], found[0]), text)
    try:
        tree = ast.parse(python.strip(), mode="eval").body
        return _test(tree), [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
    except (SyntaxError, ValueError, TypeError):
        raise ValueError(
            "a row_condition may only compare columns and constants, with ==, !=, <, <=, >, >=, "
            "in, isnull(), notnull(), and, or and not"
        ) from None


def _test(node: ast.expr) -> Expression:
    match node:
        case ast.BoolOp(op, parts):
            join = Expression.__and__ if isinstance(op, ast.And) else Expression.__or__
            return reduce(join, map(_test, parts))
        case ast.UnaryOp(ast.Not() | ast.Invert(), part):
            return ~_test(part)
        case ast.Compare(left, ops, others):
            return reduce(Expression.__and__, map(_compare, [left, *others], ops, others))
        case ast.Call(ast.Attribute(column, "isnull" | "isna"), [], []):
            return _value(column).isnull()
        case ast.Call(ast.Attribute(column, "notnull" | "notna"), [], []):
            return _value(column).isnotnull()
        case ast.Call(ast.Attribute(column, "isin"), [values], []):
            return _compare(column, ast.In(), values)
    raise ValueError


def _compare(left: ast.expr, op: ast.cmpop, right: ast.expr) -> Expression:
    match op, right:
        case ast.NotEq(), _:
            return ~_compare(left, ast.Eq(), right)
        case ast.NotIn(), _:
            return ~_compare(left, ast.In(), right)
        case ast.In() | ast.Eq(), ast.List([_, *_] as values) | ast.Tuple([_, *_] as values):
            holds = _value(left).isin(*map(_value, values))
        case _ if type(op) in COMPARISONS:
            holds = COMPARISONS[type(op)](_value(left), _value(right))
        case _:
            raise ValueError
    return CoalesceOperator(holds, ConstantExpression(False))


def _value(node: ast.expr) -> Expression:
    if isinstance(node, ast.Name):
        return ColumnExpression(node.id)
    if isinstance(constant := ast.literal_eval(node), str | int | float):
        return ConstantExpression(constant)
    raise ValueError
