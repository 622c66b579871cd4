"""`helm test`: reads each service's database through the gateway, and writes nothing."""

import os
import sys

import httpx

SERVICES = ("scheduler", "runner", "notifier", "batch")
headers = {"Authorization": f"Bearer {os.environ['DUELY_ADMIN_TOKEN'].split(',')[0].strip()}"}

for path in ("partners", *(f"{service}/dead-letters" for service in SERVICES)):
    url = f"{os.environ['DUELY_URL']}/v1/admin/{path}"
    try:
        reply = httpx.get(url, headers=headers, timeout=30, trust_env=False)
    except httpx.HTTPError as error:
        sys.exit(f"{url}: {error!r}")
    if reply.status_code != 200:
        sys.exit(f"{url}: {reply.status_code} {reply.text[:300]}")
    print(f"{url}: ok")
