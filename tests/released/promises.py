"""Reads interface.txt. A line may be added to that, but never changed or removed."""

from pathlib import Path

HERE = Path(__file__).parent


def promised(*kinds):
    """The lines that begin with the words of one of these."""
    lines = (HERE / "interface.txt").read_text().splitlines()
    return {line for line in lines if line.startswith(tuple(f"{kind} " for kind in kinds))}
