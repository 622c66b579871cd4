"""The flags for a job's `http`."""

from dataclasses import dataclass
from typing import Annotated, Any

from typer import Option

from duely_cli.commands.options import JSON, Headers, Whole, given, headers_of, json_field, line_of, secret
from duely_cli.failure import Exit, Failure


@dataclass
class Call:
    http_url: Annotated[str | None, Option(help="The endpoint that is called for each attempt.")] = None
    method: Annotated[str | None, Option(help="The call's HTTP method. The default is POST.")] = None
    reconcile_url: Annotated[str | None, Option(help="Is asked whether an ambiguous attempt had its effect.")] = None
    header: Headers = None
    http: Annotated[
        str | None,
        Option(metavar=JSON, help="Parts of `http`, such as json, form, oauth2, outcomes or check. null removes one."),
    ] = None
    client_secret: Annotated[str | None, secret("The client_secret of `oauth2`.")] = None
    tls_ca: Annotated[str | None, secret("The authorities to trust, as PEM.")] = None
    tls_cert: Annotated[str | None, secret("The client certificate, as PEM.")] = None
    tls_key: Annotated[str | None, secret("The client certificate's key, as PEM.")] = None

    def given(self) -> dict[str, Any]:
        parts = json_field("http", self.http).get("http", {})
        if not isinstance(parts, dict):
            raise Failure("--http: must be a JSON object", Exit.USAGE)
        http = {name: Whole(part) if isinstance(part, dict) else part for name, part in parts.items()}
        http |= given(url=self.http_url, method=self.method and self.method.upper(), reconcile_url=self.reconcile_url)
        pems = {"ca": self.tls_ca, "cert": self.tls_cert, "key": self.tls_key}
        within = {
            "headers": headers_of(self.header),
            "oauth2": given(client_secret=line_of("client-secret", self.client_secret)),
            "tls": given(**{name: line_of(f"tls-{name}", text) for name, text in pems.items()}),
        }
        for name, values in within.items():
            if values and not isinstance(http.setdefault(name, {}), dict):
                raise Failure(f"--http: `{name}` must be an object, as another option sets a part of it", Exit.USAGE)
            if values:
                http[name].update(values)
        return given(http=http or None)
