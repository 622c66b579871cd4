"""What the runner does when data has gone back: it recalls what Kafka knows, and doubts the rest."""
