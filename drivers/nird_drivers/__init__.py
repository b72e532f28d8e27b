"""Instruments, the simulator and the files that instruments write."""
