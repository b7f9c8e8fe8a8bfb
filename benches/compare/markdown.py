"""Tables, and the numbers in them."""

import textwrap
from collections.abc import Iterable, Sequence


def table(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints each row as soon as it has been measured."""
    print(f"\n## {title}\n\n{textwrap.fill(method, 120, break_on_hyphens=False)}\n")
    print("|", " | ".join(header), "|")
    print("|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)


def figure(value: float) -> str:
    """Three significant digits."""
    return f"{float(f'{value:.3g}'):,g}"


def duration(seconds: float) -> str:
    return f"{figure(seconds)} s" if seconds >= 1 else f"{figure(1000 * seconds)} ms"


def factor(ratio: float) -> str:
    return f"{ratio:.2f}×" if ratio < 10 else f"{ratio:,.0f}×"
