"""The state of a training run, kept so that it can go on after a kill."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from descant.errors import DescantError
from descant.models import model_file

Weights = dict[str, torch.Tensor]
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


def save(
    folder: Path, run: Run, weights: dict[str, Weights], optimizer: torch.optim.Optimizer
) -> None:
    """Write `run`, named sets of weights and the optimizer's moments, as JSON and arrays."""
    moments = {f"moments.{index}": each for index, each in optimizer.state_dict()["state"].items()}
    arrays = {
        f"{group}/{name}": tensor.detach().cpu().numpy()
        for group, tensors in (weights | moments).items()
        for name, tensor in tensors.items()
    }
    model_file.write(model_file.Content("checkpoint", asdict(run), arrays), folder / NAME)


def resume(
    folder: Path, identity: str, weights: dict[str, Weights], optimizer: torch.optim.Optimizer
) -> Run | None:
    """Put what `save` wrote back into `weights` and `optimizer`; None if it wrote nothing."""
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
        moments: dict[int, Weights] = {}
        for key, array in content.arrays.items():
            group, name = key.split("/")
            if group in weights:
                weights[group][name].copy_(torch.tensor(array))
            else:
                index = int(group.removeprefix("moments."))
                moments.setdefault(index, {})[name] = torch.tensor(array)
        optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return run
