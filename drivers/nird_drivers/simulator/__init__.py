"""A simulated bench: the physics, the samples, an operator and faults to inject."""
