"""A falling curve as SVG, which needs no plotting library and takes the colours of the page around it."""

import math
from collections.abc import Sequence
from html import escape
from typing import Literal, NamedTuple

import numpy as np

from textsim.runtime.compiler import Array

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560, 280, 48, 544, 28, 240
_COLOURS = {"elbow": "#b45309", "eps": "#15803d"}
_INDENTS = {"elbow": 60, "eps": 220}  # so that the labels of two close lines stay apart


class Mark(NamedTuple):
    """A level line: the distance that the graph suggests ("elbow"), or the one that is chosen ("eps")."""

    kind: Literal["elbow", "eps"]
    value: float
    label: str


def curve_svg(values: Array, marks: Sequence[Mark], title: str, axis: str) -> str:
    highest = max([float(values.max(initial=0)), *(mark.value for mark in marks)]) or 1.0
    unit = 10.0 ** math.floor(math.log10(highest / 4))
    step = next(unit * times for times in (1, 2, 2.5, 5, 10) if highest / (unit * times) <= 5.001)
    top = math.ceil(highest / step - 1e-9) * step

    def height(value: float) -> str:
        return f"{_BOTTOM - (_BOTTOM - _TOP) * value / top:.1f}"

    def line(value: float, style: str) -> str:
        return f'<path d="M{_LEFT} {height(value)}H{_RIGHT}" {style}/>'

    def text(x: float, y: object, words: str, style: str) -> str:
        return f'<text x="{x:g}" y="{y}" {style}>{escape(words)}</text>'

    parts = [text(_LEFT, 16, title, 'class="title" font-weight="600"')]
    for tick in np.arange(round(top / step) + 1) * step:
        parts += [line(tick, 'stroke="currentColor" opacity=".15"')]
        parts += [text(_LEFT - 6, height(tick), f"{tick:.4g}", 'dy="4" text-anchor="end"')]
    for share in (0, 25, 50, 75, 100):
        parts += [text(_LEFT + (_RIGHT - _LEFT) * share / 100, _BOTTOM + 16, f"{share}%", 'text-anchor="middle"')]
    parts += [text((_LEFT + _RIGHT) / 2, _HEIGHT - 6, axis, 'class="axis" text-anchor="middle"')]
    shown = values[np.linspace(0, len(values) - 1, min(len(values), 1000)).round().astype(int)]
    points = " ".join(
        f"{x:.1f},{height(y)}" for x, y in zip(np.linspace(_LEFT, _RIGHT, len(shown)), shown, strict=True)
    )
    parts += [f'<polyline points="{points}" fill="none" stroke="#3b82f6" stroke-width="2"/>']
    for kind, value, label in marks:
        parts += [line(value, f'stroke="{_COLOURS[kind]}" stroke-dasharray="5 4"')]
        parts += [text(_LEFT + _INDENTS[kind], height(value), label, f'class="{kind}" dy="-5" fill="{_COLOURS[kind]}"')]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" role="img" '
        f'aria-label="{escape(title)}" font-family="sans-serif" font-size="12" fill="currentColor">'
        f"{''.join(parts)}</svg>"
    )
