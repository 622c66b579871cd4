"""The gateway's OpenAPI document, from services that are put together but never started."""

from duely_bus.kafka import KafkaTransport
from duely_bus.settings import KafkaSettings
from duely_cli.serve import build, load_settings
from duely_gateway.proxy.openapi_merge import merge

_BEHIND = ("runner", "scheduler", "notifier", "batch")


async def document(folder):
    """A service can only be put together inside an event loop."""
    given = dict.fromkeys(("internal_token", "secret_key", "admin_token"), "never used" * 4)
    given |= {f"{name}_url": "http://127.0.0.1:1" for name in _BEHIND}
    given |= {"database_url": "postgresql://127.0.0.1:1/unused", "object_store": folder.as_uri(), "handlers": []}
    parts = {}
    for name in (*_BEHIND, "gateway"):
        settings = load_settings(name, **given)
        transport = KafkaTransport(KafkaSettings.load(kafka_bootstrap="127.0.0.1:1"), settings.retention)
        service = build(name, settings, transport if name in _BEHIND else None)
        part = service.app.openapi()
        for close in service.closers:
            await close()
        parts[name] = part | {"paths": {path: item for path, item in part["paths"].items() if path.startswith("/v1/")}}
    return merge(parts, "")
