"""Starting the server on loopback, and a browser on its page."""

import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import uvicorn

from descant import progress
from descant.errors import DescantError
from descant.files import StrPath
from descant.options import Help, checked
from descant.studio import secret
from descant.studio.app import create_app

HOST, USUAL_PORT = "127.0.0.1", 8440
Port = Annotated[int | None, Help("The port to listen on.", 0, 65_535)]


def launch(folder: StrPath, port: int | None, browser: bool) -> None:
    """Serve `folder`, which is made if it is new, until Ctrl-C."""
    with _listen(checked("port", Port, port)) as listener:
        try:
            Path(folder).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DescantError(
                f"cannot use {folder} as a folder: {error.strerror}. Give the folder that your "
                "songs are in, and open them from the page."
            ) from error
        port, token = listener.getsockname()[1], secret.token()
        address = f"http://{HOST}:{port}/?token={token}"
        config = uvicorn.Config(
            create_app(folder, token), log_level="warning", ws="none", timeout_graceful_shutdown=2
        )
        progress.note(f"The studio is at {address} (Ctrl-C stops it)")
        if browser:
            page = secret.redirect_page(address, port)
            threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()
        # In a thread of its own, which has no listener for progress and no event loop yet, as a
        # notebook's main thread would.
        server, stopped = uvicorn.Server(config), threading.Event()

        def serve() -> None:
            try:
                server.run([listener])
            finally:
                stopped.set()

        threading.Thread(target=serve, daemon=True).start()
        try:
            with suppress(KeyboardInterrupt):
                while not stopped.wait(0.5):  # Windows sees Ctrl-C only between waits
                    pass
        finally:
            server.should_exit = True
            stopped.wait()


def _listen(port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise DescantError(
            f"cannot listen on port {port}: it is in use or not allowed. Give another --port."
        ) from error
    # Connections inherit this. Without it a short answer can wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
