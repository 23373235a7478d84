"""What the pages show of the loss, for the report."""

from dataclasses import replace

from schedlab.api.drawing import reported_losses
from schedlab.core.errors import InputError
from schedlab.learn import real_runs
from schedlab.render.report import Losses
from schedlab.schedules import Schedule
from schedlab.ui.loss import fitted, opening, suggest
from schedlab.ui.workspace import Workspace


def losses(space: Workspace, swept: dict[str, Schedule]) -> Losses:
    try:
        model = fitted.model(space)
    except InputError as error:
        return Losses({}, [f"There is no forecast. {error.diagnostic.statement}"])
    found = reported_losses(space.design, model, swept, from_now=fitted.runs_of(space).from_now)
    of_the_log = [each.statement for each in fitted.trace(space).diagnostics]
    credit = real_runs.CREDIT if opening.is_example(space) else ""
    remarks = [suggest.answer(space, model), *found.remarks, *of_the_log, credit]
    return replace(found, remarks=[remark for remark in remarks if remark])
