"""PyTorch: read a script, and write a module or a patch."""

from functools import partial

from schedlab.frameworks.adapter import Format, Framework, Target
from schedlab.frameworks.scripts.write import FLAGS
from schedlab.frameworks.torch import read, read_module, stubs, write
from schedlab.frameworks.torch.extension import Extension


def framework(*extensions: Extension) -> Framework:
    """One script may use several of the libraries around torch, so they share its format and its target."""
    torch = stubs.Torch(extensions)
    script = Format(
        "torch",
        "a PyTorch script",
        "python",
        partial(read.detect, torch),
        partial(read_module.read, torch),
        lambda _: "torch",
        is_handed_over=lambda source: any(each.hands_over.search(source.text) for each in extensions),
        library=torch,
        reads_functions=True,
    )
    target = Target(
        "torch",
        "PyTorch",
        partial(write.export, torch, partial(read_module.design_and_reading, torch)),
        formats=("torch",),
        heeds=("schedule",),
        options=(FLAGS,),
        suits=("updates", "epochs"),
        excerpt=write.excerpt,
    )
    return Framework("PyTorch", (script,), (target,), read.RULES)
