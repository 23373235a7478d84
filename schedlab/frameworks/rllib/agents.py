"""What the steps of a multi-agent run are. A config does not say how many agents act in each environment step."""

from schedlab.core.diagnostics import Diagnostic, info
from schedlab.frameworks.rllib import stops
from schedlab.frameworks.rllib.settings import ON_POLICY, Settings
from schedlab.sources.yaml.data import mapping

_UNKNOWN = "The config does not say how many agents act in a step, so the figures here are those of one."


def clock_notes(settings: Settings) -> list[Diagnostic]:
    """For an import and an export alike."""
    return [info("agent-steps", sentence) for sentence in _on_the_clock(settings)]


def _on_the_clock(settings: Settings) -> list[str]:
    by_agent = "agent_steps" in (settings.get("count_steps_by"), settings.get("multiagent", "count_steps_by"))
    if not (by_agent or _has_policies(settings)):
        return []
    if not settings.old_stack:
        if by_agent and settings.algorithm == "PPO":
            return [
                "The train batch counts agent steps, and the knots count environment steps. "
                f"{_UNKNOWN} With N agents, an update or an iteration takes N times fewer environment steps."
            ]
        return []
    if settings.algorithm not in ON_POLICY:
        if by_agent:
            return [
                "The schedules count environment steps, and timesteps_total counts agent steps. "
                f"{_UNKNOWN} With N agents, a run that stops on it is N times shorter."
            ]
        return []
    if by_agent:
        return ["The knots, the train batch and timesteps_total all count agent steps, so that is what a step is here."]
    both = "each update" if stops.first_to_fire(settings) in stops.AGENT_STEPS else "each update and the run"
    return [
        "On the old API stack the knots of a multi-agent run count agent steps, and its train batch and "
        f"timesteps_total count environment steps. {_UNKNOWN} With N agents, {both} will cover N times as much of the "
        "schedule. Multiply the knots' timesteps by N, or set count_steps_by to agent_steps, and all count alike."
    ]


def _has_policies(settings: Settings) -> bool:
    """A params.json lists the default policy of a single agent too."""
    policies = settings.get("policies") or settings.get("multiagent", "policies")
    names = policies if isinstance(policies, list) else list(mapping(policies))
    is_printed = isinstance(policies, str) and "default_policy" not in policies
    return is_printed or any(name != "default_policy" for name in names) or settings.is_stated_unread("policies")
