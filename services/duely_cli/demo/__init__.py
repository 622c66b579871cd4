"""`duely demo`: a story told through the public API alone."""
