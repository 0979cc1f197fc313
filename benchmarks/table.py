"""How the figures are printed."""

from collections.abc import Mapping


def heading(text: str) -> None:
    print(f"\n{text}", flush=True)


def row(name: str, figure: str, remark: str = "") -> None:
    print(f"  {name:<40}{figure:>18}   {remark}".rstrip(), flush=True)


def target(wanted: str, *, met: bool) -> str:
    return f"target {wanted}: {'met' if met else 'MISSED'}"


def times(ratio: float, *, at_most: float) -> str:
    return f"{ratio:.2f} times; {target(f'at most {at_most:g}', met=ratio <= at_most)}"


def processor_row(seconds: Mapping[str, float], conversations: int) -> None:
    each = {name: spent * 1000 / conversations for name, spent in seconds.items()}
    shares = ", ".join(f"{name} {spent:.1f}" for name, spent in each.items())
    row("processor time a conversation", f"{sum(each.values()):.1f} ms", shares)
