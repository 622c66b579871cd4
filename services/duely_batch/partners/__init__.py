"""Partners that are suspended or closed."""
