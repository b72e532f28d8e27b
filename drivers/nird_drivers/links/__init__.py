"""Byte transports, which know nothing of any protocol."""
