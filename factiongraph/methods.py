"""The methods, and what their groups are called. Each has a module of its name in `jobs.methods`."""

from typing import NamedTuple


class Method(NamedTuple):
    name: str
    label: str  # the property that holds the group
    noun: str
    question: str
    default: bool = False
    companions: tuple[str, ...] = ()  # the labels of any nodes that it writes beside those of its groups

    @property
    def summary(self) -> str:
        """The label of its groups' nodes."""
        return self.label[0].upper() + self.label[1:]

    @property
    def plural(self) -> str:
        return self.noun[:-1] + "ies" if self.noun.endswith("y") else self.noun + "s"

    @property
    def heading(self) -> str:
        return f"{self.plural.capitalize()}: {self.question}"


# They are shown in this order. The first builds on others, and so is fitted last.
METHODS = {
    method.name: method
    for method in (
        Method("factions", "faction", "faction", "who is on which side", default=True),
        Method("pairgraphtext", "cluster", "cluster", "who gathers around which issue (pairGraphText)", default=True),
        Method("similarity", "community", "community", "who is alike (similarity graph)", default=True),
        Method("stbm", "stbmGroup", "block-model group", "who says what to whom", companions=("StbmTopic",)),
        Method("fiedler", "fiedlerSide", "Fiedler side", "where the network is thinnest", companions=("FiedlerCut",)),
        Method("text", "textCluster", "text cluster", "what is written in the same words"),
    )
}
DEFAULTS = tuple(name for name, method in METHODS.items() if method.default)
BY_LABEL = {method.label: method for method in METHODS.values()}
SUMMARIES = tuple(label for method in METHODS.values() for label in (method.summary, *method.companions))
