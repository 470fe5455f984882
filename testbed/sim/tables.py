# SPDX-License-Identifier: GPL-2.0-only
"""flower's rule tables: what each one means, and where the training starts."""

import functools
from dataclasses import dataclass

Cells = list[list[float]]
Place = tuple[int, int]
RISES, FALLS, FREE = 1, -1, 0
SETS = range(4)
PLACES = [(row, column) for row in SETS for column in SETS]


@dataclass(frozen=True)
class Input:
    title: str
    centres: tuple[int, int, int, int]  # of its fuzzy sets
    unit: str


@dataclass(frozen=True)
class Table:
    """`slopes` say how the cells must run down a column, and along a row."""

    name: str
    meaning: str
    rows: Input
    columns: Input
    slopes: tuple[int, int]
    bounds: tuple[int, int]
    step: float  # the least change of a cell that is worth a try
    start: Cells
    fixed: tuple[Place, ...] = ()  # cells that stay as they start
    origin: int = 0  # the further from it a cell starts, the larger its steps

    def stride(self, row: int, column: int) -> float:
        return self.step + abs(self.start[row][column] - self.origin) / 8

    def is_under(self, place: Place, other: Place) -> bool:
        """Must this cell be no higher than the other?"""
        ways = zip(place, other, self.slopes, strict=True)
        return all(at == to or (to - at) * slope > 0 for at, to, slope in ways)

    @functools.cached_property
    def order(self) -> dict[Place, tuple[list[Place], list[Place]]]:
        """The cells under each one, and over it."""
        return {
            place: (
                [other for other in PLACES if self.is_under(other, place)],
                [other for other in PLACES if self.is_under(place, other)],
            )
            for place in PLACES
        }

    def tidied(self, cells: Cells) -> Cells:
        """Within the bounds, and halfway between the nearest tables that have the slopes."""

        def cell(place: Place) -> float:
            under, over = self.order[place]
            value = (max(cells[r][c] for r, c in under) + min(cells[r][c] for r, c in over)) / 2
            low = [self.start[r][c] for r, c in self.fixed if (r, c) in under]
            high = [self.start[r][c] for r, c in self.fixed if (r, c) in over]
            return min(max(value, self.bounds[0], *low), self.bounds[1], *high)

        return [[cell((row, column)) for column in SETS] for row in SETS]


NOISE = Input("noise", (30, 400, 3000, 16000), "us")
WANDER = Input("wander", (300, 1500, 5000, 20000), "us")
ROUGHNESS = Input("roughness", (0, 50, 200, 800), "%")
LENGTH = Input("length", (20000, 80000, 300000, 600000), "us")
QUEUE = Input("queue", (0, 50, 100, 200), "%")
TREND = Input("trend", (-100, -25, 0, 50), "%")
SHARE = Input("share", (2, 20, 60, 100), "%")
ROOM = Input("room", (200, 500, 1000, 3200), "%")
VALLEY = Input("valley", (100, 200, 400, 800), "%")
PEAK = Input("peak", (50, 100, 150, 400), "%")
LOW_VALLEY = Input("valley", (15, 40, 100, 200), "%")
DEPTH = Input("depth", (10, 30, 100, 300), "%")
VISIT = Input("visit", (200, 1000, 4000, 16000), "ms")
ABSENCE = Input("absence", (0, 20000, 40000, 60000), "ms")

# fmt: off
TABLES = [
    Table(
        "margin", "The queue that a rough link needs beyond the target, in % of noise plus wander",
        NOISE, WANDER, (FREE, FREE), (0, 1500), 60,
        [[ 32, 130, 170, 150],
         [ 76, 330, 390, 340],
         [ 48,  94, 210, 240],
         [ 52,  36,  76, 160]],
    ),
    Table(
        "alarm", "The queue that raises an alarm, in % of the target",
        ROUGHNESS, LENGTH, (FREE, FREE), (140, 500), 15,
        [[220, 210, 170, 160],
         [210, 210, 210, 210],
         [220, 220, 210, 230],
         [210, 210, 210, 240]],
        # On a long wire a newcomer's first flight must be an alarm.  A round later our queue has
        # often ended its slow start, which the simulator's CUBIC does not show as Linux's does.
        fixed=((0, 2), (0, 3)),
    ),
    Table(
        "steer", "The step of the window in a round, in % of the packets that make up the target",
        QUEUE, TREND, (FALLS, RISES), (-100, 100), 5,
        [[ 12,  18,  20,  22],
         [ -8,   1,  10,  12],
         [-40, -16,   0,   2],
         [-60, -52, -52, -38]],
        fixed=((1, 2), (2, 2)),  # so that the queue settles at the target, and soon
    ),
    Table(
        "room", "What a round adds to the room, in % of a round, or takes off it, in % of the room",
        QUEUE, ROUGHNESS, (FALLS, RISES), (-200, 800), 30,
        [[ 180,  220,  300,  440],
         [  68,   88,   98,  120],
         [ -90,  -76,  -72,  -58],
         [-104,  -84,  -80,  -64]],
        fixed=((0, 0),),  # the training links are too small to show how slowly a large one fills
    ),
    Table(
        "fill", "What a round with room adds to the window, in % of it",
        SHARE, ROOM, (FALLS, RISES), (0, 100), 0.7,
        [[ 0,  2, 48, 92],
         [ 0,  1, 42, 82],
         [ 0,  1, 20, 42],
         [ 0,  1, 14, 24]],
        fixed=((3, 3),),  # likewise
    ),
    Table(
        "cut", "What an alarm leaves of the window, in %",
        ROUGHNESS, LENGTH, (RISES, RISES), (10, 80), 6,
        [[20, 24, 40, 48],
         [20, 24, 40, 48],
         [20, 28, 42, 50],
         [28, 36, 50, 56]],
    ),
    Table(
        "verdict", "What a round after the cut leaves of the window, in %; from 100 on it returns",
        VALLEY, PEAK, (FALLS, FALLS), (20, 200), 8,
        [[170, 120,  76,  76],
         [ 68,  60,  52,  48],
         [ 64,  56,  48,  46],
         [ 52,  44,  40,  38]],
    ),
    Table(
        "resume", "The least to go back to if nobody was there, in % of the window before the cut",
        ROUGHNESS, LENGTH, (RISES, FREE), (0, 100), 6,
        [[30, 32, 32, 28],
         [40, 42, 48, 48],
         [56, 60, 72, 82],
         [60, 60, 74, 84]],
    ),
    Table(
        "calm", "How much of a round away counts as calm, in %; below 0 the rival is still there",
        LOW_VALLEY, DEPTH, (FALLS, RISES), (-500, 300), 20,
        [[ 110,  120,  150,  150],
         [  46,   52,  108,  120],
         [ -96,  -48,    2,    2],
         [-210, -160, -102,  -88]],
    ),
    Table(
        "wait", "The calm that a return needs, in % of three round trips or of a second",
        VISIT, ROUGHNESS, (RISES, FALLS), (0, 300), 8,
        [[  5,   3,   3,   2],
         [ 24,  22,  20,  19],
         [ 80,  76,  74,  72],
         [100,  96,  90,  84]],
    ),
    Table(
        "ceiling", "The most to take while people are about, in % of the link; none from 100 on",
        ABSENCE, ROUGHNESS, (RISES, RISES), (50, 160), 4,
        [[ 82,  84,  98, 120],
         [ 92,  92, 100, 130],
         [ 92,  92, 104, 130],
         [102, 104, 110, 130]],
        origin=100,
    ),
]
# fmt: on
