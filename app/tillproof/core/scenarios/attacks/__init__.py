"""The red team's cases: ordinary scenarios, sized from a rulebook."""

from tillproof.core.scenarios.attacks.generator import generate

__all__ = ["generate"]
