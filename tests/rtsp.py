"""A camera on loopback that speaks RTSP (RFC 2326) and sends H.264 over RTP (RFC 6184)."""

import base64
import re
import socket
import struct
from contextlib import suppress
from http.client import parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer

import av

_PAYLOAD_TYPE, _CLOCK_HZ, _MOST_BYTES = 96, 90_000, 1200
_FRAGMENT = 28
_DESCRIPTION = (
    "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=Theatre\r\nc=IN IP4 127.0.0.1\r\nt=0 0\r\n"
    f"m=video 0 RTP/AVP {_PAYLOAD_TYPE}\r\na=rtpmap:{_PAYLOAD_TYPE} H264/{_CLOCK_HZ}\r\n"
    f"a=fmtp:{_PAYLOAD_TYPE} packetization-mode=1\r\na=control:video\r\n"
    "m=audio 0 RTP/AVP 0\r\na=control:sound\r\n"
)


class Camera(ThreadingTCPServer):
    """Plays a TS file without B-frames to each caller, as fast as it can, and hangs up.

    `udp` is "sent", "refused" or, as behind a firewall, "dropped".
    """

    def __init__(self, file, *, tcp=True, udp="refused", tls=None, login=None):
        super().__init__(("127.0.0.1", 0), _Session)
        self.packets, self.tcp, self.udp = list(_rtp_packets(file)), tcp, udp
        self.tls, self.login = tls, login
        self.requests = []
        self.address = f"{'rtsps' if tls else 'rtsp'}://127.0.0.1:{self.server_address[1]}/theatre"

    def finish_request(self, request, client_address):
        with suppress(OSError):
            line = self.tls.wrap_socket(request, server_side=True) if self.tls else request
            with line:
                super().finish_request(line, client_address)


class _Session(StreamRequestHandler):
    timeout = 20
    udp_port = None

    def handle(self):
        while words := self._request_line().split():
            method, target, headers = words[0], words[1], parse_headers(self.rfile)
            self.server.requests.append((method, target))
            status, fields, body = self._answer(method, headers)
            fields |= {"CSeq": headers["CSeq"], "Session": 1, "Content-Length": len(body)}
            head = "".join(f"{name}: {value}\r\n" for name, value in fields.items())
            self.wfile.write(f"RTSP/1.0 {status}\r\n{head}\r\n{body}".encode())
            if method == "PLAY":
                self._play()

    def _request_line(self):
        while (first := self.rfile.read(1)) == b"$":  # the caller's reports on what it received
            self.rfile.read(int.from_bytes(self.rfile.read(3)[1:]))
        return (first + self.rfile.readline()).decode()

    def _answer(self, method, headers):
        camera = self.server
        if camera.login and headers["Authorization"] != _basic(camera.login):
            return "401 Unauthorized", {"WWW-Authenticate": 'Basic realm="camera"'}, ""
        if method == "DESCRIBE":
            return "200 OK", {"Content-Type": "application/sdp"}, _DESCRIPTION
        if method != "SETUP":
            return "200 OK", {}, ""
        port = re.search(r"client_port=(\d+)", transport := headers["Transport"])
        if camera.udp == "refused" if port else not camera.tcp:
            return "461 Unsupported Transport", {}, ""
        self.udp_port = port and int(port[1])
        return "200 OK", {"Transport": transport}, ""

    def _play(self):
        if not self.udp_port:
            for packet in self.server.packets:
                self.wfile.write(struct.pack("!cBH", b"$", 0, len(packet)) + packet)
            socket.socket.shutdown(self.connection, socket.SHUT_WR)
        elif self.server.udp == "sent":
            with socket.socket(type=socket.SOCK_DGRAM) as line:
                for packet in self.server.packets:
                    line.sendto(packet, (self.client_address[0], self.udp_port))


def _basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def _rtp_packets(file):
    number = 0
    with av.open(file) as container:
        for picture in filter(lambda packet: packet.size, container.demux(video=0)):
            units = [unit.rstrip(b"\0") for unit in bytes(picture).split(b"\0\0\1")[1:]]
            payloads = [payload for unit in units for payload in _fragments(unit)]
            stamp = round(picture.pts * picture.time_base * _CLOCK_HZ)
            for place, payload in enumerate(payloads, 1):
                number += 1
                kind = (place == len(payloads)) << 7 | _PAYLOAD_TYPE
                yield struct.pack("!BBHII", 0x80, kind, number, stamp, 1) + payload


def _fragments(unit):
    if len(unit) <= _MOST_BYTES:
        return [unit]
    starts = range(1, len(unit), _MOST_BYTES)
    return [
        bytes([unit[0] & 0xE0 | _FRAGMENT, (at == 1) << 7 | (at == starts[-1]) << 6 | unit[0] & 31])
        + unit[at : at + _MOST_BYTES]
        for at in starts
    ]
