"""The grid of settings, in slices through the chosen point.

No step is known by name. A step with one numeric setting to try gets a curve, one with two gets a
map, and the choices that remain are ranked in a table.
"""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import PowerNorm

from nird_models.html_report.blocks import Block, Key, Paragraph, Picture, Table
from nird_models.html_report.chart import BLUE, ORANGE, PALE, Chart, thinned
from nird_models.html_report.wording import (
    OPTIMISTIC,
    chain_text,
    number,
    setting,
    titled,
)
from nird_models.training.run import GridPoint, Run, TargetRun

# A setting's step, counted back from the model so that chains of any length agree, and its name.
Knob: TypeAlias = tuple[int, str]
Slices: TypeAlias = dict[str, list[GridPoint]]

MIN_DRAWN_VALUES = 3
MAX_RANKED = 6
MAX_RIVAL_CURVES = 15
MAX_TICKS = 7
# Beyond this multiple of the best, a score would only flatten what matters.
SCORE_REACH = 3
ON_EDGE = "The choice lies on the edge, so a wider grid may do better."


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    chosen = next((point for point in target.grid if point.chosen), None)
    if chosen is None or chosen.score is None or len(target.grid) < 2:
        return
    yield Paragraph(
        f"{len(target.grid):,} combinations were scored by {target.score_name}. These scores made "
        "the choice, so they are optimistic: use them to compare settings, and the stated error "
        "for what to expect."
    )
    score_title = titled(target.score_name, OPTIMISTIC)
    drawn: list[Knob] = []
    for place in range(-len(chosen.steps), 0):
        knobs = _varied(target.grid, chosen, place)
        drawn += knobs
        if len(knobs) >= 2:
            yield _map(target.grid, chosen, knobs[:2], score_title)
            knobs = knobs[2:]
        yield from (_curve(target.grid, chosen, knob, score_title) for knob in knobs)
    if len(rivals := _slices(target.grid, chosen, drawn)) > 1:
        yield _ranking(rivals, drawn, target.score_name)


def _value(point: GridPoint, knob: Knob) -> Any:
    return point.steps[knob[0]][knob[1]]


def _score(point: GridPoint) -> float:
    return np.nan if point.score is None else point.score


def _rest(point: GridPoint, chosen: GridPoint, knobs: Sequence[Knob]) -> str:
    """What tells a point from others, apart from these settings."""
    steps = list(point.steps)
    for place, name in knobs:
        if -place <= len(steps) and steps[place]["step"] == chosen.steps[place]["step"]:
            steps[place] = {key: value for key, value in steps[place].items() if key != name}
    return repr(steps)


def _slices(grid: Sequence[GridPoint], chosen: GridPoint, knobs: Sequence[Knob]) -> Slices:
    """The points that differ only in these settings, with the chosen point's slice first."""
    slices: Slices = {_rest(chosen, chosen, knobs): []}
    for point in grid:
        slices.setdefault(_rest(point, chosen, knobs), []).append(point)
    return slices


def _varied(grid: Sequence[GridPoint], chosen: GridPoint, place: int) -> list[Knob]:
    """The step's numeric settings that take enough values, the one with most first."""
    step = chosen.steps[place]
    peers = [
        point.steps[place]
        for point in grid
        if len(point.steps) == len(chosen.steps)
        and point.steps[:place] == chosen.steps[:place]
        and point.steps[place]["step"] == step["step"]
        and point.steps[place:][1:] == chosen.steps[place:][1:]
    ]
    counts = {
        name: len({peer[name] for peer in peers if peer | {name: step[name]} == step})
        for name in step
        if all(isinstance(peer.get(name), int | float) for peer in peers)
    }
    names = sorted(counts, key=lambda name: -counts[name])
    return [(place, name) for name in names if counts[name] >= MIN_DRAWN_VALUES]


def _chosen_text(chosen: GridPoint, knobs: Sequence[Knob]) -> str:
    return "Chosen: " + ", ".join(f"{knob[1]} {setting(_value(chosen, knob))}" for knob in knobs)


def _curve(grid: Sequence[GridPoint], chosen: GridPoint, knob: Knob, score_title: str) -> Picture:
    place, name = knob
    kind = chosen.steps[place]["step"]
    chart = Chart(f"Error against {name}: {kind}", name.capitalize(), score_title)

    def line(points: list[GridPoint]) -> Any:
        return np.array(sorted((_value(each, knob), _score(each)) for each in points)).T

    own, *others = _slices(grid, chosen, [knob]).values()
    x, scores = line(own)
    chart.draw(x, scores, BLUE, "line", marker=".", zorder=3)
    label = _chosen_text(chosen, [knob])
    chart.draw([_value(chosen, knob)], [_score(chosen)], ORANGE, "ring", label, zorder=4)
    others = [points for points in others if len(points) > 1]
    if 0 < len(others) <= MAX_RIVAL_CURVES:
        top = chart.axes.get_ylim()[1]
        for points in others:
            chart.axes.plot(*line(points), color=PALE, linewidth=0.8)
        chart.axes.set_ylim(top=top)
        chart.keys.append(Key("Other candidates", PALE, "line"))
    if x[0] > 0 and x[-1] / x[0] >= 50 and np.median(x) < x[-1] / 4:
        chart.axes.set_xscale("log")
        ticks = x[thinned(len(x), MAX_TICKS)]
        chart.axes.set_xticks(ticks, [setting(tick) for tick in ticks])
        chart.axes.minorticks_off()
    elif isinstance(_value(chosen, knob), int):
        chart.axes.locator_params(axis="x", integer=True)
    if _score(chosen) > np.nanmin(scores, initial=np.inf):
        return chart.picture("A simpler setting is preferred where it does about as well.")
    return chart.picture(ON_EDGE if _value(chosen, knob) == x[-1] else "")


def _map(
    grid: Sequence[GridPoint], chosen: GridPoint, knobs: list[Knob], score_title: str
) -> Picture:
    points = next(iter(_slices(grid, chosen, knobs).values()))
    across, up = (sorted({_value(point, knob) for point in points}) for knob in knobs)

    def cell(point: GridPoint) -> tuple[int, int]:
        return up.index(_value(point, knobs[1])), across.index(_value(point, knobs[0]))

    scores = np.full((len(up), len(across)), np.nan)
    for point in points:
        scores[cell(point)] = _score(point)
    best, worst = np.nanmin(scores), np.nanmax(scores)
    top = min(worst, SCORE_REACH * best) or worst or 1

    title = f"Error over the grid: {chosen.steps[knobs[0][0]]['step']}"
    chart = Chart(title, knobs[0][1].capitalize(), knobs[1][1].capitalize())
    shades = colormaps["YlGnBu"].with_extremes(bad=PALE)
    # The square root spends more of the colours on the good end.
    norm = PowerNorm(0.5, best, top)
    image = chart.axes.imshow(
        scores, shades, norm, origin="lower", aspect="auto", interpolation="none"
    )
    extend = "max" if top < worst else "neither"
    bar = chart.figure.colorbar(image, fraction=0.16, pad=0.03, extend=extend)
    bar.ax.set_frame_on(False)
    levels = best + (top - best) * np.linspace(0, 1, 4) ** 2
    bar.set_ticks(levels.tolist(), labels=[number(level, like=top) for level in levels])
    for axis, values in ((chart.axes.xaxis, across), (chart.axes.yaxis, up)):
        ticks = range(0, len(values), -(-len(values) // MAX_TICKS))
        axis.set_ticks(ticks, [setting(values[tick]) for tick in ticks])
    chart.axes.grid(False)
    row, column = cell(chosen)
    chart.draw([column], [row], ORANGE, "ring", _chosen_text(chosen, knobs), clip_on=False)
    if np.isnan(scores).any():
        chart.keys.append(Key("Not scored", PALE, "bar"))
    caption = f"Colour is {score_title}; pale is best."
    if row in (0, len(up) - 1) or column in (0, len(across) - 1):
        caption += f" {ON_EDGE}"
    return chart.picture(caption)


def _ranking(rivals: Slices, drawn: list[Knob], score_name: str) -> Table:
    scored = ([point for point in points if point.score is not None] for points in rivals.values())
    best = sorted(
        (
            min(points, key=lambda each: (not each.chosen, _score(each)))
            for points in scored
            if points
        ),
        key=lambda point: (not point.chosen, _score(point)),
    )
    caption = "The marked row was chosen. Each other row is shown at its best settings."
    if len(best) > MAX_RANKED:
        caption += f" {len(best) - MAX_RANKED:,} more are left out."
    shared = 0
    while all(
        each.steps[shared + 1 :] and each.steps[shared] == best[0].steps[shared] for each in best
    ):
        shared += 1
    rows = [
        ["… → " * bool(shared) + chain_text(each.steps[shared:]), number(each.score)]
        for each in best[:MAX_RANKED]
    ]
    return Table(
        titled("Best candidates", OPTIMISTIC),
        ["Steps", score_name],
        rows,
        caption,
        marked_row=0,
        wide=len(drawn) not in (1, 2),
    )
