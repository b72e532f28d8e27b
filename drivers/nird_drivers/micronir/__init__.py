"""Viavi MicroNIR, through the files that its software saves."""
