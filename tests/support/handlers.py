"""The handlers that the tests install."""
