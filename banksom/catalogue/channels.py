"""The channels that money leaves by, the other types of row, and the words for each."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Channel:
    code: str
    words: str
    label: str
    is_service: bool = False
    """A client uses it, where the others name the payments themselves."""


CHANNELS = {
    channel.code: channel
    for channel in (
        Channel("USSD", "USSD phone menus", "USSD", True),
        Channel("App", "the banking app", "App", True),
        Channel("INET", "internet banking", "Internet banking", True),
        Channel("DO", "debit orders", "Debit orders"),
        Channel("SO", "stop orders", "Stop orders"),
        Channel("CW", "cash withdrawals", "Cash"),
        Channel("POS", "card payments in shops", "Card in shops"),
        Channel("CNP", "online card payments", "Card online"),
        Channel("Branch", "branch transactions", "Branch"),
        Channel("Elec", "electricity purchases", "Electricity"),
        Channel("Air", "airtime purchases", "Airtime"),
    )
}
OTHER = Channel("Other", "", "Other payments")

CHANNEL_OF_TYPE = {code.lower(): code for code in CHANNELS} | {
    "naedo": "DO",
    "loan": OTHER.code,
    "other": OTHER.code,
}
FLOW_TYPES = tuple(CHANNEL_OF_TYPE)
NON_FLOW_TYPES = ("fee", "interest", "own_transfer")
EVENT_TYPES = ("insuf_funds", "do_insuf_funds", "do_dispute")
TYPES = FLOW_TYPES + NON_FLOW_TYPES + EVENT_TYPES


def channels_of(words_by_code: Mapping[str, str]) -> dict[str, Channel]:
    """Ours, in the bank's words where it has its own, and then the bank's own channels."""
    channels = dict(CHANNELS)
    for code, words in words_by_code.items():
        ours = CHANNELS.get(CHANNEL_OF_TYPE.get(code.lower(), ""))
        code, is_service = (ours.code, ours.is_service) if ours else (code, True)
        channels[code] = Channel(code, words, capital(words), is_service)
    return channels


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
