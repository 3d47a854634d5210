import string

import numpy as np

from banksom.ledger.plain_bytes import are_plain_bytes


def test_each_byte_is_judged_wherever_it_stands_in_a_long_text():
    plain = (string.ascii_letters + string.digits + "-_/:").encode()
    for byte in range(256):
        for place in (0, 77, 199):
            text = np.full(200, ord("a"), np.uint8)
            text[place] = byte
            assert are_plain_bytes(text) == (byte in plain)
