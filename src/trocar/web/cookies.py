"""The cookies in which a browser keeps its secrets."""

from starlette.requests import Request
from starlette.responses import Response

from trocar.access.sessions import BROWSER_KNOWN_S, BrowserSecrets
from trocar.web.address import Address

_ADDRESS_KEPT_S = 30 * 24 * 3600


class Cookies:
    def __init__(self, address: Address) -> None:
        self._session = f"trocar-{address.port}"  # browsers share cookies between ports
        self._browser = f"{self._session}-browser"
        self._is_secure = address.is_secure

    def held(self, request: Request) -> BrowserSecrets:
        cookies = request.cookies
        return BrowserSecrets(cookies.get(self._session, ""), cookies.get(self._browser, ""))

    def keep_session(self, response: Response, secrets: BrowserSecrets) -> None:
        self._set(response, self._session, secrets.session, None)  # until the browser is closed
        self._set(response, self._browser, secrets.browser, BROWSER_KNOWN_S)

    def keep_token(self, response: Response, token: str) -> None:
        self._set(response, self._session, token, _ADDRESS_KEPT_S)

    def forget(self, response: Response) -> None:
        self._set(response, self._session, "", 0)

    def _set(self, response: Response, name: str, value: str, kept_s: int | None) -> None:
        # A strict cookie is not sent after a link in an e-mail.
        response.set_cookie(
            name, value, max_age=kept_s, httponly=True, secure=self._is_secure, samesite="lax"
        )
