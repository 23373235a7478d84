"""What can be amiss in how a script uses timm's schedulers."""

from schedlab.core.diagnostics import Rule

WRONG_METHOD = Rule("clock-mismatch", "warning", "`t_in_epochs` makes a timm scheduler ignore the calls that it gets")
VERSION = Rule("timm-version", "info", "A scheduler is given `t_mul` or `decay_rate`, which timm has renamed")
