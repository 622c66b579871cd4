"""How messages leave one service and enter another: outbox, relay, transports, inbox and dead letters."""
