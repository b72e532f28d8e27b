"""What a user can tell the readers."""

from dataclasses import dataclass

from nird_drivers.errors import FormatError
from nird_drivers.formats.axis import X_UNITS, stated_unit
from nird_drivers.formats.cells import quoted
from nird_drivers.formats.quantities import UNSTATED, stated_scale
from nird_drivers.formats.table import QUANTITIES


@dataclass
class ReadOptions:
    block: str | None = None  # numbers from 1, such as "3" or "1,2,4", or one sheet's name
    x_unit: str | None = None  # for an axis that states none
    quantity: str | None = None  # for spectra that state none; among several, the one to take
    correct_joins: bool = False
    keep_alarms: bool = False  # the caller looks at `SpectraTable.alarms` itself

    def __post_init__(self) -> None:
        if self.x_unit is not None:
            told, self.x_unit = self.x_unit, stated_unit(self.x_unit)
            if self.x_unit is None:
                raise FormatError(f"Unknown --x-unit {quoted(told)}. Use {', '.join(X_UNITS)}.")
        if self.quantity is not None and stated_scale(self.quantity) == UNSTATED:
            raise FormatError(
                f"Unknown quantity {quoted(self.quantity)}. Use one of: {', '.join(QUANTITIES)}, "
                "reflectance_percent, transmittance_percent."
            )
