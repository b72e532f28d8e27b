"""The usual assignments of near-infrared bands in food and feed. Real bands overlap."""

from typing import NamedTuple


class Band(NamedTuple):
    low_nm: float
    high_nm: float
    bond: str
    vibration: str
    found_in: str


BANDS = (
    Band(380, 700, "Colour", "electronic transitions", "pigments"),
    Band(730, 770, "O-H", "third overtone", "water"),
    Band(775, 850, "N-H", "third overtone", "protein"),
    Band(870, 945, "C-H", "third overtone", "fat, protein"),
    Band(950, 1000, "O-H", "second overtone", "water, carbohydrate"),
    Band(1005, 1060, "N-H", "second overtone", "protein"),
    Band(1130, 1240, "C-H", "second overtone", "fat, carbohydrate"),
    Band(1350, 1400, "C-H", "combination", "fat, carbohydrate"),
    Band(1400, 1480, "O-H", "first overtone", "water, carbohydrate"),
    Band(1480, 1535, "N-H", "first overtone", "protein"),
    Band(1535, 1600, "O-H", "first overtone, hydrogen-bonded", "starch, sugar"),
    Band(1620, 1790, "C-H", "first overtone", "fat, protein"),
    Band(1810, 1835, "O-H", "combination with C-O", "cellulose"),
    Band(1890, 1970, "O-H", "stretch and bend combination", "water"),
    Band(1970, 2070, "N-H", "combination", "protein"),
    Band(2070, 2125, "O-H", "combination with C-O", "starch, cellulose"),
    Band(2125, 2150, "C-H", "combination with C=C", "unsaturated fat"),
    Band(2150, 2210, "N-H", "amide combination", "protein"),
    Band(2210, 2260, "O-H", "combination; also metal-OH", "starch, clay"),
    Band(2260, 2500, "C-H", "stretch and bend combination", "fat, carbohydrate"),
)


def band_at(wavelength_nm: float) -> Band | None:
    return next((band for band in BANDS if band.low_nm <= wavelength_nm < band.high_nm), None)
