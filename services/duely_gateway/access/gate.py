"""Decides who is calling, before a request is routed or its body is read."""

from uuid import uuid4

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from duely_contracts.identity import HANDLERS_HEADER, RECIPIENTS_HEADER
from duely_gateway.access import keys
from duely_gateway.access.body_limit import LimitedBody
from duely_gateway.access.store import CallingPartner
from duely_gateway.settings import GatewaySettings
from duely_platform.db.database import Database
from duely_platform.http.caller import OPERATOR, Caller
from duely_platform.http.headers import HEADER_PREFIX, is_one_of
from duely_platform.http.problems import Problem, from_error, render


def is_for_operator(path: str) -> bool:
    return path.startswith(("/v1/admin/", "/metrics"))


def caller_headers(request: Request) -> dict[str, str]:
    """What the gate has said of the caller, to pass on to a service."""
    return {name: value for name, value in request.headers.items() if name.startswith(HEADER_PREFIX)}


class Gate:
    def __init__(self, app: ASGIApp, db: Database, settings: GatewaySettings) -> None:
        self._app = app
        self._db = db
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith(("/v1/", "/metrics")):
            try:
                partner = await self._admit(scope["path"], _bearer(scope))
                body = LimitedBody(scope, receive)
                body.check()
            except Exception as error:
                await render(from_error(error))(scope, receive, send)
                return
            scope.setdefault("state", {}).update(partner=partner, body=body)
            # The gateway's own routes share code with the services, and that code trusts X-Duely-* headers.
            scope["headers"] = [pair for pair in scope["headers"] if not pair[0].startswith(HEADER_PREFIX.encode())]
            scope["headers"] += [(name.encode(), value.encode()) for name, value in _headers_of(partner).items()]
            receive = body.receive
        await self._app(scope, receive, send)

    async def _admit(self, path: str, token: str) -> CallingPartner | None:
        if path == "/metrics" and is_one_of(token, self._settings.metrics_token or ()):
            return None
        if is_one_of(token, self._settings.admin_token):
            if not is_for_operator(path):
                raise Problem(403, "this route takes a partner's key, not the admin token")
            return None
        partner = await keys.authenticate(self._db, token)
        if partner is None:
            raise _unauthorized("the key is unknown or has been revoked")
        if partner.has_expired:
            raise _unauthorized("the key has expired")
        if is_for_operator(path):
            raise Problem(403, "this route takes the admin token, not a partner's key")
        if partner.suspended:
            raise Problem(403, "this partner is suspended; ask the operator")
        if not partner.within_rate:
            detail = f"this partner may make {partner.requests_per_second} requests a second; nothing was changed"
            # Even the lowest rate allows another request after one second.
            raise Problem(429, detail, {"Retry-After": "1"})
        return partner


def _headers_of(partner: CallingPartner | None) -> dict[str, str]:
    if partner is None:
        return Caller(OPERATOR, "operator", uuid4()).headers()
    grants = {HANDLERS_HEADER: ",".join(partner.handlers), RECIPIENTS_HEADER: ",".join(partner.email_recipients)}
    return Caller(partner.id, partner.role, uuid4(), partner.key_id, partner.key_name).headers() | grants


def _bearer(scope: Scope) -> str:
    match Headers(scope=scope).get("authorization", "").split(maxsplit=1):
        case [scheme, token] if scheme.lower() == "bearer":
            return token.strip()
    raise _unauthorized('send the header "Authorization: Bearer KEY"')


def _unauthorized(cause: str) -> Problem:
    return Problem(401, f"Authorization: {cause}", {"WWW-Authenticate": "Bearer"})
