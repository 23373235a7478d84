"""The forecast of the loss on the published curves of Luo et al. (2025), beside the paper's own errors.

python -m benchmarks.loss_published FOLDER    # with a folder of curves for each size of model
"""

import sys
from pathlib import Path

from harness.loss_published import PAPER, PAPERS_RUNS, score


def main() -> None:
    root = Path(sys.argv[1])
    print("| Fitted on | Size | Mean error | The paper's | In the 90% band | Its mean width |\n" + "| --- " * 6 + "|")
    for fitted in (PAPERS_RUNS, ("cosine_24000",), ("constant_24000",)):
        for size, papers in PAPER.items():
            error, covered, width = score(root / size, fitted)
            beside = papers if fitted == PAPERS_RUNS else ""
            print(f"| {', '.join(fitted)} | {size} | {error:.4f} | {beside} | {covered:.0%} | {width:.3f} |")


if __name__ == "__main__":
    main()
