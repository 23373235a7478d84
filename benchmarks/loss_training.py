"""Train a small transformer under many schedules, for `benchmarks.loss_ranking` to judge the forecast on.

    python -m benchmarks.loss_training                     # every run that benchmarks/loss_runs lacks
    python -m benchmarks.loss_training DESIGN.yaml NAME    # a design, under three seeds

The model reads bytes, and the text is the source of Python's standard library, so nothing is downloaded. No run but
the one that is meant to overfit sees as many bytes as there are.
"""

import sys
import sysconfig
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

import schedlab
from harness.loss_ranking import RUNS
from schedlab.core.files import write_atomic

LENGTH, WARMUP, PEAK = 3000, 150, 3e-3
WIDTH, LAYERS, HEADS, CONTEXT, BATCH = 64, 2, 4, 64, 16
VALIDATE_EVERY, VALIDATION_WINDOWS = 50, 256
OVERFIT_BYTES = 30_000
SEEDS = (0, 1, 2)


def schedules() -> dict[str, np.ndarray]:
    """The rate of each update, as a share of the peak. Each has the same warm-up."""
    done = np.clip((np.arange(LENGTH) - WARMUP) / (LENGTH - WARMUP), 0, 1)

    def last(share: float) -> np.ndarray:
        return np.clip((done - 1 + share) / share, 0, 1)

    after_warmup = {
        "cosine": 0.1 + 0.45 * (1 + np.cos(np.pi * done)),
        "constant": np.ones(LENGTH),
        "cosine_to_zero": 0.5 * (1 + np.cos(np.pi * done)),
        "linear_to_zero": 1 - done,
        "linear_to_half": 1 - done / 2,
        "wsd_linear_20": 1 - last(0.2),
        "wsd_linear_5": 1 - last(0.05),
        "wsd_sqrt_40": 1 - np.sqrt(last(0.4)),
        "step_50_75": np.select([done < 0.5, done < 0.75], [1, 0.1], 0.01),
        "early_drop": np.where(done < 0.2, 1, 0.1),
        "exponential": 0.01**done,
        "inverse_sqrt": np.sqrt(WARMUP / np.maximum(np.arange(LENGTH), WARMUP)),
        "restarts": 0.5 * (1 + np.cos(np.pi * (3 * done % 1))),
        "constant_third": np.where(done > 0, 1 / 3, 1),
    }
    warmup = np.minimum((np.arange(LENGTH) + 1) / WARMUP, 1)
    return {name: warmup * shape for name, shape in after_warmup.items()}


def text() -> tuple[torch.Tensor, torch.Tensor]:
    """Bytes to train on, and those of every twentieth file to validate on."""
    library = Path(sysconfig.get_path("stdlib"))
    skipped = {"site-packages", "test", "tests", "encodings"}
    files = sorted(path for path in library.rglob("*.py") if not skipped & set(path.relative_to(library).parts))
    training = b"".join(path.read_bytes() for index, path in enumerate(files) if index % 20)
    validation = b"".join(path.read_bytes() for path in files[::20])
    return torch.tensor(list(training), dtype=torch.uint8), torch.tensor(list(validation), dtype=torch.uint8)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm, self.qkv, self.out = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(
            nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        q, k, v = self.qkv(self.norm(x)).view(len(x), CONTEXT, 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + self.out(attended.transpose(1, 2).reshape(x.shape))
        return x + self.mlp(x)


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens, self.places = nn.Embedding(256, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        for embedding in (self.tokens, self.places):
            nn.init.normal_(embedding.weight, std=0.02)
        self.body = nn.Sequential(*(Block() for _ in range(LAYERS)), nn.LayerNorm(WIDTH), nn.Linear(WIDTH, 256))

    def forward(self, data: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
        """The loss on the windows of `data` that begin at `starts`."""
        windows = data[starts[:, None] + torch.arange(CONTEXT + 1)].long()
        logits = self.body(self.tokens(windows[:, :-1]) + self.places.weight)
        return functional.cross_entropy(logits.flatten(0, 1), windows[:, 1:].flatten())


def train(name: str, rates: np.ndarray, seed: int, training: torch.Tensor, validation: torch.Tensor) -> None:
    """Write the run as a table, unless it is there. The training loss is that of one batch, as noisy as it comes."""
    path = RUNS / (f"{name}.csv" if seed == 0 else f"{name}.seed{seed}.csv")
    if path.exists():
        return
    began = time.process_time()
    torch.manual_seed(seed)
    model = Transformer()
    optimizer = torch.optim.AdamW(model.parameters(), betas=(0.9, 0.95), weight_decay=0.1, fused=True)
    held_out = torch.linspace(0, len(validation) - CONTEXT - 2, VALIDATION_WINDOWS).long()
    rows = ["step,lr,train_loss,val_loss"]
    for step, rate in enumerate(rates):
        optimizer.param_groups[0]["lr"] = float(rate)
        loss = model(training, torch.randint(len(training) - CONTEXT - 1, (BATCH,)))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        validated = ""
        if (step + 1) % VALIDATE_EVERY == 0:
            with torch.no_grad():
                validated = f"{np.mean([model(validation, part).item() for part in held_out.split(32)]):.4f}"
        if (step + 1) % 10 == 0:
            rows.append(f"{step},{rate:.5g},{loss.item():.3f},{validated}")
    write_atomic(path, "\n".join(rows) + "\n")
    print(f"{path.name}: {validated} in {time.process_time() - began:.0f} s", flush=True)


def main() -> None:
    torch.set_num_threads(1)
    RUNS.mkdir(exist_ok=True)
    training, validation = text()
    print(f"{len(training):,} bytes to train on", flush=True)
    if len(sys.argv) == 3:
        schedule = schedlab.load(sys.argv[1]).schedules["learning_rate"]
        for seed in SEEDS:
            train(sys.argv[2], schedule.values(np.arange(LENGTH)), seed, training, validation)
        return
    shapes = schedules()
    for name, shape in shapes.items():
        train(name, PEAK * shape, 0, training, validation)
    train("overfit", PEAK * shapes["cosine"], 0, training[:OVERFIT_BYTES], validation)
    for seed in SEEDS:
        train("cosine", PEAK * shapes["cosine"], seed, training, validation)


if __name__ == "__main__":
    main()
