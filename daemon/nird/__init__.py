"""A daemon for near-infrared spectrometers."""

__version__ = "0.1.0"
