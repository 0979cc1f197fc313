"""The stress test's cases: ordinary scenarios, generated from a rulebook and a shop's figures."""

from tillproof.core.scenarios.cases.generator import Size, generate
from tillproof.core.scenarios.cases.shop import Shop

__all__ = ["Shop", "Size", "generate"]
