"""The paper's networks, which read depth from a map of vertical active intensity."""
