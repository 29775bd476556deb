import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.advice import raises_advised
from tests.loopback import running
from trocar.cli.advice import advised
from trocar.encoder import stock_encoder
from trocar.errors import InputError


class WantsAPassword(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.send_error(407)


@pytest.mark.torch
def test_a_proxy_that_refuses_the_first_download_leads_to_the_weights_option(tmp_path):
    with running(HTTPServer(("127.0.0.1", 0), WantsAPassword)) as proxy:
        here = f"127.0.0.1:{proxy.server_port}"
        environment = {
            name: value
            for name, value in os.environ.items()
            if not (name.startswith("HF_") or name.lower().endswith("_proxy"))
        } | {
            "HTTPS_PROXY": f"http://{here}",
            "HF_ENDPOINT": f"https://{here}",
            "HF_HOME": str(tmp_path / "hub"),
            "TROCAR_CACHE": str(tmp_path / "cache"),
            "TROCAR_LIBRARY": str(tmp_path / "library"),
        }
        command = [sys.executable, "-m", "trocar", "init"]
        ran = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert ran.returncode == InputError.exit_code
    assert "407" in ran.stderr
    assert "--weights" in advised(ran.stderr)
    assert "Traceback" not in ran.stderr


@pytest.mark.parametrize("failure", [EOFError(), ValueError("Unknown scheme\nfor proxy URL")])
def test_so_does_any_other_failure_of_it(failure, tmp_path, monkeypatch):
    import timm

    def download(*arguments, **options):
        raise failure

    monkeypatch.setattr(timm, "create_model", download)
    monkeypatch.setenv("TROCAR_CACHE", str(tmp_path))
    with raises_advised(InputError, match=r": (EOFError|Unknown scheme)\. .*--weights"):
        stock_encoder()
