"""The studio in Firefox, which is driven by its own protocol, Marionette."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from descant.midi import encode_midi

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
PREFERENCES = {
    "marionette.port": 0,
    "media.cubeb.force_mock_context": True,  # a clock for the sound, on a machine without a card
    # Firefox asks its makers' servers for updates and settings unless told not to.
    "network.proxy.type": 1,
    "network.proxy.http": "127.0.0.1",
    "network.proxy.ssl": "127.0.0.1",
    "network.proxy.failover_direct": False,
    "network.proxy.allow_bypass": False,
}


class Firefox:
    def __init__(self, port):
        self.stream = socket.create_connection(("127.0.0.1", port), timeout=120).makefile("rwb")
        self._read()
        self.ask("NewSession")

    def _read(self):
        length = b""
        while (sign := self.stream.read(1)) != b":":
            assert sign, "Firefox has closed the connection"
            length += sign
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **details):
        message = json.dumps([0, 1, f"WebDriver:{command}", details]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._read()
        assert not error, error
        return result.get("value") if isinstance(result, dict) else result

    def run(self, script, *values):
        return self.ask("ExecuteScript", script=script, args=values)

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not self.run(f"return {condition}"):
            assert time.monotonic() < deadline, self.run("return document.body.innerText")
            time.sleep(0.05)

    def says(self, selector, text):
        self.until(f"document.querySelector('{selector}')?.textContent.includes('{text}')")

    def use(self, command, selector, **details):
        found = self.ask("FindElement", using="css selector", value=selector)
        self.ask(command, id=found[ELEMENT], **details)

    def visit(self, address):
        self.ask("Navigate", url=address)
        self.until("document.body.ariaBusy === 'false'")


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs firefox-esr on the PATH")
    with socket.socket() as nowhere:
        nowhere.bind(("127.0.0.1", 0))  # it does not listen, so the proxy refuses everything
        ports = {f"network.proxy.{kind}_port": nowhere.getsockname()[1] for kind in ("http", "ssl")}
        lines = (
            f"user_pref({json.dumps(k)}, {json.dumps(v)});\n"
            for k, v in (PREFERENCES | ports).items()
        )
        (tmp_path / "user.js").write_text("".join(lines))
        command = [program, "--headless", "--marionette", "--no-remote", "--profile", tmp_path]
        with subprocess.Popen(
            command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            try:
                port = tmp_path / "MarionetteActivePort"
                while not (port.exists() and port.read_text()):
                    assert process.poll() is None
                    time.sleep(0.05)
                yield Firefox(int(port.read_text()))
            finally:
                process.terminate()


def test_dropping_playing_and_recovering_unsaved_work(firefox, server, trio):
    firefox.visit(server.address)
    firefox.run(
        """const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([new Uint8Array(arguments[0])], "firefox.mid"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));""",
        list(encode_midi(trio)),
    )
    firefox.says("#status", "96 notes")
    firefox.use("ElementClick", "#play")
    firefox.until("parseFloat(document.getElementById('level').style.transform.slice(7)) > 0.1")
    firefox.until("document.getElementById('position').textContent !== '1.1'")
    firefox.use("ElementClick", "#play")
    firefox.says("#saved", "Saved")

    address = firefox.ask("GetCurrentURL")
    with server.stopped():
        firefox.use("ElementSendKeys", "#roll", text=".\ue017")  # select a note, and Delete
        firefox.says("#trouble", "Not saved")
        firefox.ask("Navigate", url="about:blank")
    firefox.visit(address)

    firefox.says("#status", "95 notes")
    firefox.says("#saved", "Saved")
    project = json.loads((server.folder / "projects" / "firefox.descant-project").read_bytes())
    assert len(project["song"]["tracks"][0]["notes"]) == 31
