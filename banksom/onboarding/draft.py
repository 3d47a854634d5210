"""Settings in the making: each line with its reason, and a mark where the user should look."""

import json
from dataclasses import dataclass, field
from textwrap import indent
from typing import Any

MARK = "CHECK"


@dataclass(frozen=True)
class Setting:
    key: str
    value: Any
    note: str = ""
    is_sure: bool = True
    is_active: bool = True
    """If not, it is written as a comment, for the user to switch on."""

    def __str__(self) -> str:
        note = " ".join((self.note if self.is_sure else f"{MARK}: {self.note}").split())
        line = f"{self.key} = {_toml(self.value)}" + (f"  # {_printable(note)}" if note else "")
        return line if self.is_active else f"# {line}"


@dataclass
class Block:
    heading: str
    settings: list[Setting] = field(default_factory=list)
    comment: str = ""
    is_active: bool = True

    def __str__(self) -> str:
        comment = [f"# {_printable(line)}" for line in self.comment.splitlines()]
        text = "\n".join([self.heading, *map(str, self.settings)])
        return "\n".join([*comment, text if self.is_active else indent(text, "# ")])


def render(blocks: list[Block]) -> str:
    intro = (
        "# Drafted by `banksom init`. Look over the marked lines, then run `banksom check`.\n"
        "# Paths are relative to this file."
    )
    return "\n\n".join([intro, *(str(block) for block in blocks if block.settings)]) + "\n"


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{_key(key)} = {_toml(item)}" for key, item in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list) and len(text := ", ".join(map(_toml, value))) > 200:
        return "[\n" + "".join(f"    {_toml(item)},\n" for item in value) + "]"
    if isinstance(value, list):
        return f"[{text}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if key.isascii() and key.isidentifier() else _toml(key)


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
