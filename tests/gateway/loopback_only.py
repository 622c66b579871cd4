"""Named in DUELY_HANDLERS by the fuzz tests: their Duely calls one URL, whichever it is given."""

import os

from duely_outbound.client import Client

_post, _url = Client.post, os.environ["ONLY_URL"]
Client.post = lambda self, url, *rest, **options: _post(self, _url, *rest, **options)
