"""A trace as CSV, which reads back as the same series: its rewards, or else what it has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, TextIO

import numpy as np

from schedlab.core.arrays import Floats, Series
from schedlab.core.spreadsheet import header_line
from schedlab.logs.trace import ANNEALED, SERIES, VALIDATION_LOSS, Trace

Block = tuple[Mapping[str, str], Mapping[str, Floats]]
"""One run of one behavior: its labels and its columns."""
_ROWS_AT_ONCE = 50_000


def _reward_blocks(trace: Trace) -> Iterator[Block]:
    for track in trace.tracks:
        known = {"count": track.counts, "deviation": track.deviations, "length": track.lengths}
        columns = {"step": track.steps, "reward": track.rewards}
        columns |= {name: values for name, values in known.items() if values is not None}
        columns |= {f"lesson/{name}".rstrip("/"): numbers for name, numbers in track.lessons.items()}
        yield {"behavior": track.behavior or "", "run": track.run}, columns


def _series_blocks(trace: Trace) -> Iterator[Block]:
    runs: dict[tuple[str, str], dict[str, Series]] = defaultdict(dict)
    for series in trace.logged:
        if not series.name.startswith((ANNEALED, VALIDATION_LOSS)):
            runs[series.behavior or "", series.run][series.name] = series.points
    for (behavior, run), named in runs.items():
        columns = {"step": np.unique(np.concatenate([points.steps for points in named.values()]))}
        for name, points in named.items():
            columns[name] = np.full(len(columns["step"]), np.nan)
            columns[name][np.searchsorted(columns["step"], points.steps)] = points.values
        yield {"behavior": behavior, "run": run}, columns


def _cells(values: Floats, counted: bool) -> Any:
    """Numbers as Python prints them. Arrow is several times faster, and spells ordinary fractions the same."""
    import pyarrow as pa
    import pyarrow.compute as pc

    whole = values == np.floor(values)
    if counted and np.all(whole & (np.abs(values) < 1e18)):
        return pc.cast(values.astype(np.int64), pa.string())
    unusual = whole | ~((np.abs(values) >= 1e-3) & (np.abs(values) < 1e9))
    spelled = ["" if n != n else str(int(n) if counted and n.is_integer() else n) for n in values[unusual].tolist()]
    return pc.replace_with_mask(pc.cast(values, pa.string()), unusual, pa.array(spelled, pa.string()))


def write_csv(trace: Trace, out: TextIO) -> None:
    import pyarrow.compute as pc

    blocks = list(_reward_blocks(trace) if trace.tracks else _series_blocks(trace))
    found = dict.fromkeys(name for _, columns in blocks for name in columns)
    names = [name for name in ("step", *SERIES) if name in found]
    if trace.behaviors:
        names.append("behavior")
    if len(trace.runs) > 1:
        names.append("run")
    names += [name for name in found if name not in names]
    out.write(header_line(names))
    for labels, columns in blocks:
        texts = {name: header_line([label]).removesuffix("\n") for name, label in labels.items()}
        for first in range(0, len(columns["step"]), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            cells = (
                _cells(columns[name][rows], name not in SERIES) if name in columns else texts.get(name, "")
                for name in names
            )
            lines = pc.binary_join_element_wise(*cells, ",").to_numpy(zero_copy_only=False)
            out.write("\n".join(lines) + "\n")
