"""A share of a known number of clients is a count. These bounds keep a small one unknown."""

STEPS = (0.1, 0.2, 0.5, 1, 2, 3, 5, 10, 20, 25, 50)


def share_step(clients: float, min_clients: int, decimals: int = 0) -> float | None:
    """The least round percentage that stands for `min_clients` of these clients, if any does."""
    steps = (step for step in STEPS if step >= 10.0**-decimals)
    return next((step for step in steps if step * clients >= 100 * min_clients), None)


def small_share(marked: int, clients: int, min_clients: int) -> str | None:
    """Words for a share that sets only a few clients apart, be they the marked or the others."""
    if not 0 < min(marked, clients - marked) < min_clients:
        return None
    step = share_step(clients, min_clients)
    if step is None:
        return "some"
    return f"under {step:g}%" if marked < min_clients else f"over {100 - step:g}%"
