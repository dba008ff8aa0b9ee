"""A run's checks, in plain sentences. The command and the report say the same."""

from typing import Any

from .methods import BY_LABEL

MOSTLY, PARTLY = 0.5, 0.15  # AMI with the walls
HOLDS = 0.8  # the mean share of its members that a group keeps


def plural(label: str) -> str:
    return BY_LABEL[label].plural


def noun(label: str) -> str:
    return BY_LABEL[label].noun


def listed(items: list[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def variant(row: dict[str, Any]) -> str:
    value = row["value"]
    if row["setting"] == "text weight":
        return f"text weight {value:g}" if value else "text weight 0"
    return f"k = {value}" if row["setting"] == "k" else f"seed {value}"


def checks(label: str, diagnostics: dict[str, Any]) -> list[str]:
    groups = plural(label)
    said = [
        (walls := diagnostics.get("repeatsWalls")) and _walls(groups, noun(label), walls),
        (variants := diagnostics.get("variants")) and _variants(groups, variants),
        (scores := diagnostics.get("polarisation")) and _polarisation(scores, diagnostics),
    ]
    return [sentence for sentence in said if sentence]


def _walls(groups: str, label: str, walls: dict[str, float]) -> str:
    ami = walls["ami"]
    how = "mostly repeat" if ami >= MOSTLY else "partly follow" if ami >= PARTLY else "do not merely repeat"
    return (
        f"The {groups} {how} the walls (AMI {max(ami, 0):.2f}): a citizen's favourite wall gives away their {label} "
        f"{walls['guessed']:.0%} of the time, where a blind guess is right {walls['blind']:.0%} of the time."
    )


def _variants(groups: str, variants: list[dict[str, Any]]) -> str:
    weak = [row for row in variants if row["kept"] < HOLDS]
    if not weak:
        least = min(row["kept"] for row in variants)
        kept = f"they keep {_down(least)} or more of their members"
        return f"The {groups} hold up: under {len(variants)} other settings, {kept}."
    first, *more = weak
    stay = f"they keep only {_down(first['kept'])} of their members under {variant(first)}"
    which = listed([stay, *(f"{_down(row['kept'])} under {variant(row)}" for row in more)])
    rest = len(variants) - len(weak)
    others = f" Under {rest} other setting{'s' * (rest > 1)} they hold." if rest else ""
    return f"The {groups} depend on the settings: {which}.{others}"


def _down(share: float) -> str:
    return f"{int(100 * share + 1e-6)}%"


def _polarisation(found: dict[str, Any], diagnostics: dict[str, Any]) -> str | None:
    """Hostile replies are judged against who was in the thread. Factions that rest on threads need no such line."""
    if diagnostics["grounds"]["basis"] == "hostile" and (crossing := diagnostics["crossing"].get("replies")):
        return f"Replies between factions are {crossing[0] / crossing[1]:.2f} times as many as chance would give."
    if diagnostics["grounds"]["basis"] == "attendance" or not (ei := found["scores"].get("ei")):
        return None
    beyond = ei["corrected"] * (1 if found["hostile"] else -1) > max(3 * ei["spread"], 0.1)
    chance = f"{ei['null']:.2f} ± {max(ei['spread'], 0.01):.2f}"
    return (
        f"Taken alone, the ties are {'more' if beyond else 'no more'} polarised than chance: the E-I index of "
        f"{'the factions' if diagnostics.get('ids') else 'their best split'} is {ei['observed']:.2f}, against {chance} "
        "when they are rewired and split afresh."
    )
