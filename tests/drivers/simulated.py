"""Drives the simulator as an owner would."""

import numpy as np

from nird_drivers.base import Target
from nird_drivers.simulator.driver import SimulatorDriver, SimulatorOptions


def lit(**options):
    driver = SimulatorDriver(SimulatorOptions(**{"realtime": False, "seed": 1} | options))
    driver.open()
    driver.set_lamp(True)
    driver.read_frame(1)
    return driver


def read(driver, count):
    return np.array([driver.read_frame(1).counts for _ in range(count)])


def measure(driver, target, count=1):
    driver.bench.attend(target)
    driver.aim(target)
    return read(driver, count + 1)[1:]


def reflectance(driver, count=1):
    dark, white, sample = (measure(driver, target, count).mean(axis=0) for target in Target)
    return (sample - dark) / (white - dark)
