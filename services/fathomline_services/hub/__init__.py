"""The hub: the one process that binds sockets and stores messages."""
