"""What the networks share: devices, the training loop, and weights with their cards."""
