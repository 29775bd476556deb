"""The server's address: where it listens, and under which names it agrees to be reached."""

import ipaddress
import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from trocar.errors import UsageError

_EVERY_INTERFACE = ("0.0.0.0", "::")


@dataclass(frozen=True, slots=True, kw_only=True)
class Address:
    host: str = "127.0.0.1"
    port: int
    names: tuple[str, ...] = ()  # other names of this computer that browsers use
    certificate: Path | None = None
    key: Path | None = None
    proxy: str | None = None  # the address that a proxy in front of the server answers at

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise UsageError("a key needs its certificate", code="key_without_certificate")
        if self.proxy and not (self.proxy.startswith("https://") and urlsplit(self.proxy).hostname):
            raise UsageError(
                f"a proxy's address starts with https://, not {self.proxy!r}",
                code="proxy_not_https",
            )
        if not (_is_loopback(self.host) or self.is_secure):
            raise UsageError(
                f"listening on {self.host!r} would send patient video unencrypted",
                code="unencrypted",
            )

    @property
    def is_secure(self) -> bool:
        return bool(self.certificate or self.proxy)

    @property
    def url(self) -> str:
        if self.proxy:
            return self.proxy.rstrip("/") + "/"
        own = socket.gethostname() if self.host in _EVERY_INTERFACE else self.host
        name = self.names[0] if self.names else own
        return f"{self._scheme}://{f'[{name}]' if ':' in name else name}:{self.port}/"

    def answers_to(self, host_header: str) -> bool:
        """Another site can point a name of its own at this computer, but not a bare number."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
        except ValueError:
            return False
        known = {self.host, urlsplit(self.url).hostname, *map(str.lower, self.names)}
        is_by_number = _ip(name) is not None and not _is_loopback(self.host)
        return _is_loopback(name) or name in known or is_by_number

    def is_own_origin(self, origin: str, *, host_header: str) -> bool:
        public = urlsplit(self.url).netloc.removesuffix(":443").lower()
        own = [f"{self._scheme}://{host_header}", *([f"https://{public}"] if self.proxy else [])]
        return origin in own

    @property
    def _scheme(self) -> str:
        return "https" if self.certificate else "http"


def _is_loopback(name: str) -> bool:
    return name == "localhost" or bool((ip := _ip(name)) and ip.is_loopback)


def _ip(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None
