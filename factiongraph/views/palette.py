"""Each group's colour and shape. The colours are Okabe and Ito's, which colour-blind readers can tell apart."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..sentences import noun

COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288")
_SHAPES = "os^Dvph"
GREY, INK, NEUTRAL = "#a9afb6", "#1d232a", "#4a6785"


class Look(NamedTuple):
    name: str
    colour: str
    shape: str


class Palette:
    """The largest groups have a look of their own, and the rest share one."""

    def __init__(self, label: str, groups: Sequence[dict[str, Any]]) -> None:
        self.label, self.noun, self.other = label, noun(label), Look("Others", GREY, "o")
        self.own = {
            group["id"]: Look(group["name"] if group.get("named") else self._numbered(group["id"]), colour, shape)
            for group, colour, shape in zip(groups, COLOURS, _SHAPES, strict=False)
        }

    def __getitem__(self, id: int | None) -> Look:
        return self.own.get(id, self.other)

    def name(self, id: int | None) -> str:
        return f"No {self.noun}" if id is None else self.own[id].name if id in self.own else self._numbered(id)

    def _numbered(self, id: int) -> str:
        return f"{self.noun.capitalize()} {id}"
