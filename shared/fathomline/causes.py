"""The outcome of the causal analysis, which the embedder and the inverter's training share."""

from collections.abc import Container

from pydantic import BaseModel

from fathomline.messages.chain import Target
from fathomline.messages.raw import Quantity


class Effect(BaseModel):
    size: float
    """Standard deviations of the target for each standard deviation of the reading."""
    refuted_size: float
    """The same with a random common cause added. A sound estimate barely moves."""


class CausalChoice(BaseModel):
    top_k: int
    effects: dict[Target, dict[Quantity, Effect]]
    left_out: dict[Quantity, str]
    """Readings with no effect estimated, and why."""

    def choose(self, target: Target, available: Container[Quantity]) -> list[Quantity]:
        """The available readings with the largest effects on `target`, largest first."""
        effects = self.effects[target]
        usable = [quantity for quantity in effects if quantity in available]
        return sorted(usable, key=lambda quantity: -abs(effects[quantity].size))[: self.top_k]
