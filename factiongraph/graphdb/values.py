"""Neo4j's values as plain Python: for people, and for a backup that must give them back exactly."""

from typing import Any

import pytz
from neo4j import graph, spatial, time

from ..errors import DatabaseError

_PLAIN = (str, int, float, bool, bytes)
_MOMENTS: dict[str, Any] = {kind.__name__: kind for kind in (time.DateTime, time.Date, time.Time)}
_POINTS: dict[str, Any] = {kind.__name__: kind for kind in (spatial.CartesianPoint, spatial.WGS84Point)}


def plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, graph.Entity | dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, graph.Path):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return [plain(value.start_node), *(part for step, node in steps for part in (step.type, plain(node)))]
    if isinstance(value, time.Duration):
        return value.iso_format()
    if isinstance(value, list | spatial.Point):
        return [plain(item) for item in value]
    return value.to_native() if hasattr(value, "to_native") else value


def flatten(value: Any) -> Any:
    """No property can be a map, so a map stands for a time or a point."""
    kind = type(value).__name__
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list):
        return value if not value or isinstance(value[0], _PLAIN) else [flatten(item) for item in value]
    if kind in _MOMENTS:
        return {kind: [value.iso_format(), getattr(getattr(value, "tzinfo", None), "zone", None)]}
    if kind in _POINTS or kind == "Duration":
        return {kind: list(value)}
    raise DatabaseError(f"A property holds a {kind}, which a backup cannot keep.")


def revive(value: Any) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [revive(item) for item in value]
    if not isinstance(value, dict):
        return value
    ((kind, parts),) = value.items()
    if kind in _POINTS:
        return _POINTS[kind](parts)
    if kind == "Duration":
        return time.Duration(**dict(zip(("months", "days", "seconds", "nanoseconds"), parts, strict=True)))
    moment = _MOMENTS[kind].from_iso_format(parts[0])
    return moment.astimezone(pytz.timezone(parts[1])) if kind == "DateTime" and parts[1] else moment
