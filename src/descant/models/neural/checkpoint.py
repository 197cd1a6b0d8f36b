"""Checkpoints: the state of a training run, from which it resumes after an interruption."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from descant.errors import DescantError
from descant.models import model_file

Weights = dict[str, torch.Tensor]
Optimizers = Sequence[torch.optim.Optimizer]
NAME = "state.checkpoint"


@dataclass
class Run:
    """How far training has come."""

    identity: str
    """A digest of the data, the network's shape and the options that steer it."""
    seed: int
    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)
    """For each validation: `step`, `seconds`, and the `train` and `valid` loss."""

    @property
    def best(self) -> dict[str, Any]:
        """The row of `history` with the lowest validation loss."""
        return min(self.history, key=lambda row: row["valid"])


def save(folder: Path, run: Run, weights: dict[str, Weights], optimizers: Optimizers) -> None:
    """Write `run`, named sets of weights and the optimizers' moments, as JSON and arrays."""
    moments = {
        f"{number}.{index}": each
        for number, optimizer in enumerate(optimizers)
        for index, each in optimizer.state_dict()["state"].items()
    }
    arrays = {
        f"{group}/{name}": tensor.detach().cpu().numpy()
        for group, tensors in (weights | moments).items()
        for name, tensor in tensors.items()
    }
    model_file.write(model_file.Content("checkpoint", asdict(run), arrays), folder / NAME)


def clear(folder: Path) -> None:
    """Remove what `save` wrote, and the folder too unless it holds anything else."""
    (folder / NAME).unlink(missing_ok=True)
    with suppress(OSError):
        folder.rmdir()


def resume(
    folder: Path, identity: str, weights: dict[str, Weights], optimizers: Optimizers
) -> Run | None:
    """Put what `save` wrote back into `weights` and `optimizers`; None if it wrote nothing."""
    path = folder / NAME
    if not path.exists():
        return None
    content = model_file.read(path)
    with model_file.blamed(path), torch.no_grad():
        run = Run(**content.settings)
        if run.identity != identity:
            raise DescantError(
                f"{path} is from a run with other pieces or options. Repeat that command to "
                "resume it, delete the file, or give another --checkpoints folder."
            )
        moments: list[dict[int, Weights]] = [{} for _ in optimizers]
        for key, array in content.arrays.items():
            group, name = key.split("/")
            if group in weights:
                weights[group][name].copy_(torch.tensor(array))
            else:
                number, index = map(int, group.split("."))
                moments[number].setdefault(index, {})[name] = torch.tensor(array)
        for optimizer, state in zip(optimizers, moments, strict=True):
            optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return run
