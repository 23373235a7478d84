"""What can be amiss in a script or a zoo file, beyond the rules that all formats share."""

from schedlab.core.diagnostics import Rule

RESTART = Rule("sb3-restart", "warning", "`learn()` is called again, and a schedule leaps back")
NEGATIVE = Rule("value-negative", "warning", "The last rollout overshoots the total, and its update has a rate below 0")
NO_VALUE = Rule("sb3-overshoot", "warning", "The last rollout overshoots the total, and a schedule has no value there")
NEVER_UPDATES = Rule("never-updates", "warning", "The run is over before `learning_starts`")
IGNORED = Rule("sb3-ignored", "warning", "A value is written where Stable-Baselines3 or its zoo does not look")
RULES = (RESTART, NEGATIVE, NO_VALUE, NEVER_UPDATES, IGNORED)
