import os
import subprocess
import sys


def test_a_network_runs_without_leaving_a_device_id_or_a_report(tmp_path):
    program = "import descant; descant.generate('riff', bars=1, seed=1)"
    kept = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}

    subprocess.run([sys.executable, "-c", program], env=kept | {"HOME": str(tmp_path)}, check=True)

    assert list(tmp_path.iterdir()) == []
