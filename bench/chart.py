"""A bar chart of speed-ups, on a logarithmic axis, as SVG."""

import math
from collections.abc import Sequence
from html import escape

LEFT, DECADE, ROW = 270, 130, 20


def text(x: float, y: float, content: str, anchor: str = "start", extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" {extra}>{escape(content)}</text>'


def bars(rows: Sequence[tuple[str, str, float]]) -> str:
    """Each row is a file of cases, a peer, and how many times as fast the product is."""
    decades = max(1, math.ceil(max(math.log10(gain) for *_, gain in rows)))
    parts, y, group = [], 40, ""
    for suite, peer, gain in rows:
        if suite != group:
            y, group = y + ROW // 2, suite
            parts.append(text(10, y + 13, suite, extra='font-weight="bold"'))
        length = max(DECADE * math.log10(gain), 1)
        parts.append(text(LEFT - 8, y + 13, peer, "end"))
        parts.append(f'<rect x="{LEFT}" y="{y + 2}" width="{length:.0f}" height="{ROW - 5}" fill="#3b7dbf"/>')
        parts.append(text(LEFT + length + 6, y + 13, f"{gain:.0f}×"))
        y += ROW
    grid = []
    for decade in range(decades + 1):
        x = LEFT + DECADE * decade
        grid += [f'<path d="M{x},44 V{y + 4}" stroke="#d5dbe1"/>', text(x, y + 20, f"{10**decade}×", "middle")]
    width, height = LEFT + DECADE * decades + 60, y + 32
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="12">'
    title = text(
        10, 24, "How many times as fast Omega is, in geometric mean", extra='font-size="15" font-weight="bold"'
    )
    return "\n".join([head, '<rect width="100%" height="100%" fill="white"/>', title, *grid, *parts, "</svg>\n"])
