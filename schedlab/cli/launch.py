"""The commands that start the app, and that write it as a site."""

import os
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from typing import Annotated

import typer

from schedlab.cli.messages import show_progress, tell, told
from schedlab.core.bundle import OPEN_VARIABLE, ROOT, SITE_VARIABLE
from schedlab.core.errors import InputError


def _local_names() -> list[str]:
    settings = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text(encoding="utf-8"))
    return settings["server"]["allowedHosts"]


def app(
    file: Annotated[
        Path | None, typer.Argument(help="A design, config or script to open, or a run's folder or log to follow.")
    ] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free one.")] = None,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar=["STREAMLIT_BROWSER_SERVER_ADDRESS", "STREAMLIT_SERVER_ADDRESS"],
            help="Another name that the app is reached by, such as a proxy's.",
        ),
    ] = None,
    site: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", envvar=SITE_VARIABLE, help="Make links for the site that is published there."),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser tab.")] = True,
) -> None:
    """Start the app on localhost."""
    environment = dict(os.environ)
    if site:
        from schedlab.ui.addresses import site_root

        environment[SITE_VARIABLE] = site_root(site)
    if file is not None:
        from schedlab.frameworks.functions.pointers import file_of

        if not os.path.exists(file_of(file)):
            raise InputError(str(file), "There is no such file, or its folder cannot be entered.", "Check the path.")
        environment[OPEN_VARIABLE] = str(file.resolve())
    # Streamlit takes its settings (localhost, no statistics) from the .streamlit folder beside the script.
    command = [sys.executable, "-m", "streamlit", "run", str(ROOT / "app.py")]
    if port:
        command.append(f"--server.port={port}")
    if host:
        command += [f"--server.allowedHosts={name}" for name in (*_local_names(), host)]
    if not browser:
        command.append("--server.headless=true")
    if os.name == "posix":
        os.execve(sys.executable, command, environment)  # So that a signal to this process stops the server.
    raise typer.Exit(subprocess.run(command, env=environment, check=False).returncode)


def site(
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="The folder to write.")],
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="Designs to list first, as recipes or exercises.")
    ] = None,
) -> None:
    """Write the app as static files, which run in the visitor's browser."""
    from schedlab.api import designs
    from schedlab.ui.hosts.site.build import build

    own = [told(designs.load(file)) for file in files or ()]
    titled = [design.replace(title=design.title or file.stem) for design, file in zip(own, files or (), strict=True)]
    with show_progress("Building the site") as progress:
        build(out, titled, progress)
    tell([f"Wrote {out}. To try it, run: python -m http.server --bind localhost --directory {shlex.quote(str(out))}"])
