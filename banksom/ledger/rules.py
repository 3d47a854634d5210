"""The settings' rules as SQL over a file's cells: type, category, and whether a row counts."""

from collections.abc import Iterable, Mapping

from banksom.catalogue.channels import EVENT_TYPES, TYPES
from banksom.io.reading.layout import column_key
from banksom.io.reading.table import Table, literal
from banksom.ledger import words
from banksom.settings.source import IGNORE, Rule, Source


def type_sql(table: Table, source: Source, fields: Mapping[str, int]) -> str:
    """NULL where no rule matches, or the type is none of ours."""
    rules = [rule for rule in source.type_rules if rule.type]
    known = f"enum({', '.join(map(literal, TYPES + source.own_types))})"  # cheaper than text
    cases = [f"when {_matches(table, rule)} then '{rule.type}'::{known}" for rule in rules]
    choices = [f"case {' '.join(cases)} end"] if cases else []
    if "type" in fields:
        spellings = f"c{fields['type']}::varchar", f"code({table.text(fields['type'])})"
        choices += [f"try_cast({cell} as {known})" for cell in spellings]
    return f"coalesce({', '.join(choices)})" if choices else "null::varchar"


def category_sql(table: Table, source: Source, column: str) -> str:
    """As it is spelt, since a month has far fewer spellings than rows to tidy."""
    cases = [
        f"when {_matches(table, rule)} then {literal(rule.category or '')}"
        for rule in source.category_rules
    ]
    return f"case {' '.join(cases)} else {column} end" if cases else column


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
        return table.text(table.require(name, f"Mend the rule for {rule.type or rule.category}."))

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
