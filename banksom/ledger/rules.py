"""The rules of the settings as SQL over a file's cells: a row's type, and whether it counts."""

from collections.abc import Iterable, Mapping

from banksom.catalogue import EVENT_TYPES, TYPES
from banksom.io.reading.layout import column_key
from banksom.io.reading.table import Table, literal
from banksom.ledger import words
from banksom.settings.source import IGNORE, Rule, Source


def type_sql(table: Table, source: Source, fields: Mapping[str, int]) -> str:
    """NULL where no rule matches, or the type is none of ours."""
    if rules := source.type_rules:
        cases = [f"when {_matches(table, rule)} then '{rule.type}'" for rule in rules if rule.type]
        return f"case {' '.join(cases)} end" if cases else "null::varchar"
    if "type" not in fields:
        return "null::varchar"
    cell, known = f"c{fields['type']}::varchar", ", ".join(map(literal, TYPES))
    plain = f"code({table.text(fields['type'])})"
    return f"case when {cell} in ({known}) then {cell} when {plain} in ({known}) then {plain} end"


def ignored_sql(table: Table, source: Source) -> str:
    """A rule added at the end must work, so only earlier rules that are meant as exceptions win."""
    tests = []
    for number, rule in enumerate(source.rules):
        if rule.type == IGNORE:
            exceptions = [
                f"not ({_matches(table, earlier)})"
                for earlier in source.rules[:number]
                if earlier.type in EVENT_TYPES or (earlier.type and _names(earlier, rule.columns))
            ]
            tests.append(" and ".join([_matches(table, rule), *exceptions]))
    return " or ".join(tests) or "false"


def unbooked_sql(table: Table, source: Source, fields: Mapping[str, int]) -> str:
    """Whether a status says pending, declined or the like, and no rule speaks of that status."""
    tests = []
    for column in (column for field, column in fields.items() if field.startswith("status ")):
        name, text = table.header[column], table.text(column)
        if words.STATUS_FLAG.fullmatch(words.words_of(name)):
            says_so = is_among(text, words.YES)
        else:
            says_so = _has_words(text, words.UNBOOKED_WORDS.split(", "))
        rules = [rule for rule in source.type_rules if rule.type and _names(rule, [name])]
        tests.append(" and ".join([says_so, *(f"not ({_matches(table, r)})" for r in rules)]))
    return " or ".join(tests) or "false"


def _names(rule: Rule, columns: Iterable[str]) -> bool:
    return {*map(column_key, columns)} <= {*map(column_key, rule.columns)}


def _matches(table: Table, rule: Rule) -> str:
    def text(name: str) -> str:
        return table.text(table.require(name, f"Mend the rule for the type {rule.type}."))

    tests = [is_among(text(name), codes) for name, codes in rule.when.items()]
    tests += [_has_words(text(name), listed) for name, listed in rule.contains.items()]
    return " and ".join(tests) or "true"


def _has_words(text: str, listed: Iterable[str]) -> str:
    patterns = (
        "".join(c if c.isalnum() else f"\\x{{{ord(c):x}}}" for c in word.strip()) for word in listed
    )
    return f"has_words({text}, {literal('|'.join(patterns))})"


def is_among(text: str, codes: Iterable[str]) -> str:
    return f"code({text}) in ({', '.join(f'lower({literal(c.strip())})' for c in codes)})"
