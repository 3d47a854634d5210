"""The URL behind an address. It may hold a password, so it goes into no record or message."""

import os

from banksom.errors import BanksomError
from banksom.settings.places import Address

blocks: dict[str, str] = {}
"""The value of each Secret block. The flows fill it, because the core knows no Prefect."""


def block_name(address: Address) -> str | None:
    kind, _, name = address.text.partition(":")
    return name if kind == "secret" else None


def find_url(address: Address) -> str | None:
    kind, _, name = address.text.partition(":")
    if kind not in ("env", "secret"):
        return address.text
    return (os.environ if kind == "env" else blocks).get(name, "").strip() or None


def require_url(address: Address) -> str:
    if url := find_url(address):
        return url
    name = address.text.partition(":")[2]
    if block_name(address):
        raise BanksomError(
            f"There is no Secret block {name} with a URL. Create it on the Blocks page of "
            "`banksom serve`, for this workspace."
        )
    raise BanksomError(
        f"The environment variable {name} is not set. Set it to the database's URL, such as "
        "postgresql://user:password@host/name."
    )
