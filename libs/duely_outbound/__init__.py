"""All HTTP that leaves Duely for a partner: the egress guard, the client and signing."""
