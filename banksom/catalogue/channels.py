"""The channels that money leaves by, the other types of row, and the words for each."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Channel:
    code: str
    words: str
    label: str
    habit: str
    """What its users do, with a gap for "more" or "less"."""
    is_service: bool = False
    """A client uses it, where the others name the payments themselves."""


CHANNELS = {
    channel.code: channel
    for channel in (
        Channel("USSD", "USSD phone menus", "USSD", "use USSD phone menus {}", True),
        Channel("App", "the banking app", "App", "use the banking app {}", True),
        Channel("INET", "internet banking", "Internet banking", "use internet banking {}", True),
        Channel("DO", "debit orders", "Debit orders", "pay {} by debit order"),
        Channel("SO", "stop orders", "Stop orders", "pay {} by stop order"),
        Channel("CW", "cash withdrawals", "Cash", "rely {} on cash"),
        Channel("POS", "card payments in shops", "Card in shops", "pay {} by card in shops"),
        Channel("CNP", "online card payments", "Card online", "pay {} by card online"),
        Channel("Branch", "branch transactions", "Branch", "use branches {}"),
        Channel("Elec", "electricity purchases", "Electricity", "buy {} prepaid electricity"),
        Channel("Air", "airtime purchases", "Airtime", "buy {} airtime"),
    )
}
OTHER = Channel("Other", "", "Other payments", "spend {} outside the named channels")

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
        channels[code] = Channel(code, words, capital(words), f"use {words} {{}}", is_service)
    return channels


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]
