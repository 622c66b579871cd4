"""Named in DUELY_HANDLERS by the fuzz tests: their Duely calls one URL, whichever it is given."""

import os

from duely_outbound.client import Client

# Calls, checks, tokens and webhooks all go through this one method.
_send, _url = Client.send, os.environ["ONLY_URL"]
Client.send = lambda self, method, url, *rest, **options: _send(self, method, _url, *rest, **options)
