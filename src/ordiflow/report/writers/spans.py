"""The stretches of a sentence that are set differently: settings of the config, and statistics."""

import re
from collections.abc import Iterator
from typing import Literal

from ordiflow.catalogue.transforms import TRANSFORMS
from ordiflow.resources import ROOT

Style = Literal["plain", "code", "unbroken"]

# Backticks mean code only around a word of the config, so that those in a user's ids are shown as typed.
_CONFIG_WORDS = {*re.findall(r'"([a-z]\w*)"', (ROOT / "config.schema.json").read_text("utf-8")), *TRANSFORMS}
_SPECIAL = re.compile(
    rf"`(?P<code>(?:{'|'.join(sorted(_CONFIG_WORDS))})(?::(?: [^`]+)?)?)`"
    r"|(?P<unbroken>(?:\b[pqkrRFηωρ][²₂]?|\bF\(\d+, \d+\)) [=<≤≥] [−-]?\d[\d.]*(?<!\.))"
)


def spans(text: str) -> Iterator[tuple[Style, str]]:
    end = 0
    for found in _SPECIAL.finditer(text):
        yield "plain", text[end : found.start()]
        yield ("code", found["code"]) if found["code"] else ("unbroken", found["unbroken"])
        end = found.end()
    yield "plain", text[end:]
