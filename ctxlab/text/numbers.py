"""How numbers are written, so that every view and command writes them alike."""


def counted(number: int, noun: str, plural: str = "") -> str:
    """A number with its noun: "1 call", "2 calls"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def dollars(amount: float | None) -> str:
    """Cents are enough, except for an amount that would round to nothing. None is "unknown"."""
    if amount is None:
        return "unknown"
    if amount < 0:
        return f"-{dollars(-amount)}"
    if 0 < amount < 0.0001:
        return "<$0.0001"
    return f"${amount:.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def short(tokens: int) -> str:
    """200,000 as "200K"."""
    rounded = float(f"{tokens:.3g}")
    for size, unit in ((1e6, "M"), (1e3, "K")):
        if abs(rounded) >= size:
            return f"{rounded / size:g}{unit}"
    return f"{rounded:g}"
