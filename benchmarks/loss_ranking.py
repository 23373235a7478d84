"""The forecast of the loss on a small real transformer, whose runs `benchmarks.loss_training` made.

python -m benchmarks.loss_ranking
"""

import numpy as np

from harness.loss_ranking import final_losses, fitted, schedule_names, score, separated_pairs
from schedlab import InputError


def main() -> None:
    print(
        "| Fitted on | Spearman | Final error | Mean error | In the 90% band | Its mean width |\n" + "| --- " * 6 + "|"
    )
    for names in [*((name,) for name in schedule_names()), ("cosine", "constant", "step_50_75")]:
        found = score(*names)
        print(
            f"| {', '.join(names)} | {found.spearman:.2f} | {found.final_error:.3f} | {found.error:.3f} | "
            f"{found.covered:.0%} | {found.width:.3f} |"
        )
    print(f"\nFrom cosine's training loss alone, Spearman is {score('cosine', loss='train_loss').spearman:.2f}.")
    right = separated_pairs()
    print(f"Of {len(right)} pairs that are told apart, {np.mean(right):.1%} are in the right order.")
    for name in ("cosine", "suggested"):
        print(f"Final losses of {name}: {final_losses(name)}")
    try:
        print("The run that overfits:", *fitted("overfit").cautions)
    except InputError as refusal:
        print("The run that overfits is refused:", refusal)


if __name__ == "__main__":
    main()
