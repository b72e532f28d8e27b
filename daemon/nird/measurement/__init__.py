"""The arithmetic from frames to a checked spectrum. It does no I/O."""
