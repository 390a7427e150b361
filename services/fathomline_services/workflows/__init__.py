"""Work that spans services, or uses the simulator."""
