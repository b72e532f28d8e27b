"""The models that a blend averages, and the bands that they rely on."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from nird_models.html_report.blocks import Block, Key, Table
from nird_models.html_report.bonds import Band, band_at
from nird_models.html_report.chart import GREY, ORANGE, Chart
from nird_models.html_report.wording import MISSING, WAVELENGTH, chain_text, number, percent
from nird_models.training.run import Run, TargetRun

LISTED_BANDS = 6
GAP_STEPS = 3


def members(run: Run, target: TargetRun) -> Iterator[Block]:
    if found := target.predictor.details().get("members"):
        yield Table(
            "",
            ["Model", "Its own error", "Share of the result"],
            [
                [
                    chain_text(each["steps"]),
                    number(each["rmse"]),
                    percent(each["share"]) if each["share"] else MISSING,
                ]
                for each in sorted(found, key=lambda each: each["rmse"])
            ],
            "Each model's own error is optimistic, as it was tuned on these samples. The stated "
            "error comes from repeating the whole blend without each fold.",
            wide=True,
        )


def bands(run: Run, target: TargetRun) -> Iterator[Block]:
    relevance = target.predictor.details().get("relevance")
    if not isinstance(relevance, dict):
        return
    axis_nm, share = relevance["wavelength_nm"], relevance["share"]
    chart = Chart("Weight along the spectrum", WAVELENGTH, "Times the average", wide=True)
    height = share * len(share)
    step_nm = np.diff(axis_nm, prepend=axis_nm[0])
    measured = step_nm <= GAP_STEPS * np.median(step_nm)
    chart.axes.fill_between(
        axis_nm, height, where=measured.tolist(), color=ORANGE, linewidth=0, alpha=0.85
    )
    chart.keys.append(Key("Weight", ORANGE, "bar"))
    mean = target.spectra.mean(axis=0)
    outline = (mean - mean.min()) / (np.ptp(mean) or 1) * height.max()
    chart.draw(target.wavelength_nm, outline, GREY, "line", "Mean spectrum, scaled", linewidth=1)
    yield chart.picture(
        "How much each wavelength counts when the Gaussian processes compare samples."
    )

    totals: Counter[Band] = Counter()
    for wavelength_nm, part in zip(axis_nm.tolist(), share.tolist(), strict=True):
        if band := band_at(wavelength_nm):
            totals[band] += part
    if totals:
        yield Table(
            "Known bands with the most weight",
            ["Band (nm)", "Bond", "Typical of", "Share of the weight"],
            [
                [
                    f"{b.low_nm:g} to {b.high_nm:g}",
                    f"{b.bond}, {b.vibration}",
                    b.found_in,
                    percent(part),
                ]
                for b, part in totals.most_common(LISTED_BANDS)
            ],
            "A guide, not proof: bands overlap, and one may count because it corrects for another.",
            text_columns=[1, 2],
            wide=True,
        )
