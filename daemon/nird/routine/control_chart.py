"""The alarms of a control chart."""

from collections.abc import Sequence

WARNING_SD, ACTION_SD, RUN_POINTS = 2.0, 3.0, 9


def alarms(scores: Sequence[float]) -> list[list[str]]:
    """The rules that each point breaks. A score is its distance from the centre line, in SDs."""
    found = []
    for index, score in enumerate(scores):
        side = 1 if score > 0 else -1
        recent = [side * each for each in scores[max(index + 1 - RUN_POINTS, 0) : index + 1]]
        rules = {
            "beyond_action": recent[-1] > ACTION_SD,
            "two_of_three_beyond_warning": recent[-1] > WARNING_SD
            and sum(each > WARNING_SD for each in recent[-3:]) >= 2,
            "nine_on_one_side": len(recent) == RUN_POINTS and min(recent) > 0,
        }
        found.append([rule for rule, broken in rules.items() if broken])
    return found
