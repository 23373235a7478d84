"""The environments that a new script trains on until the user names one."""

from schedlab.core.errors import quoted
from schedlab.core.hints import Hint, Option
from schedlab.frameworks.gymnasium.delivery import DELIVERY, with_delivery
from schedlab.frameworks.report import Report

ATTRIBUTES = {
    "CartPole-v1": "gravity masscart masspole length force_mag tau theta_threshold_radians x_threshold",
    "Pendulum-v1": "max_speed max_torque dt g m l",
}
OPTIONS = {"CartPole-v1": "low high", "Pendulum-v1": "x_init y_init"}
"""The keys that each one's reset reads."""


def tell_if_unfit(report: Report, env: object) -> None:
    """Warn if the script's environment is one of these, and lacks what the lessons need."""
    if report.design.curriculum is None or not isinstance(env, str) or env not in ATTRIBUTES:
        return
    curriculum = with_delivery(report.design.curriculum, report.options.text(DELIVERY.name))
    known = {"attribute": ATTRIBUTES[env].split(), "option": OPTIONS[env].split(), "method": []}
    deliveries = map(curriculum.delivery_of, curriculum.parameters)
    lacking = [f"{each.by} {quoted(each.name)}" for each in deliveries if each.name not in known[each.by]]
    if "success" in curriculum.measures:
        lacking.append("is_success")
    if lacking:
        message = f"The script trains on {env}, which has no {lacking[0]} for the lessons to use."
        report.warn("env-unfit", message, Hint("Name your environment with ", Option("env"), "."))
