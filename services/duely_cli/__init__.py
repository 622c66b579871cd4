"""The `duely` command: the only code that imports several services."""
