"""The training script of a scenario. The plan is the script of the same scenario without its fault."""

from textwrap import indent

from harness.planted_runs import shapes
from harness.planted_runs.scenarios import BATCH_SIZE, ROLLOUT, Scenario

ARGUMENTS = """
parser = argparse.ArgumentParser()
parser.add_argument("--resume", default=None)
args = parser.parse_args()
"""
LOOP = """
start_epoch = 0
step = 0
if args.resume:
    checkpoint = torch.load(args.resume)
    model.load_state_dict(checkpoint["model"])
{restore}    start_epoch = checkpoint["epoch"] + 1
    step = checkpoint["step"]

for epoch in range(start_epoch, epochs):
    for index, (inputs,) in enumerate(loader):
{batch}{after_epoch}"""
BATCH = """\
loss = model(inputs).tanh().pow(2).mean()
{}
if (index + 1) % accumulation == 0:
    optimizer.step()
    optimizer.zero_grad()
    step += 1
"""
SAVE = """\
state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "scheduler": scheduler.state_dict()}
torch.save({**state, "epoch": epoch, "step": step}, CHECKPOINT)
"""
LIGHTNING = """
class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.head = torch.nn.Linear(2, 1)

    def training_step(self, batch, index):
        loss = self.head(batch[0]).tanh().pow(2).mean()
        self.log("train_loss", loss)
        return loss

    def configure_optimizers(self):
{optimizers}
{hook}
trainer = lightning.Trainer(
    max_epochs=epochs,
    accumulate_grad_batches=accumulation,
    accelerator="cpu",
    devices=1,
    logger=lightning.pytorch.loggers.{logger}("log", name="", version=""),
    callbacks=[lightning.pytorch.callbacks.LearningRateMonitor("{interval}"){saver}],
    log_every_n_steps={every},
    enable_checkpointing={saves},
    enable_progress_bar=False,
    enable_model_summary=False,
)
trainer.fit(Model(), loader, ckpt_path=args.resume)
"""
FORGET_SCHEDULER = """\
    def on_load_checkpoint(self, checkpoint):
        checkpoint["lr_schedulers"] = []
"""
TRAINER = """
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.head = torch.nn.Linear(2, 1)

    def forward(self, inputs):
        return {{"loss": self.head(inputs).tanh().pow(2).mean()}}

def collate(rows):
    return {{"inputs": torch.stack([row[0] for row in rows])}}

training_args = TrainingArguments(
{arguments})
trainer = Trainer(model=Model(), args=training_args, train_dataset=dataset, data_collator=collate)
{callback}trainer.train(resume_from_checkpoint=bool(args.resume))
"""
STEPPING_CALLBACK = """\
class Stepper(TrainerCallback):
    def {}(self, args, state, control, lr_scheduler, **kwargs):
        lr_scheduler.step()
trainer.add_callback(Stepper())
"""
SB3 = """\
import math

from stable_baselines3 import PPO
from stable_baselines3.common.logger import configure

lr = {lr}

def schedule(remaining):
    return {shape}

model = PPO(
    "MlpPolicy", "CartPole-v1", learning_rate={rate}, n_steps={rollout}, batch_size={rollout}, n_epochs=1,
    policy_kwargs=dict(net_arch=[]), seed=0,
)
model.set_logger(configure("log", ["{logger}"]))
model.learn(total_timesteps={timesteps}, log_interval={every})
"""


def script_of(scenario: Scenario) -> str:
    writers = {"lightning": _lightning, "trainer": _trainer, "sb3": _sb3}
    return writers.get(scenario.framework, _own_loop)(scenario)


def trainer_arguments(scenario: Scenario) -> dict[str, object]:
    """The `TrainingArguments` of a scenario, which serve as a config file too."""
    logging = {"logging_steps": scenario.log_every} if scenario.log_every else {"logging_strategy": "epoch"}
    return {
        "output_dir": "out",
        "learning_rate": _peak(scenario),
        "lr_scheduler_type": scenario.shape,
        "lr_scheduler_kwargs": shapes.trainer_keywords(scenario.shape, scenario.updates),
        "warmup_steps": scenario.warmup if scenario.is_warmup_fixed else scenario.warmup_share,
        "num_train_epochs": round(scenario.epochs * _stretch(scenario)),
        "per_device_train_batch_size": BATCH_SIZE,
        "gradient_accumulation_steps": scenario.accumulation,
        **logging,
        "save_strategy": "epoch",
        "save_total_limit": 1,
        "save_only_model": scenario.fault == "weights-resumed",
        "report_to": "none",
        "use_cpu": True,
        "disable_tqdm": True,
    }


def _peak(scenario: Scenario) -> float:
    return float(f"{scenario.peak * scenario.factor:.6g}") if scenario.fault == "peak" else scenario.peak


def _stretch(scenario: Scenario) -> float:
    return scenario.factor if scenario.fault == "length" else 1


def _dataset(scenario: Scenario) -> str:
    data = 'torch.load("data.pt")' if scenario.has_placeholder else f"torch.randn({scenario.samples}, 2)"
    return f"dataset = TensorDataset({data})\n"


def _settings(scenario: Scenario) -> str:
    scale = " * accelerator.num_processes" if scenario.fault == "scaled-peak" else ""
    return (
        f"lr = {_peak(scenario)}{scale}\nepochs = {scenario.epochs}\naccumulation = {scenario.accumulation}\n"
        f"{_dataset(scenario)}loader = DataLoader(dataset, batch_size={BATCH_SIZE})\n"
    )


def _optimizer(scenario: Scenario, model: str, updates: str) -> str:
    """The lines that build the optimizer and its scheduler. `updates` is the code for the run's length."""
    groups = f'[{{"params": [{model}.weight]}}, {{"params": [{model}.bias], "lr": lr / 10}}]'
    parameters = groups if scenario.has_groups else f"{model}.parameters()"
    total = "epochs" if scenario.by_epoch else updates
    if scenario.fault == "length":
        total = str(round(scenario.length * scenario.factor))
    warmup = scenario.warmup if scenario.is_warmup_fixed else f"int(total_steps * {scenario.warmup_share})"
    lengths = f"total_steps = {total}\nwarmup_steps = {warmup}\n"
    if scenario.processes > 1 and scenario.fault != "each-process":
        lengths += "total_steps *= accelerator.num_processes\nwarmup_steps *= accelerator.num_processes\n"
    return f"optimizer = torch.optim.SGD({parameters}, lr=lr, momentum=0.9)\n{lengths}{shapes.TORCH[scenario.shape]}"


def _own_logger(scenario: Scenario) -> tuple[str, str]:
    """The lines that open the log, and those that write a row."""
    rate = 'optimizer.param_groups[{}]["lr"]'
    if scenario.is_rounded:
        rate = f'float(format({rate}, ".2e"))'
    fields = {"epoch": "epoch + 1" if scenario.first_epoch else "epoch"}
    fields |= {"step": "step"} if scenario.log_every else {}
    fields |= {"loss": "loss.item()", "lr": rate.format(0)}
    fields |= {"lr_bias": rate.format(1)} if scenario.has_groups else {}
    row = "row = {" + ", ".join(f'"{name}": {code}' for name, code in fields.items()) + "}\n"
    counter = 'row.pop("step")' if scenario.log_every else "step"
    if scenario.framework == "accelerate":
        return 'accelerator.init_trackers("log")\n', f"{row}at = {counter}\naccelerator.log(row, step=at)\n"
    if scenario.logger == "tensorboard":
        opening = 'from torch.utils.tensorboard import SummaryWriter\nlog = SummaryWriter("log")\n'
        return opening, f'{row}at = {counter}\nfor name in row:\n    log.add_scalar("train/" + name, row[name], at)\n'
    suffix = "txt" if scenario.logger == "console" else scenario.logger
    opening = f'log = open("log/train.{suffix}", "a")\n'
    if scenario.logger == "csv":
        opening += f'if not args.resume:\n    print("{",".join(fields)}", file=log)\n'
    lines = {
        "csv": '",".join(str(value) for value in row.values())',
        "jsonl": "json.dumps(row)",
        "console": '" | ".join(f"{name} {value}" for name, value in row.items())',
    }
    return opening, f"{row}print({lines[scenario.logger]}, file=log)\n"


def _where_stepped(scenario: Scenario) -> str:
    places = {"each-micro-batch": "batch", "each-batch": "update", "each-epoch": "epoch", "never": "nowhere"}
    return places.get(scenario.fault or "", "epoch" if scenario.by_epoch else "update")


def _loop(scenario: Scenario, write_row: str) -> str:
    stepping = "scheduler.step()\n"
    if scenario.fault == "every-few":
        stepping = f"if step % {scenario.factor} == 0:\n    scheduler.step()\n"
    code = {"batch": "", "update": "", "epoch": "", "nowhere": "", _where_stepped(scenario): stepping}
    if scenario.log_every:
        place = "update"
        condition = f"step % {scenario.log_every} == 0"
    else:
        place = "epoch" if scenario.logs_after_step else "update"
        condition = "index + 1 == len(loader)"
    logging = write_row if place == "epoch" else f"if {condition}:\n{indent(write_row, '    ')}"
    code[place] = code[place] + logging if scenario.logs_after_step else logging + code[place]

    is_shared = scenario.framework == "accelerate"
    backward = "accelerator.backward(loss)" if is_shared else "loss.backward()"
    batch = BATCH.format(backward) + indent(code["update"], "    ") + code["batch"]
    name = 'f"last{accelerator.process_index}.pt"' if is_shared else '"last0.pt"'
    saving = SAVE.replace("CHECKPOINT", name) if scenario.resumed_at else ""
    kept = {"weights-resumed": (), "optimizer-resumed": ("optimizer",)}.get(scenario.fault, ("optimizer", "scheduler"))
    return LOOP.format(
        restore="".join(f'    {each}.load_state_dict(checkpoint["{each}"])\n' for each in kept),
        batch=indent(batch, " " * 8),
        after_epoch=indent(code["epoch"] + saving, "    "),
    )


def _own_loop(scenario: Scenario) -> str:
    opening, write_row = _own_logger(scenario)
    start = shapes.IMPORTS + ARGUMENTS
    building = _optimizer(scenario, "model", "epochs * (len(loader) // accumulation)")
    if scenario.framework == "accelerate":
        start += "from accelerate import Accelerator\n"
        start += 'accelerator = Accelerator(cpu=True, log_with="tensorboard", project_dir=".")\n'
        building = f"loader = accelerator.prepare(loader)\n{building}"
        building += "model, optimizer, scheduler = accelerator.prepare(model, optimizer, scheduler)\n"
    return f"{start}{_settings(scenario)}model = torch.nn.Linear(2, 1)\n{building}{opening}{_loop(scenario, write_row)}"


def _lightning(scenario: Scenario) -> str:
    interval = "epoch" if _where_stepped(scenario) == "epoch" else "step"
    frequency = f', "frequency": {scenario.factor}' if scenario.fault == "every-few" else ""
    result = f'[optimizer], [{{"scheduler": scheduler, "interval": "{interval}"{frequency}}}]'
    optimizers = _optimizer(scenario, "self.head", "self.trainer.estimated_stepping_batches")
    optimizers += f"return {'optimizer' if scenario.fault == 'never' else result}\n"
    saver = ', lightning.pytorch.callbacks.ModelCheckpoint("out", filename="last")'
    body = LIGHTNING.format(
        optimizers=indent(optimizers, " " * 8),
        hook=FORGET_SCHEDULER if scenario.fault == "optimizer-resumed" else "",
        logger="CSVLogger" if scenario.logger == "csv" else "TensorBoardLogger",
        interval="step" if scenario.log_every else "epoch",
        every=scenario.log_every or 5,
        saver=saver if scenario.resumed_at else "",
        saves=bool(scenario.resumed_at),
    )
    return f"{shapes.IMPORTS}import lightning\n{ARGUMENTS}{_settings(scenario)}{body}"


def _trainer(scenario: Scenario) -> str:
    hook = {"each-micro-batch": "on_substep_end", "stepped-twice": "on_step_end"}.get(scenario.fault)
    body = TRAINER.format(
        arguments="".join(f"    {name}={value!r},\n" for name, value in trainer_arguments(scenario).items()),
        callback=STEPPING_CALLBACK.format(hook) if hook else "",
    )
    imports = "from transformers import Trainer, TrainerCallback, TrainingArguments\n"
    return f"{shapes.IMPORTS}{imports}{ARGUMENTS}{_dataset(scenario)}{body}"


def _sb3(scenario: Scenario) -> str:
    return SB3.format(
        lr=_peak(scenario),
        shape=shapes.SB3[scenario.shape],
        rate="lr" if scenario.fault == "never" else "schedule",
        rollout=ROLLOUT,
        logger=scenario.logger,
        timesteps=round(scenario.updates * _stretch(scenario)) * ROLLOUT,
        every=scenario.log_every,
    )
