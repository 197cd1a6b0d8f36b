"""The one error and the one warning that Descant raises on purpose."""

import importlib
import sys
import warnings
from types import ModuleType


class DescantError(Exception):
    """Something the user can put right. The message gives the cause and the way out."""


class DescantWarning(UserWarning):
    """The job went on, but something was lost or left out."""


def warn(message: str) -> None:
    """Tell the user of a loss that does not stop the job."""
    warnings.warn(message, DescantWarning, stacklevel=3)


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import `module`, or say which extra `purpose` needs and how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise DescantError(
            f"{purpose} needs the {extra} extra, and {module} is not installed. "
            f"Run: {_installer(extra)}"
        ) from error


def _installer(extra: str) -> str:
    """The command that adds the packages of `[extra]` to this Python, however Descant came."""
    from importlib import metadata

    needs = (
        line.partition(";")
        for found in metadata.distributions(name="descant")
        for line in found.requires or ()
    )
    names = dict.fromkeys(name.strip() for name, _, marker in needs if extra in marker)
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install " + " ".join(f'"{name}"' for name in names or [f".[{extra}]"])
