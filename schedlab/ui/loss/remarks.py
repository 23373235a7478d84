"""What is said with a forecast: its warnings, what it rests on, and why there is none."""

from collections.abc import Iterable, Mapping

from schedlab.core.diagnostics import Diagnostic
from schedlab.core.errors import InputError
from schedlab.forecast.loss import LossForecast, LossModel, next_run, rank_losses
from schedlab.forecast.loss import sentences as words
from schedlab.forecast.loss.prediction import rate_name
from schedlab.learn import real_runs
from schedlab.ui import controls, page
from schedlab.ui.controls import Node
from schedlab.ui.loss import fitted, opening
from schedlab.ui.spelling import spelled
from schedlab.ui.workspace import Workspace


def refusal(error: InputError) -> Node:
    return controls.text(error.diagnostic, "warning", "No forecast of the loss.")


def warnings(model: LossModel, forecasts: Mapping[str, LossForecast]) -> list[Node]:
    own = _by_sentence({label: [spelled(one) for one in each.cautions] for label, each in forecasts.items()})
    return [controls.text(sentence, "warning") for sentence in (*model.cautions, *own)]


def _by_sentence(said: Mapping[str, list[str]]) -> list[str]:
    """Each sentence once, after the names of the variants that it is about, unless it is about all."""
    found = []
    for sentence in dict.fromkeys(sentence for own in said.values() for sentence in own):
        labels = [label for label, own in said.items() if sentence in own]
        found.append(sentence if len(labels) == len(said) else f"{', '.join(labels)}: {sentence}")
    return found


def _assumed(diagnostics: Iterable[Diagnostic]) -> list[str]:
    return [spelled(each) for each in diagnostics if each.severity == "info"]


def basis(space: Workspace, model: LossModel, forecasts: Mapping[str, LossForecast]) -> list[Node]:
    """The run that would narrow the band most, the test of the fit, and all that was assumed."""
    listed = list(forecasts.values())
    advice = page.session().remembered("loss.next", listed, lambda: words.next_run_sentence(next_run(listed)))
    own = _by_sentence({label: _assumed(each.diagnostics) for label, each in forecasts.items()})
    of_the_log = map(spelled, fitted.trace(space).diagnostics)
    assumed = " ".join([*words.model_lines(model), *of_the_log, *_assumed(model.diagnostics), *own])
    return controls.notes([advice, assumed, *([real_runs.CREDIT] if opening.is_example(space) else [])])


def for_the_editor(space: Workspace, name: str) -> tuple[list[Node], list[Node]]:
    """The answer in a sentence with every reason to doubt it, and what it rests on."""
    if space.work.runs is None:
        return [], []
    if not fitted.applies(space, name):
        rate = rate_name(space.design)
        where = f"The loss is forecast under {rate}." if rate else "For the loss, name a schedule learning_rate."
        return controls.notes([where]), []
    try:
        forecast = fitted.forecast(space, name)
    except InputError as error:
        return [refusal(error)], []
    ranking = rank_losses({name: forecast})
    chance = words.logged_sentence(ranking) if forecast.from_now else words.chance_sentence(ranking)
    answer = controls.text(chance, "info", words.forecast_sentence(forecast))
    return [answer, *warnings(forecast.model, {name: forecast})], basis(space, forecast.model, {name: forecast})
