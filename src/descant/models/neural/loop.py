"""The one training loop: on a CPU, a GPU, or several processes under `torchrun`."""

import copy
import hashlib
import math
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import broadcast_object_list
from numpy.typing import NDArray

from descant import progress
from descant.errors import DescantError, warn
from descant.models import model_file
from descant.models.model_file import Content
from descant.models.neural import checkpoint, is_main_process
from descant.models.neural.checkpoint import Run
from descant.models.neural.options import TrainOptions
from descant.models.neural.weights import load_weights
from descant.options import resolve_seed
from descant.ownership import OwnFiles

Batch = Sequence[NDArray[Any] | torch.Tensor]

_VALIDATIONS = 20
_CHECKPOINT_SECONDS = 300  # at most so long between two, whatever the budget
_WARM_UP = 0.03  # of the budget
_AVERAGED = 0.02  # the running mean of the weights spans this share of the steps so far
_FINE_TUNING_RATE = 0.1  # of the usual learning rate, so that the parent's knowledge survives
_FREE_TO_CHANGE = ("minutes", "steps", "patience", "checkpoints", "keep", "plot", "calibrate")


@dataclass(frozen=True)
class Task:
    """What a model kind hands to the loop."""

    build: Callable[[], Any]
    """Makes the `nn.Module`. Its `loss(*batch)` gives nats in all and their count, as tensors."""
    draw: Callable[[np.random.Generator], Batch]
    """One training batch, from that generator alone. The loop moves it to the device."""
    validation: Sequence[Batch]
    package: Callable[[Any], Content]
    """The model that a network makes; the network is a copy, on the CPU, in eval mode."""
    parent: Content | None = None
    """The model whose weights to start from."""
    hidden: Callable[[Any], Iterable[torch.nn.Parameter]] = lambda _: ()
    """A network's inner layers. Their matrices learn by Muon, which needs fewer examples."""
    learning_rate: float = 0.002
    """The highest rate for training from nothing, where the user gives none."""


def device() -> torch.device:
    """Where this process trains, for a task that keeps its data there."""
    return torch.device(_accelerator().device)


def train(task: Task, options: TrainOptions) -> Content:
    """Train until the budget is spent or validation stops gaining, and package the best weights.

    What is validated and kept is a running mean of the weights. `figures` gains
    `validation_loss`, `steps`, `minutes`, `parameters`, `seed` and `history`. The checkpoint
    stays, for the caller to clear once the model is safe.
    """
    if options.keep and not options.checkpoints:
        raise DescantError("--keep has no folder to keep checkpoints in. Give --checkpoints.")
    if options.plot and Path(options.plot).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise DescantError(f"--plot is {options.plot}. Give a .png, .svg or .pdf file.")
    return _Trainer(task, options).finish()


def learning_rate_share(spent: float) -> float:
    """The schedule over the share of the budget that is spent: a short rise, then a cosine."""
    return min(1, 0.02 + spent / _WARM_UP) * (0.01 + 0.495 * (1 + math.cos(math.pi * spent)))


def _accelerator() -> Any:
    return Accelerator(cpu=not torch.cuda.is_available())


class _Loss(torch.nn.Module):
    """Makes `loss` the forward pass, which is the one that processes share gradients over."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network

    def forward(self, *batch: torch.Tensor) -> torch.Tensor:
        nats, count = self.network.loss(*batch)
        mean: torch.Tensor = nats / torch.as_tensor(count).clamp(min=1)
        return mean


class _Trainer:
    def __init__(self, task: Task, options: TrainOptions) -> None:
        self.task, self.options = task, options
        usual_rate = task.learning_rate * (_FINE_TUNING_RATE if task.parent else 1)
        self.learning_rate = options.learning_rate or usual_rate
        self.accelerator = _accelerator()
        self.device = self.accelerator.device
        self.on_gpu = self.device.type == "cuda"
        self.bfloat16 = self._has_bfloat16()
        self.folder = Path(options.checkpoints) if options.checkpoints else None
        resuming = self.folder is not None and (self.folder / checkpoint.NAME).exists()
        draws = is_main_process() and not resuming
        seed = self._broadcast(resolve_seed(options.seed) if draws else 0)

        torch.manual_seed(seed % 2**63)
        self.network = task.build()
        if task.parent:
            load_weights(self.network, task.parent)
        self.best = copy.deepcopy(self.network).eval()
        self.mean = copy.deepcopy(self.best).requires_grad_(False).to(self.device)
        self.network.to(self.device).train()
        self.weights, self.mean_weights = [*self.network.parameters()], [*self.mean.parameters()]
        self.optimizers = self._optimizers()
        identity = self._identity()
        state = self._state_dicts(), self.optimizers
        run = self.folder and checkpoint.resume(self.folder, identity, *state)
        if run and is_main_process():
            progress.note(f"resuming from step {run.step}, in {self.folder}")
        self.run = run or Run(identity, seed)
        self.loss = self.accelerator.prepare(_Loss(self.network))

    def _optimizers(self) -> list[torch.optim.Optimizer]:
        # Muon computes in bfloat16, which is too slow where it has to be emulated.
        inner = {w: None for w in self.task.hidden(self.network) if w.ndim == 2 and self.bfloat16}
        groups: list[dict[str, Any]] = [
            {"params": [w for w in self.weights if w.ndim > 1 and w not in inner]},
            {"params": [w for w in self.weights if w.ndim <= 1], "weight_decay": 0.0},
        ]
        decay = self.options.weight_decay
        adam = torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=decay, fused=True)
        if not inner:
            return [adam]
        return [
            adam,
            torch.optim.Muon([*inner], weight_decay=decay, adjust_lr_fn="match_rms_adamw"),
        ]

    def finish(self) -> Content:
        if self.task.parent and not self.run.history:
            self._validate(None)  # so that fine-tuning never ends worse than it began
        while self._spent() < 1 and not self._should_stop_early():
            self._validate(self._train_until_validation())
            if is_main_process():
                self._record()
        if is_main_process():
            progress.report("Training", 100, 100)
            if self._spent() < 1:
                progress.note(
                    f"stopped early, after {self.options.patience} validations without a gain "
                    "(--patience)"
                )
        if not self.run.best["step"]:
            warn("no step did better on the validation pieces than --from, whose weights stay.")
        content = self._package(self.best, self.run.best)
        self.accelerator.wait_for_everyone()
        return content

    def _train_until_validation(self) -> float:
        """Train up to the next validation, and return the mean loss on the way."""
        run, rank = self.run, self.accelerator.process_index
        rng = np.random.default_rng([run.seed, run.step, rank])
        torch.manual_seed(int(rng.integers(2**63)))
        first_step, first_second, began = run.step, run.seconds, time.monotonic()
        goal = min(1, (math.floor(self._spent() * _VALIDATIONS + 1e-9) + 1) / _VALIDATIONS)
        total = torch.zeros((), device=self.device)
        while True:
            total += self._step(self.task.draw(rng))
            run.seconds = self._broadcast(first_second + time.monotonic() - began)
            if is_main_process():
                progress.report("Training", min(100 * self._spent(), 99), 100)
            if self._spent() >= goal or run.seconds - first_second > _CHECKPOINT_SECONDS:
                return total.item() / (run.step - first_step)

    def _step(self, batch: Batch) -> torch.Tensor:
        """One update. Nothing in it waits for the GPU."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16):
            loss: torch.Tensor = self.loss(*self._to_device(batch))
        self.accelerator.backward(loss)
        torch.nn.utils.clip_grad_norm_(self.weights, 1.0)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = self.learning_rate * learning_rate_share(self._spent())
            optimizer.step()
            optimizer.zero_grad()
        self.run.step += 1
        with torch.no_grad():
            share = 1 / (1 + _AVERAGED * (self.run.step - 1))
            torch._foreach_lerp_(self.mean_weights, self.weights, share)
        return loss.detach()

    def _validate(self, train_loss: float | None) -> None:
        run, began = self.run, time.monotonic()
        with torch.no_grad():
            sums = [self.mean.loss(*self._to_device(batch)) for batch in self.task.validation]
        loss = sum(float(nats) for nats, _ in sums) / max(1, sum(float(n) for _, n in sums))
        loss, run.seconds = self._broadcast(
            (loss, run.seconds + (time.monotonic() - began) * (run.step > 0))
        )
        if not math.isfinite(loss):
            raise DescantError(f"training diverged by step {run.step}. Lower --learning-rate.")
        row = {"step": run.step, "seconds": run.seconds, "train": train_loss, "valid": loss}
        run.history.append(row)
        if run.best is row:
            self.best.load_state_dict(self.mean.state_dict())

    def _record(self) -> None:
        """Tell of the latest validation, and write its checkpoint and plot."""
        row = self.run.history[-1]
        if self.folder:
            checkpoint.save(self.folder, self.run, self._state_dicts(), self.optimizers)
            if self.options.keep:
                with OwnFiles(self.folder).writing(f"step-{self.run.step:07}.descant") as path:
                    model_file.write(self._package(self.mean, row), path)
        if self.options.plot:
            from descant.plots.losses import draw_losses

            draw_losses(self.run.history, self.options.plot)
        progress.note(f"step {row['step']}: loss {row['train']:.4f}, validation {row['valid']:.4f}")

    def _package(self, network: Any, row: dict[str, Any]) -> Content:
        content = self.task.package(copy.deepcopy(network).cpu())
        content.figures = {
            "validation_loss": row["valid"],
            "steps": row["step"],
            "minutes": self.run.seconds / 60,
            "parameters": sum(weight.numel() for weight in self.weights),
            "seed": self.run.seed,
            "history": list(self.run.history),
        } | content.figures
        return content

    def _spent(self) -> float:
        if self.options.steps:
            return self.run.step / self.options.steps
        return self.run.seconds / (60 * self.options.minutes)

    def _should_stop_early(self) -> bool:
        """Whether the run has stopped gaining. Fine-tuning often loses first, and then recovers."""
        losses = [row["valid"] for row in self.run.history if row["step"]]
        return bool(losses) and len(losses) - losses.index(min(losses)) > self.options.patience

    def _has_bfloat16(self) -> bool:
        if self.on_gpu:
            return bool(torch.cuda.is_bf16_supported(including_emulation=False))
        return bool(torch.cpu._is_amx_tile_supported() or torch.cpu._is_avx512_bf16_supported())

    def _to_device(self, batch: Batch) -> list[torch.Tensor]:
        tensors = [torch.as_tensor(part) for part in batch]
        if self.on_gpu:  # a copy from pinned memory does not wait for the last step
            tensors = [t if t.is_cuda else t.pin_memory() for t in tensors]
        return [tensor.to(self.device, non_blocking=self.on_gpu) for tensor in tensors]

    def _broadcast(self, value: Any) -> Any:
        """The first process's `value`, so that all take the same turns."""
        return broadcast_object_list([value])[0] if self.accelerator.num_processes > 1 else value

    def _state_dicts(self) -> dict[str, checkpoint.Weights]:
        networks = {"latest": self.network, "mean": self.mean, "best": self.best}
        return {name: network.state_dict() for name, network in networks.items()}

    def _identity(self) -> str:
        steering = {k: v for k, v in asdict(self.options).items() if k not in _FREE_TO_CHANGE}
        shapes = [tuple(weight.shape) for weight in self.weights]
        digest = hashlib.sha256(repr((steering, shapes, len(self.optimizers))).encode())
        for batch in (self.task.draw(np.random.default_rng(0)), *self.task.validation):
            for part in batch:
                digest.update(torch.as_tensor(part).cpu().double().numpy().tobytes())
        return digest.hexdigest()
