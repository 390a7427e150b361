"""How senders, workers and readers talk to the hub."""
