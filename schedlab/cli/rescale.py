"""`rescale`: a design for another batch, another number of devices or another budget."""

from typing import Annotated, Literal

import typer

from schedlab.cli.messages import tell
from schedlab.cli.options import Arguments, Assume, File, Out, RunLength, Values, Variant, count, load, reading
from schedlab.cli.output import deliver
from schedlab.core.errors import InputError
from schedlab.overwriting import protect, protect_project


def _number(help: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="N", help=help)


def rescale(
    file: File,
    batch_size: Annotated[str | None, _number("The new batch size on one device.")] = None,
    accumulation: Annotated[str | None, _number("The new number of batches in an update.")] = None,
    devices: Annotated[str | None, _number("The new number of devices.")] = None,
    epochs: Annotated[str | None, _number("The run's new length in epochs.")] = None,
    tokens: Annotated[str | None, _number("The run's new length in tokens, such as 2B.")] = None,
    peak: Annotated[Literal["keep", "linear", "sqrt"], typer.Option(help="How the rate follows the batch.")] = "keep",
    old_batch_size: Annotated[str | None, _number("The batch size so far, if FILE does not tell.")] = None,
    dataset_size: Annotated[str | None, _number("The samples in an epoch, if FILE does not tell.")] = None,
    sequence_length: Annotated[str | None, _number("The tokens in a sample, if FILE does not tell.")] = None,
    out: Out = None,
    values: Values = None,
    length: RunLength = None,
    variant: Variant = None,
    assume: Assume = True,
    arguments: Arguments = None,
) -> None:
    """Write the design for another batch size, accumulation, number of devices or budget."""
    from schedlab.core.frozen import to_amount
    from schedlab.design.file import dumps
    from schedlab.design.rescaling import Rescale, rescaled

    def counted(text: str | None, flag: str) -> int | None:
        return None if text is None else count(text, flag, 1)

    def amount(text: str | None, flag: str) -> float | None:
        try:
            return None if text is None else to_amount(text)
        except ValueError as error:
            raise InputError(flag, str(error)) from None

    protect(out, [file])
    wanted = Rescale(
        counted(batch_size, "--batch-size"),
        counted(accumulation, "--accumulation"),
        counted(devices, "--devices"),
        amount(epochs, "--epochs"),
        amount(tokens, "--tokens"),
        peak,
    )
    facts = {
        "batch_size": counted(old_batch_size, "--old-batch-size"),
        "dataset_size": counted(dataset_size, "--dataset-size"),
        "sequence_length": counted(sequence_length, "--sequence-length"),
    }
    design = load(file, reading(values, length, variant, arguments, assume))
    protect_project(out, design)
    for name, figure in facts.items():
        if (
            figure is not None
            and (own := getattr(design.run, name)) not in (None, figure)
            and name != "sequence_length"
        ):
            raise InputError(
                str(file), f"It is read with a {name} of {own:,}.", "Change that in the file, or with --set."
            )
        design = design if figure is None else design.replace(run=design.run.replace(**{name: figure}))
    try:
        design, notes = rescaled(design, wanted)
    except InputError as error:
        name = error.where.removeprefix("run.")
        flag = "--old-batch-size" if name == "batch_size" else f"--{name.replace('_', '-')}"
        raise InputError(error.where, error.what, f"Add {flag} N.") if name in facts else error from None
    deliver(dumps(design, out and out.parent).encode(), out)
    tell(notes)
