"""What an instrument is doing, read without touching a device that is busy."""

from concurrent.futures import Future
from dataclasses import asdict
from time import monotonic

from nird.acquisition.lifetime import HeldReference
from nird.acquisition.station import Station
from nird.errors import Unavailable
from nird.measurement.correction import absorbance
from nird.schemas import AutoState, InstrumentState, LiveView, Progress, ReferenceState
from nird.services.instrument import Instrument
from nird.services.scans import finite_or_none
from nird.storage.references import describe_reference
from nird_drivers.base import Target


def state_of(instrument: Instrument) -> InstrumentState:
    station, worker, measurer = instrument.station, instrument.worker, instrument.measurer
    auto = instrument.auto.config
    held = instrument.references.held.copy()
    state = InstrumentState(
        name=instrument.name,
        driver=instrument.config.driver,
        simulated=station.driver.bench is not None,
        state=worker.state,
        activity="waiting for a repack" if measurer.awaits_repack else worker.activity,
        progress=_progress(instrument),
        last_error=worker.last_error,
        default_model=instrument.config.model,
        auto=AutoState(
            **auto.model_dump(),
            window=measurer.presence.window if auto.mode == "presence" else None,
            blocked_by=instrument.auto.blocked_by,
        ),
        references={
            kind: _reference_state(held[kind], station) if kind in held else None
            for kind in (Target.DARK, Target.WHITE)
        },
    )
    if station.connection is not None:
        setup = station.setup
        state.model, state.serial = setup.model, setup.serial
        state.range_nm = float(setup.wavelength_nm[0]), float(setup.wavelength_nm[-1])
        state.points = len(setup.wavelength_nm)
        averaging = {"frames": instrument.config.frames, "positions": instrument.config.positions}
        state.settings = asdict(setup.settings) | averaging
        state.warmup_left_s, state.temperature_c = station.warmup_left_s, station.temperature_c
    return state


def live_view(instrument: Instrument) -> Future[LiveView]:
    """An instrument at work shows the frames that it is taking. An idle one takes one more."""
    station = instrument.station
    at_work = station.progress or instrument.measurer.awaits_repack
    if at_work and (view := _view(instrument)):
        ready: Future[LiveView] = Future()
        ready.set_result(view)
        return ready

    def look() -> LiveView:
        station.glance()
        if view := _view(instrument):
            return view
        raise Unavailable(f"{instrument.name} has given no frame. Try again.")

    return instrument.worker.submit("live view", look)


def _view(instrument: Instrument) -> LiveView | None:
    station, setup = instrument.station, instrument.station.setup
    target = station.aimed_at
    rolling = station.rolling.view(setup.full_scale_counts)
    if rolling is None:
        return None
    dark, white = map(instrument.references.valid, (Target.DARK, Target.WHITE))
    values = None
    if dark and white and target is Target.SAMPLE:
        values = absorbance(rolling.counts, dark.average.counts, white.average.counts, setup.tile)
    return LiveView(
        wavelengths=setup.wavelength_nm.tolist(),
        counts=rolling.counts.tolist(),
        saturated=rolling.saturated.tolist(),
        absorbance=None if values is None else finite_or_none(values),
        target=target,
        frames=rolling.frames,
        age_s=monotonic() - rolling.newest_s,
        simulated=setup.simulated,
    )


def _progress(instrument: Instrument) -> Progress | None:
    frames, positions = instrument.station.progress, instrument.measurer.progress
    if not (frames or positions):
        return None
    frames_done, frames_wanted = frames or (0, instrument.config.frames)
    positions_done, positions_wanted = positions or (0, 1)
    return Progress(
        frames_done=frames_done,
        frames=frames_wanted,
        positions_done=positions_done,
        positions=positions_wanted,
    )


def _reference_state(held: HeldReference, station: Station) -> ReferenceState:
    fault, age_s = held.fault(station), held.age_s
    return ReferenceState(
        **dict(describe_reference(held.reference)),
        age_s=age_s,
        expires_in_s=0 if fault else max(held.lifetime_s - age_s, 0),
        valid=not fault,
        problem=fault and f"It {fault}.",
    )
