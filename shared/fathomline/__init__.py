"""The Fathomline library: messages, the bus, acoustics, seawater and file readers."""
