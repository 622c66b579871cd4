"""The changes that a fault run has asked of the API, and the audit log as Duely shows it at the end."""

from dataclasses import dataclass, field


@dataclass
class Asked:
    """One change, however often it was sent."""

    method: str
    path: str
    sendings: int = 0
    is_acknowledged: bool = False
    made: str | None = None  # the id in the reply
    # Of an edit: whether the thing was seen to differ afterwards.
    has_altered: bool = False


@dataclass
class Trail:
    # By `X-Request-Id`, which an entry repeats.
    asked: dict[str, Asked] = field(default_factory=dict)
    # For each key that has asked for a change: the route of its log.
    logs: dict[str, str] = field(default_factory=dict)
    secrets: set[str] = field(default_factory=set)
    entries: list[dict] = field(default_factory=list)

    def note_sending(self, request_id, method, path, key):
        self.asked.setdefault(request_id, Asked(method, path.partition("?")[0])).sendings += 1
        self.logs[key] = "/v1/admin/audit" if path.startswith("/v1/admin/") else "/v1/audit"
        self.secrets.add(key)

    def note_reply(self, request_id, reply):
        self.asked[request_id].is_acknowledged, self.asked[request_id].made = True, reply.get("id")
        self.secrets |= {reply[name] for name in ("api_key", "signing_secret") if reply.get(name)}

    async def read_entries(self, load):
        for key, path in self.logs.items():
            cursor = ""
            while cursor is not None:
                page = await load.ask("GET", f"{path}?limit=1000{cursor}", key=key)
                self.entries += page["items"]
                cursor = page["next_cursor"] and f"&cursor={page['next_cursor']}"
