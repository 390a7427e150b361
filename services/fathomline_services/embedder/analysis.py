"""The paper's Algorithm 1: each reading's causal effect on each target, by DoWhy."""

import warnings
from collections.abc import Sequence

import networkx
import pandas
from dowhy import CausalModel

from fathomline.causes import CausalChoice, Effect
from fathomline.errors import InputError
from fathomline.messages.chain import TARGETS, Target
from fathomline.messages.raw import Quantity
from fathomline.readers.vtuad import CTD_COLUMNS, Row

_TOP_K = 2
_FEWEST_ROWS = 10
_REFUTATIONS = 20


def analyse(rows: Sequence[Row], seed: int) -> CausalChoice:
    # Every second of an encounter repeats its CTD means, and counts once.
    table = pandas.DataFrame([(row.label, *row.readings) for row in rows]).drop_duplicates()
    table.columns = ["vessel", *CTD_COLUMNS]
    left_out: dict[Quantity, str] = {}
    for quantity in CTD_COLUMNS:
        if table[quantity].count() < _FEWEST_ROWS:
            left_out[quantity] = f"in fewer than {_FEWEST_ROWS} encounters"
        elif table[quantity].nunique() == 1:
            left_out[quantity] = "constant"
    for target in TARGETS:
        if target in left_out:
            column = CTD_COLUMNS[target]
            raise InputError(f"Cannot learn {target}: column {column} is {left_out[target]}.")

    usable = [quantity for quantity in CTD_COLUMNS if quantity not in left_out]
    # Effects are ranked, so they must not depend on units.
    table[usable] = (table[usable] - table[usable].mean()) / table[usable].std()
    effects = {
        target: {
            reading: _effect(table, _papers_graph(target, usable), reading, target, seed)
            for reading in usable
            if reading != target
        }
        for target in TARGETS
    }
    return CausalChoice(top_k=_TOP_K, effects=effects, left_out=left_out)


def _papers_graph(target: Target, readings: list[Quantity]) -> networkx.DiGraph:
    """The vessel's type acts on every reading, and every other reading on the target.

    The paper's duration and sample rate are the same for every clip, so they confound nothing.
    """
    edges = [("vessel", reading) for reading in readings]
    return networkx.DiGraph(edges + [(other, target) for other in readings if other != target])


def _effect(
    table: pandas.DataFrame, graph: networkx.DiGraph, reading: Quantity, target: Target, seed: int
) -> Effect:
    complete = table.dropna(subset=[reading, target])[list(graph)]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # DoWhy trips deprecations in pandas
        model = CausalModel(complete, reading, target, graph=graph, effect_modifiers=[])
        estimand = model.identify_effect(method_name="minimal-adjustment")
        estimate = model.estimate_effect(
            estimand, method_name="backdoor.linear_regression", effect_modifiers=[]
        )
        refutation = model.refute_estimate(
            estimand,
            estimate,
            method_name="random_common_cause",
            num_simulations=_REFUTATIONS,
            random_state=seed,
        )
    return Effect(size=estimate.value, refuted_size=refutation.new_effect)
