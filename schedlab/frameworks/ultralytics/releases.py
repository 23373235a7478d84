"""The releases of Ultralytics at which its schedule changed, and which one a run's args.yaml comes from."""

from collections.abc import Collection

NEWEST = "8.4.190"
"""The release that is drawn, unless another is given, pinned or told by the keys."""
AUTO = (8, 0, 114)
"""`optimizer=auto` is the default from here on."""
NO_WARMUP = (8, 0, 119)
"""Before it, `warmup_epochs=0` still warms up for 100 batches."""
ON_TIME = (8, 1, 42)
"""Before it, each epoch after the warm-up gets the rate that is meant for the one before."""
MUSGD = (8, 4, 0)
SHORT_WARMUP = (8, 4, 103)
"""From it on, the warm-up may be under 100 batches, and leaves out the last epoch."""
WHOLE_WARMUP = (8, 4, 183)
"""From `SHORT_WARMUP` up to here, the warm-up stops one batch short, and stays there until its epoch ends."""
_NEW_KEYS = (
    ("cls_remap", NEWEST),
    ("rle", "8.4.0"),
    ("copy_paste_mode", "8.3"),
    ("bgr", "8.2"),
    ("time", "8.1.30"),
    ("v5loader", "8.0.113"),
    ("overlap_mask", "8.0"),
)
_FEWEST_KEYS = 80


def told_by(keys: Collection[str]) -> str:
    """A run saves every setting that its release has. Any other file tells nothing."""
    return next((release for key, release in _NEW_KEYS if key in keys), NEWEST) if len(keys) >= _FEWEST_KEYS else NEWEST
