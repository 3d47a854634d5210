"""Reading the Secret blocks that the settings name. Their values pass through no parameter."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from prefect.blocks.system import Secret

from banksom.io.remote import secrets
from banksom.settings.places import Address


def load_secrets(addresses: Iterable[Address]) -> None:
    for name in filter(None, map(secrets.block_name, addresses)):
        secrets.blocks.pop(name, None)
        with suppress(ValueError):  # it is named as missing when its database is needed
            block: Any = Secret.load(name)
            secrets.blocks[name] = str(block.get())
