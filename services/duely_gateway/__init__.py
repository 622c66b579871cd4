"""The gateway: partners and their keys, and the one door to the other services."""
