import struct

import numpy as np


def asd_file(target, white, version=7, kind="<f8", alarm_bits=0, first_nm=350, step_nm=1):
    """A file of the type "reflectance", with joins at 1000 and 1800 nm."""
    header = bytearray(484)
    header[:3] = b"ASD" if version == 1 else b"as%d" % version
    header[181], header[186], header[199], header[422] = (
        1,
        1,
        {"<f4": 0, "<f8": 2}[kind],
        alarm_bits,
    )
    struct.pack_into("<ff", header, 191, first_nm, step_nm)
    struct.pack_into("<H", header, 204, len(target))
    struct.pack_into("<ff", header, 444, 1000, 1800)
    content = bytes(header) + np.asarray(target, kind).tobytes()
    if version > 1:
        content += struct.pack("<hddH4s", 0 if white is None else -1, 0, 0, 4, b"tile")
        content += np.asarray(np.ones(len(target)) if white is None else white, kind).tobytes()
    return content + bytes({6: 46, 7: 55, 8: 212}.get(version, 0))
