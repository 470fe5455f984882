# SPDX-License-Identifier: GPL-2.0-only
"""One number for how far a run is from its goals.  It is smooth, so that a search can follow it."""

import math

from ..spec.scenario import Measure
from .bench import Figures

# Harm to others costs more than idle capacity.
HARM_METRICS, HARM_WEIGHT = ("kept", "wait", "added"), 2
# So steep that a figure with half of its room to spare costs next to nothing.
STEEPNESS = 3


def shortfall(measure: Measure, value: float) -> float:
    """How far a figure is on the wrong side of its goal, by the room that the goal leaves."""
    if math.isnan(value):
        return 0
    if measure.at_least is not None:
        return (measure.at_least - value) / max(min(measure.at_least, 100 - measure.at_least), 4)
    goal = measure.at_most or 0
    return (value - goal) / (goal - 100 if measure.metric == "wait" else goal / 2)


def cost(figures: Figures) -> float:
    """A miss costs by itself, and by its distance.  A link that is lost already costs less more."""
    total = 0.0
    for measure, value in figures:
        gap = shortfall(measure, value)
        weight = HARM_WEIGHT if measure.metric in HARM_METRICS else 1
        total += weight * ((1 + math.tanh(STEEPNESS * gap)) / 2 + math.log1p(max(gap, 0)))
    return math.log1p(total)


def is_met(figures: Figures) -> bool:
    return all(measure.is_met_by(value) for measure, value in figures)
