"""The studio: a local page for making, hearing, editing and exporting music.

Every command is a library call of the same name, so this package can be called:
`descant.studio(folder, port=8440, browser=False)`.
"""

import sys
from types import ModuleType

from descant.errors import require
from descant.files import StrPath


def serve(folder: StrPath = ".", *, port: int | None = None, browser: bool = True) -> None:
    """Serve the studio for `folder` on this machine alone, until Ctrl-C.

    Without `port` it takes 8440, or a free one if that is in use. Port 0 is any free one.
    """
    for module in ("fastapi", "uvicorn"):
        require(module, "studio", "the studio")
    from descant.studio.launch import launch

    launch(folder, port, browser)


class _Callable(ModuleType):
    __call__ = staticmethod(serve)


sys.modules[__name__].__class__ = _Callable
