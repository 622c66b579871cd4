"""Kafka as the witness of a service's database: data that is behind the broker has gone back."""
