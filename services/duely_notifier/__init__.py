"""The notifier: keeps subscriptions, and delivers the events that match them."""
