"""Settings in the making: each line with its reason, and a mark where the user should look."""

from dataclasses import dataclass, field
from typing import Any

import tomlkit
from tomlkit.items import Array, Item

MARK = "CHECK"
RULES = "source.rules"
LONGEST_LIST = 200


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    note: str = ""
    is_sure: bool = True
    is_active: bool = True
    """If not, it is written as a comment, for the user to switch on."""


@dataclass
class Block:
    name: str
    """Of its table, such as `source.columns`."""
    settings: list[Setting] = field(default_factory=list)
    comment: str = ""
    is_active: bool = True

    def __str__(self) -> str:
        table = tomlkit.table()
        for line in self.settings:
            item = _item(line.value)
            if note := " ".join((line.note if line.is_sure else f"{MARK}: {line.note}").split()):
                item.comment(_printable(note)).trivia.comment_ws = "  "
            if line.is_active:
                table.add(line.key, item)
            else:
                table.add(tomlkit.comment(tomlkit.dumps({line.key: item}).rstrip()))
        nested: Any = [table] if self.name == RULES else table
        for key in reversed(self.name.split(".")):
            nested = {key: nested}
        text = tomlkit.dumps(nested).strip()
        return _commented(self.comment) + (text if self.is_active else _commented(text).rstrip())


def render(blocks: list[Block]) -> str:
    intro = "# Drafted by `banksom init`. Paths are relative to this file."
    return "\n\n".join([intro, *(str(block) for block in blocks if block.settings)]) + "\n"


def _item(value: Any) -> Item:
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update(value)
        return table
    item: Item = tomlkit.item(value)
    if isinstance(item, Array):
        item.multiline(len(item.as_string()) > LONGEST_LIST)
    return item


def _commented(text: str) -> str:
    return "".join(f"# {_printable(line)}\n" for line in text.split("\n") if line)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
