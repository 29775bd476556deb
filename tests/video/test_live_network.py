import shutil
import ssl
import subprocess
import sys
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import islice

import pytest

from tests.footage import counter_clip, read_counter
from tests.loopback import running
from tests.rtsp import Camera
from trocar.errors import InputError
from trocar.video import follow, live_source


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    file = tmp_path_factory.mktemp("camera") / "a.ts"
    return counter_clip(file, fps=10, keyframe_every=10, options={"bf": "0"})


@pytest.fixture(scope="module")
def certify(tmp_path_factory):
    """Makes a server's side of TLS for an address, and the file by which it can be trusted."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl to make a certificate")

    def make(address="127.0.0.1"):
        folder = tmp_path_factory.mktemp("certificate")
        command = (
            "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=x"
            f" -addext subjectAltName=IP:{address} -keyout key.pem -out certificate.pem"
        )
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(folder / "certificate.pem", folder / "key.pem")
        return tls, folder / "certificate.pem"

    return make


def first_seconds(address):
    """What the first three frames show."""
    with closing(follow(address, 1, realtime=False)) as frames:
        return [read_counter(frame) for frame in islice(frames, 3)]


@pytest.mark.parametrize(
    "transports",
    [{"udp": "refused"}, {"udp": "dropped"}, {"udp": "sent", "tcp": False}],
    ids=["TCP only", "UDP behind a firewall", "UDP only"],
)
def test_rtsp_is_followed_by_whichever_transport_works(clip, transports):
    with running(Camera(clip, **transports)) as camera:
        assert first_seconds(camera.address) == [0, 1, 2]
    assert not [target for _, target in camera.requests if target.endswith("sound")]


def test_an_rtsp_camera_that_hangs_up_is_called_again(clip):
    messages = []
    with (
        running(Camera(clip)) as camera,
        closing(follow(camera.address, 1, notify=messages.append)) as frames,
    ):
        assert any(frame.time_s > 5 for frame in frames)
    assert messages[1] == f"{camera.address}: the picture is back"


def test_a_cameras_password_is_sent_to_it_and_kept_out_of_messages(clip):
    with running(Camera(clip, login="nurse:right")) as camera:
        assert first_seconds(camera.address.replace("//", "//nurse:right@")) == [0, 1, 2]
        with pytest.raises(InputError, match="401") as refusal:
            first_seconds(camera.address.replace("//", "//nurse:wrong@"))
    assert "wrong" not in str(refusal.value)


def https_server(clip, *, tls):
    handler = partial(SimpleHTTPRequestHandler, directory=clip.parent)
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    server.address = f"https://127.0.0.1:{server.server_port}/{clip.name}"
    return server


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the system judges certificates")
@pytest.mark.parametrize("serve", [Camera, https_server])
class TestTls:
    @pytest.fixture(autouse=True)
    def _no_settings(self, monkeypatch):
        for name in ("SSL_CERT_FILE", "http_proxy"):
            monkeypatch.delenv(name, raising=False)

    def test_the_systems_authorities_are_trusted(self, serve, clip, certify, monkeypatch):
        tls, certificate = certify()
        monkeypatch.setattr(live_source, "_DEBIAN_AUTHORITIES", certificate)
        with running(serve(clip, tls=tls)) as server:
            assert first_seconds(server.address) == [0, 1, 2]

    def test_a_hospitals_own_certificate_is_trusted_once_named(
        self, serve, clip, certify, monkeypatch
    ):
        tls, certificate = certify()
        with running(serve(clip, tls=tls)) as server:
            with pytest.raises(InputError, match="SSL_CERT_FILE"):
                first_seconds(server.address)
            monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
            assert first_seconds(server.address) == [0, 1, 2]

    def test_a_certificate_for_another_address_is_refused(self, serve, clip, certify, monkeypatch):
        tls, certificate = certify("127.0.0.2")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        with (
            running(serve(clip, tls=tls)) as server,
            pytest.raises(InputError, match="certificate must be for this address"),
        ):
            first_seconds(server.address)
