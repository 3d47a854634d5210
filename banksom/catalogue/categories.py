"""Spending categories: one name for every spelling, and everyday ones for merchant codes."""

import re
import unicodedata
from functools import cache

POOLED = "other"
"""The category that takes the rarest ones."""

# Merchant category codes (ISO 18245). The first group that holds a code takes it.
MERCHANT_GROUPS = {
    "gambling": "7800-7802 7995 9406 9754",
    "pharmacy": "5122 5912",
    "health": "4119 5047 5975-5976 7277 8011-8099",
    "religion and politics": "5973 8651 8661",
    "dating and adult": "5967 7273",
    "charity and clubs": "8398 8641 8699",
    "alcohol and tobacco": "743-744 5715 5921 5993",
    "groceries": "5300 5411-5499",
    "bars": "5813",
    "eating out": "5811-5814",
    "fuel": "5172 5541-5542 5552 5983",
    "hotels": "3500-3999 7011-7012 7033",
    "travel": "3000-3499 4411 4511 4582 4722-4733 5309 5962 7512",
    "transport": "4011-4131 4784-4789 7523",
    "motoring": "5013 5511-5599 7511-7549 8675",
    "phone and internet": "4812-4821 4899",
    "utilities": "4900",
    "rent": "6513 7013",
    "insurance": "5960 6300-6399",
    "cash": "6010-6011",
    "financial services": "4829 5933 6012-6211 6532-6540 7321-7322",
    "clothing": "5131-5139 5611-5699 5948 7296",
    "electronics": "5045 5722 5732 5734 5946 7622",
    "digital goods": "5815-5818 5968",
    "home and garden": "780 1520-1799 5021 5039 5072-5074 5193 5198 5200-5261 5712-5719 7641",
    "pets": "742 5995",
    "sport": "5940-5941 7032 7941 7992 7997",
    "books and hobbies": "5192 5733 5735 5942-5943 5945 5949 5970-5972 5994",
    "entertainment": "7829-7999",
    "personal care": "5977 7210-7216 7230 7297-7298",
    "education": "8211-8351",
    "government": "9211-9405",
    "shopping": "5000-5999",
    "services": "0-9999",
}


def category_words(spelling: str) -> str:
    """`Eating  Out` and the code 5812 both give `eating out`."""
    words = " ".join(unicodedata.normalize("NFKC", spelling).lower().split())
    if code := re.fullmatch(r"(\d{3,4})(\.0*)?", words):
        return _merchant_group(int(code[1])) or code[1]
    return words


def category_key(words: str) -> str:
    """As in the names of its features: `eating_out`."""
    letters = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in words)
    return "_".join(letters.split())


@cache
def _merchant_group(code: int) -> str | None:
    import iso18245

    try:
        iso18245.get_mcc(f"{code:04}")
    except iso18245.MCCNotFound:
        return None
    for group, spans in MERCHANT_GROUPS.items():
        for first, _, last in (span.partition("-") for span in spans.split()):
            if int(first) <= code <= int(last or first):
                return group
    return None
