"""Which USB instruments are attached, and whether this user may open them."""

import os
from collections.abc import Mapping
from pathlib import Path

from nird_drivers.base import Finding
from nird_drivers.usb_bus.devices import UsbId, attached, permission_advice

DEVICE_NODES = Path("/dev/bus/usb")  # only Linux has them


def usb_findings(driver: str, models: Mapping[UsbId, str]) -> list[Finding]:
    """One for each device. Raises `InstrumentError` if they cannot be listed."""
    findings = []
    for device in attached(models):
        found = (
            f"{models[device.idVendor, device.idProduct]} "
            f"({device.idVendor:04x}:{device.idProduct:04x}) is attached"
        )
        node = DEVICE_NODES / f"{device.bus or 0:03d}" / f"{device.address or 0:03d}"
        if node.exists() and not os.access(node, os.R_OK | os.W_OK):
            advice = permission_advice(driver)
            findings.append(Finding(False, f"{found}, but {node} may not be opened. {advice}."))
        else:
            findings.append(Finding(True, f'{found}: use driver = "{driver}".'))
    return findings
