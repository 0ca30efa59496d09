"""Vega turns a chart into SVG. It is slow to start and holds the GIL, so a report gives it a process."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import vl_convert

# From Vega-Lite charts in JSON to their SVG.
Drawer: TypeAlias = Callable[[Sequence[str]], Iterable[str]]

_NUMBERED_ID = re.compile(r'(?:(?<= id=")|(?<=="url\(#))(gradient_|clip)\d+')
_ANY_CHART = {
    "data": {"values": [{"x": 1}]},
    "mark": "point",
    "encoding": {"x": {"field": "x", "type": "quantitative"}, "color": {"field": "x"}},
}


def to_svg(source: str, prefix: str = "") -> str:
    """`prefix` starts the ids of its gradients and clips, so that several drawings can share a file."""
    drawing = vl_convert.vegalite_to_svg(source, allowed_base_urls=[])
    # Vega counts them from the start of the process; count from that of the drawing.
    numbers: dict[str, int] = {}
    return _NUMBERED_ID.sub(lambda id: f"{prefix}{id[1]}{numbers.setdefault(id[0], len(numbers))}", drawing)


@contextmanager
def started() -> Iterator[Drawer]:
    """A drawer for one use. It starts while the caller makes the charts, and keeps one drawing ahead."""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True) as process:

        def draw(sources: Sequence[str]) -> Iterator[str]:
            assert process.stdin and process.stdout
            print(json.dumps(sources), file=process.stdin, flush=True)
            for source in sources:
                # If it has failed, so will this, with the reason.
                yield json.loads(line) if (line := process.stdout.readline()) else to_svg(source)

        try:
            yield draw
        finally:
            process.kill()


if __name__ == "__main__":
    to_svg(json.dumps(_ANY_CHART))
    for each in json.loads(sys.stdin.readline()):
        print(json.dumps(to_svg(each)), flush=True)
