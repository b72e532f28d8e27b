"""From a measurement and a model to results that say how far they can be trusted."""

import math
from collections.abc import Sequence

import numpy as np

from nird.measurement.correction import spectrum_of
from nird.measurement.faults import acquisition_faults
from nird.measurement.records import Measurement, Setup
from nird.schemas import Outcome, Result, ScanResult, Status
from nird_models import Model, SpectrumError
from nird_models import Result as ModelResult

_BY_SEVERITY: tuple[Status, ...] = ("ok", "warning", "invalid")


def evaluate(measurement: Measurement, model: Model | None) -> Outcome:
    if measurement.aborted:
        return _outcome("invalid", ["aborted"], _withheld(model, ["aborted"]))
    spectrum = spectrum_of(measurement)
    faults = acquisition_faults(measurement, spectrum, model.span_nm if model else None)
    doubts = _doubts(measurement, model)
    if model and not faults and not _covers(model, measurement.setup):
        faults = ["model_mismatch"]  # a vendor's file can bring any axis, and must still be kept
    status: Status = "invalid" if faults else "warning" if doubts else "ok"
    if faults or model is None:
        results = _withheld(model, faults + doubts)
    else:
        spectra = spectrum.by_position
        if len(spectra) > 1:
            spectra = np.vstack([spectrum.absorbance, spectra])
        predictions = model.predict(spectrum.wavelength_nm, spectra, "absorbance")
        by_target = zip(*(prediction.results for prediction in predictions), strict=True)
        results = [_result(mean, repacks, doubts) for mean, *repacks in by_target]
    measured_noise_au = spectrum.noise_au[np.isfinite(spectrum.noise_au)]
    noise_au = float(measured_noise_au.mean()) if measured_noise_au.size else None
    return _outcome(status, faults + doubts, results, noise_au, spectrum.repack_rms_uau)


def _doubts(measurement: Measurement, model: Model | None) -> list[str]:
    doubts = list(measurement.doubts)
    if model and not _is_made_for(model, measurement.setup):
        doubts.append("other_instrument")
    return doubts


def _covers(model: Model, setup: Setup) -> bool:
    try:
        model.require_input(setup.wavelength_nm, "absorbance")
    except SpectrumError:
        return False
    return True


def _is_made_for(model: Model, setup: Setup) -> bool:
    return model.instrument in (None, setup.instrument, setup.serial)


def _result(mean: ModelResult, repacks: Sequence[ModelResult], doubts: list[str]) -> ScanResult:
    values = {name: getattr(mean, name) for name in Result.model_fields}
    if mean.status != "invalid" and not _agree(mean, repacks):
        doubts = [*doubts, "repacks_disagree"]
    values["flags"] = [*mean.flags, *doubts]
    if doubts and mean.status == "ok":
        values["status"] = "warning"
    return ScanResult(**values, by_position=[each.value for each in repacks] or None)


def _agree(mean: ModelResult, repacks: Sequence[ModelResult]) -> bool:
    """Repacks of one sample should lie closer together than the result's interval is wide."""
    numbers = [each.value for each in repacks if isinstance(each.value, float)]
    if len(numbers) < len(repacks) or not numbers:
        return all(each.value == mean.value for each in repacks)
    width = math.inf if mean.low is None or mean.high is None else mean.high - mean.low
    return max(numbers) - min(numbers) <= width


def _withheld(model: Model | None, flags: list[str]) -> list[ScanResult]:
    blank = dict.fromkeys(Result.model_fields) | {"status": "invalid", "flags": flags}
    return [
        ScanResult.model_validate(blank | {"name": target.name, "unit": target.unit})
        for target in (model.targets if model else ())
    ]


def _outcome(
    status: Status,
    flags: list[str],
    results: list[ScanResult],
    noise_au: float | None = None,
    repack_rms_uau: float | None = None,
) -> Outcome:
    return Outcome(
        status=max([status, *(result.status for result in results)], key=_BY_SEVERITY.index),
        flags=list(dict.fromkeys(flags + [flag for result in results for flag in result.flags])),
        results=results,
        noise_au=noise_au,
        repack_rms_uau=repack_rms_uau,
    )
