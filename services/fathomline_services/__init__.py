"""The hub, the stages, and the commands that run them."""
