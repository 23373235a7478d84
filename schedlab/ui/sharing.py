"""Save and share: the design file, the report and the link."""

from schedlab.core.diagnostics import info
from schedlab.core.errors import InputError
from schedlab.core.numerals import show
from schedlab.design import link
from schedlab.design.file import dumps
from schedlab.design.loading import Loading
from schedlab.design.model import Design
from schedlab.schedules.clocks import UNIT_NAMES
from schedlab.ui import addresses, controls, log_reading
from schedlab.ui.addresses import Address
from schedlab.ui.controls import Node
from schedlab.ui.outcomes import Download
from schedlab.ui.session import Session
from schedlab.ui.workspace import Workspace

_WITH_SOURCE, _SITE = "design.with_source", "always.site"


def title_of(design: Design) -> str:
    return design.title or (design.origin.name if design.origin else "")


def name_of(design: Design) -> str:
    """It tells a design from others of the same title."""
    title = title_of(design) or "Untitled"
    if not design.schedules:
        return title
    schedule = design.schedules[design.schedule_name()]
    return f"{title}: {show(schedule.base)}, {schedule.length:,} {UNIT_NAMES[schedule.clock]}"


def address(session: Session) -> Address:
    """Of the page as it is now. A design that is too large for a link is not in it."""
    space, design = session.workspace, session.workspace.design
    code = session.remembered("link", (design, list(design.schedules)), lambda: link.encode(design))
    query = {link.PARAMETER: code} if code else {}
    return Address(session.page, query | addresses.choices_in(space, session.page))


def _report(space: Workspace) -> Download:
    from schedlab.api.drawing import report_page
    from schedlab.forecast.loss.prediction import rate_name
    from schedlab.ui import compare
    from schedlab.ui.curriculum import forecasts
    from schedlab.ui.loss import reported

    notes = [info("reading", message) for message in space.work.reading.messages] if space.work.reading else []
    design = space.design.replace(loading=Loading(diagnostics=tuple(notes)))
    asked, rate = forecasts.question(space), rate_name(design)
    losses = reported.losses(space, compare.sweep_on_show(space, rate) if rate else {}) if space.work.runs else None
    try:
        trace = forecasts.rewards_of(space) or log_reading.trace_of(space)
        page = report_page(
            design, trace, seed=forecasts.seed(space), new_run=asked.fresh, from_now=asked.from_now, losses=losses
        )
    except InputError as error:
        notes.append(info("reading", f"The lessons and the log are left out. {error.diagnostic.statement}"))
        page = report_page(design.replace(curriculum=None, loading=Loading(diagnostics=tuple(notes))), losses=losses)
    return Download("report.html", page.value)


def _saves_source(space: Workspace) -> bool:
    was_held = space.work.reading is not None and space.work.reading.holds_source
    return space.design.origin is not None and space.choice(_WITH_SOURCE, was_held)


def _design_file(space: Workspace) -> Download:
    """The server's paths stay out of it, so it names its source by the file's name alone."""
    design = space.design.replace(loading=Loading())
    return Download("design.yaml", dumps(design, with_source=_saves_source(space)).encode())


def _with_site(space: Workspace, typed: str) -> Workspace:
    return space.choose(_SITE, addresses.site_root(typed) if typed.strip() else "")


def _link(session: Session) -> list[Node]:
    host, own = session.host, address(session)
    if link.PARAMETER not in own.query:
        return [controls.text("This design is too large for a link. Share the design file instead.", "info")]
    site = session.workspace.choice(_SITE, host.site)
    about = "The link holds the design, and no server stores it."
    if origin := session.workspace.design.origin:
        about += f" Neither the link nor the report has any text of {origin.name}."
    nodes: list[Node] = [controls.Code("Link", own.under(site or host.root), wraps=True)]
    if not host.is_published:
        hint = "Where 'schedlab site' is published. Its visitors install nothing."
        nodes.append(controls.Box(_SITE, "Make links for a published site", site, _with_site, placeholder=hint))
    return [*nodes, controls.text(about, "caption")]


def menu(session: Session) -> Node:
    with_source = None
    if origin := session.workspace.design.origin:
        label = f"Put the text of {origin.name} into the design file"
        on, caution = _saves_source(session.workspace), "With all that it loads, and any tokens or keys in those files."
        with_source = controls.Switch(_WITH_SOURCE, label, on, controls.choosing(_WITH_SOURCE), help=caution)
    files = controls.row(
        controls.Button("save.design", "Design file", _design_file, kind="primary"),
        controls.Button("save.report", "HTML report", _report),
    )
    return controls.Menu("Save and share", [files, with_source, *_link(session)], stays=True)
