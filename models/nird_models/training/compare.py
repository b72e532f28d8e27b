"""A recipe beside the methods that it names for comparison."""

from collections.abc import Iterator, Sequence

import numpy as np

from nird_models.arrays import Floats
from nird_models.errors import TrainingError
from nird_models.pipeline import fit_pretreatment
from nird_models.step import Selector, TrainingSet
from nird_models.training.chains import selecting_length
from nird_models.training.run import Comparison, Frequency
from nird_models.training.search import Choice
from nird_models.training.validate import Outcome, answer, figures_of


def comparison(
    label: str,
    outcome: Outcome | TrainingError,
    scan_y: Floats,
    kept: TrainingSet,
    test: tuple[Floats, Floats],
    positive: int | None,
) -> Comparison:
    """`test` is spectra and their truth. The method is refitted as its saved model would be."""
    if isinstance(outcome, TrainingError):
        return Comparison(label, 0, None, None, str(outcome))
    choice, (spectra, y), on_test = outcome.choices[-1], test, None
    if y.size:
        try:
            steps, treated = fit_pretreatment(choice.chain, kept)
            predictor = choice.predictor
            predictor = predictor if predictor.is_fitted else predictor.fitted(treated)
        except TrainingError as error:
            return Comparison(label, 0, None, None, str(error))
        on_test = figures_of(y, answer(steps, predictor, spectra), positive)
    validation = figures_of(scan_y[outcome.scans], outcome.predicted, positive)
    return Comparison(label, outcome.variables, validation, on_test, _runs_note(choice))


def _runs_note(choice: Choice) -> str:
    for step in reversed(choice.chain):
        if isinstance(step, Selector) and len(runs := step.details().get("runs", ())) > 1:
            sizes, errors = ([run[key] for run in runs] for key in ("wavelengths", "error"))
            return (
                f"The best of {len(runs)} searches, which kept {np.mean(sizes):.1f} wavelengths "
                f"and scored {np.mean(errors):.4g} on average."
            )
    return ""


def distinct_frequencies(
    outcomes: Sequence[tuple[str, Outcome | TrainingError]], axis_nm: Floats
) -> tuple[Frequency, ...]:
    """Methods that differ only after their selection are listed once."""
    distinct: dict[bytes, Frequency] = {}
    for label, outcome in outcomes:
        if isinstance(outcome, Outcome):
            for found in _frequencies(label, outcome.choices, axis_nm):
                distinct.setdefault(found.share.tobytes(), found)
    return tuple(distinct.values())


def _frequencies(label: str, choices: Sequence[Choice], axis_nm: Floats) -> Iterator[Frequency]:
    """Over the splits where there are several, or else over the runs of the one search."""
    searches = [_last_search(choice, axis_nm) for choice in choices]
    found = [search for search in searches if search]
    if len(found) > 1:
        chosen = [np.isin(axis_nm, step.output_axis(given_nm)) for step, given_nm in found]
        yield Frequency(f"{label} ({len(found)} searches)", axis_nm, np.mean(chosen, axis=0))
    elif found:
        step, given_nm = found[0]
        if (runs := step.get_params().get("runs", 1)) > 1:
            share = np.array(step.details()["frequency"])
            yield Frequency(f"{label} ({runs} runs)", given_nm, share)


def _last_search(choice: Choice, axis_nm: Floats) -> tuple[Selector, Floats] | None:
    found = None
    for step in choice.chain[: selecting_length(choice.chain)]:
        if isinstance(step, Selector):
            found = step, axis_nm
        axis_nm = step.output_axis(axis_nm)
    return found
