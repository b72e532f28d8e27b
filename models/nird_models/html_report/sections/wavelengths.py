"""The wavelengths that the model kept, how often searches chose them, and their likely bonds."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from nird_models.arrays import Floats
from nird_models.html_report.blocks import Block, Key, Picture, Table
from nird_models.html_report.bonds import Band, band_at
from nird_models.html_report.chart import BLUE, GREY, INK, ORANGE, Chart
from nird_models.html_report.stages import selections
from nird_models.html_report.wording import MISSING, WAVELENGTH, percent
from nird_models.training.run import Frequency, Run, TargetRun

MAX_NAMED_IN_BAND = 8
# A bond's name needs about this share of the axis on a narrow screen.
LABEL_SHARE = 0.06
FREQUENCY_CAPTION = "A wavelength chosen time after time is more likely to carry real information."


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    chosen = selections(target)
    frequencies = target.frequencies or tuple(
        Frequency(stage.step.kind(), given_nm, np.asarray(details["frequency"]))
        for given_nm, stage in chosen
        if "frequency" in (details := stage.step.details())
    )
    kept_nm = chosen[-1][1].wavelength_nm if chosen else np.empty(0)
    if chosen:
        yield _on_mean_spectrum(run, target)
    # Methods that differ only in their model share one search.
    distinct: dict[bytes, Frequency] = {}
    for frequency in frequencies:
        distinct.setdefault(frequency.share.tobytes(), frequency)
    for index, frequency in enumerate(distinct.values()):
        yield _frequency(frequency, kept_nm, target).picture("" if index else FREQUENCY_CAPTION)
    if chosen:
        yield _bonds(kept_nm, frequencies[0] if frequencies else None)


def _by_band(wavelength_nm: Floats) -> dict[Band | None, list[float]]:
    bands: dict[Band | None, list[float]] = {}
    for band, members in groupby(wavelength_nm.tolist(), band_at):
        bands.setdefault(band, []).extend(members)
    return bands


def _on_mean_spectrum(run: Run, target: TargetRun) -> Picture:
    axis_nm, mean = target.wavelength_nm, target.spectra.mean(axis=0)
    chart = Chart("On the mean spectrum", WAVELENGTH, run.model.quantity.capitalize(), wide=True)
    chart.draw(axis_nm, mean, INK, "line", "Mean raw spectrum", linewidth=1)
    *earlier, last = (stage for _, stage in selections(target))
    for stage in (*earlier, last):
        at_nm = stage.wavelength_nm
        label = f"{at_nm.size} kept by {stage.step.kind()}"
        colour, size = (ORANGE, 6) if stage is last else (BLUE, 4)
        chart.draw(at_nm, np.interp(at_nm, axis_nm, mean), colour, "dot", label, markersize=size)

    labelled_nm: list[float] = []
    # Where names would collide, the band with more chosen wavelengths gets its name.
    for band, _ in sorted(_by_band(last.wavelength_nm).items(), key=lambda each: -len(each[1])):
        if band is None:
            continue
        low_nm, high_nm = max(band.low_nm, axis_nm[0]), min(band.high_nm, axis_nm[-1])
        chart.axes.axvspan(low_nm, high_nm, facecolor="#edf1f5", edgecolor="white", zorder=0)
        middle_nm = (low_nm + high_nm) / 2
        if all(abs(middle_nm - other) > LABEL_SHARE * np.ptp(axis_nm) for other in labelled_nm):
            labelled_nm.append(middle_nm)
            place = chart.axes.get_xaxis_transform()
            chart.axes.text(middle_nm, 0.93, band.bond, transform=place, ha="center")
    chart.axes.grid(False)
    chart.axes.margins(y=0.16)
    _span_axis(chart, target)
    return chart.picture("Shading marks the known bands that hold a chosen wavelength.")


def _span_axis(chart: Chart, target: TargetRun) -> None:
    low_nm, high_nm = target.wavelength_nm[[0, -1]]
    margin_nm = 0.01 * (high_nm - low_nm)
    chart.axes.set_xlim(low_nm - margin_nm, high_nm + margin_nm)


def _frequency(frequency: Frequency, kept_nm: Floats, target: TargetRun) -> Chart:
    title = f"How often chosen: {frequency.label}"
    chart = Chart(title, WAVELENGTH, "Frequency (%)", wide=True, height_in=1.7)
    kept = np.isin(frequency.wavelength_nm, kept_nm)
    width = float(np.clip(400 / target.wavelength_nm.size, 0.5, 6))
    for label, shown, colour in (("Not in the model", ~kept, GREY), ("In the model", kept, ORANGE)):
        shown = shown & (frequency.share > 0)
        # One path broken by NaN is a fraction of the size of a path for each bar.
        heights = 100 * frequency.share[shown, None] * np.array([0, 1, np.nan])
        at_nm = frequency.wavelength_nm[shown].repeat(3)
        chart.draw(at_nm, heights.ravel(), colour, "line", linewidth=width, solid_capstyle="butt")
        chart.keys.append(Key(label, colour, "bar"))
    chart.axes.set(ylim=(0, 104), yticks=(0, 50, 100))
    chart.axes.grid(False, axis="x")
    _span_axis(chart, target)
    return chart


def _bonds(kept_nm: Floats, frequency: Frequency | None) -> Table:
    rows = []
    for band, members in _by_band(kept_nm).items():
        names = ", ".join(f"{round(each, 1):g}" for each in members)
        if len(members) > MAX_NAMED_IN_BAND:
            names = f"{len(members)} from {members[0]:.0f} to {members[-1]:.0f}"
        row = [names, f"{band.bond}, {band.vibration}" if band else "No common band"]
        row.append(band.found_in if band else MISSING)
        if frequency:
            shares = frequency.share[np.isin(frequency.wavelength_nm, members)]
            row.append(percent(shares.max() if shares.size else None))
        rows.append(row)
    return Table(
        "Likely bonds",
        ["Wavelengths (nm)", "Bond", "Typical of", *(["Top frequency"] if frequency else [])],
        rows,
        "A guide, not proof: bands overlap, a derivative moves the signal to a band's flanks, and "
        "a wavelength may serve only as a baseline.",
        [f"Frequencies are those of {frequency.label}."] if frequency else [],
        text_columns=[1, 2],
        wide=True,
    )
