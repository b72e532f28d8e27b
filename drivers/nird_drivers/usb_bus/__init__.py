"""What the USB instruments share."""
