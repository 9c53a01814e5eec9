"""What each tag measures: the only code that infers it from names, units and readings.

Saved results are keyed by what is inferred here, so a change of rule increments the version of the
cleaning step.
"""

from workbench.data.quantities.resolution import (
    guess_unit,
    is_goal_assumed,
    resolve_tag,
    resolve_tags,
)

__all__ = ["guess_unit", "is_goal_assumed", "resolve_tag", "resolve_tags"]
