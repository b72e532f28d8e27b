"""The arithmetic of the wavelength searches. Only training imports it."""
