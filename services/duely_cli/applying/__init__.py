"""Jobs, schedules and subscriptions as a file: `duely apply` and `duely export`."""
