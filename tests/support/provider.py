"""A mock of a payment provider's API, which was not written for Duely: forms, OAuth2, and a search for charges."""

from base64 import b64encode
from urllib.parse import parse_qsl, urlsplit
from uuid import uuid4

from tests.support.runs import QUICK

SECRET = "the-client-secret"


class Provider:
    """It charges for every request that it takes. `after_charge` are what happen instead of its next replies."""

    def __init__(self, receiver):
        self.receiver, self.origin = receiver, receiver.url("*", self._answer).removesuffix("*")
        self.tokens, self.issued, self.charges, self.fingerprints, self.after_charge = set(), [], [], {}, []
        self.before_charge, self.secret_in_body = [], False

    def http(self, **fields):
        found = [
            {"status": 200, "where": {"total": total}, "outcome": outcome}
            for total, outcome in enumerate(("not_applied", "applied"))
        ]
        return {
            "url": self.origin + "/v1/customers/{{payload.customer}}/charges",
            "form": {"reference": "{{run_id}}", "amount": "{{payload.amount}}", "currency": "eur"},
            "headers": {"Request-Key": "{{idempotency_key}}"},
            "oauth2": {"token_url": f"{self.origin}/token", "client_id": "duely", "client_secret": SECRET},
            "check": {"url": self.origin + "/v1/charges?reference={{run_id}}", "outcomes": found},
            **fields,
        }

    def job(self, api, http=None, **fields):
        usual = {"name": "checkout", "http": self.http(**http or {}), "retry": QUICK, "timeout": 600}
        return api.create("/v1/jobs", **usual | fields)

    def _answer(self, call):
        form, bearer = dict(parse_qsl(call.body.decode())), call.headers.get("Authorization", "")
        if call.path == "/token":
            return self._grant(call, form, bearer)
        if bearer.removeprefix("Bearer ") not in self.tokens:
            return call.reply(401, {"error": f"{bearer} has expired"})
        if call.command == "GET":
            reference = dict(parse_qsl(urlsplit(call.path).query))["reference"]
            return call.reply(200, {"total": sum(one["reference"] == reference for one in self.charges)})
        if self.fingerprints.setdefault(call.headers["Request-Key"], call.body) != call.body:
            return call.reply(422, {"error": "that key was used with another body"})
        if self.before_charge:
            return self.before_charge.pop(0)(call)
        self.charges.append(form)
        return self.after_charge.pop(0)(call) if self.after_charge else call.reply(200, {"id": "ch_1"})

    def _grant(self, call, form, basic):
        known = (
            form.get("client_secret") == SECRET
            if self.secret_in_body
            else basic == "Basic " + b64encode(f"duely:{SECRET}".encode()).decode()
        )
        if not known or form["grant_type"] != "client_credentials":
            return call.reply(401, {"error": "invalid_client", "got": form.get("client_secret")})
        self.issued.append(token := uuid4().hex)
        self.tokens.add(token)
        return call.reply(200, {"access_token": token, "expires_in": 3600})
