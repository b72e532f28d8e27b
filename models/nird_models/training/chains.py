"""Fitting many chains of steps on the same rows, with each shared beginning fitted once."""

from collections.abc import Hashable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import TypeAlias

from nird_models.errors import TrainingError
from nird_models.pipeline import fit_pretreatment, has_chosen
from nird_models.step import Selector, Step, TrainingSet, Transformer

Chain: TypeAlias = tuple[Transformer, ...]


def key_of(steps: Sequence[Step]) -> tuple[Hashable, ...]:
    """Equal for steps that will do the same."""
    return tuple(
        (repr(step), step.columns_.tobytes())
        if isinstance(step, Selector) and has_chosen(step)
        else repr(step)
        for step in steps
    )


def row_free_length(chain: Chain) -> int:
    """How many of the first steps learn nothing from the rows, so that one fit serves all folds."""
    return len(list(takewhile(lambda step: step.learns_axis_only or has_chosen(step), chain)))


def selecting_length(chain: Chain) -> int:
    """How many of the first steps it takes to choose the wavelengths."""
    return max((at + 1 for at, step in enumerate(chain) if isinstance(step, Selector)), default=0)


class Prefixes:
    """Remembers every chain that it has fitted, or failed to fit, on one set of rows."""

    def __init__(self, data: TrainingSet) -> None:
        self._known: dict[Hashable, tuple[Chain, TrainingSet] | TrainingError] = {(): ((), data)}

    def fit(self, chain: Chain) -> tuple[Chain, TrainingSet]:
        key = key_of(chain)
        if key not in self._known:
            earlier, data = self.fit(chain[:-1])
            try:
                last, data = fit_pretreatment(chain[-1:], data)
                self._known[key] = earlier + last, data
            except TrainingError as error:
                self._known[key] = error
        found = self._known[key]
        if isinstance(found, TrainingError):
            raise found
        return found


def choose_wavelengths(chains: Sequence[Chain], data: TrainingSet) -> list[Chain | TrainingError]:
    """Each chain with its selectors run on these rows, or the reason why they cannot be."""
    searches = {
        key_of(chain[: at + 1]): chain[: at + 1]
        for chain in chains
        for at, step in enumerate(chain)
        if isinstance(step, Selector)
    }
    current = [data]
    prefixes = Prefixes(replace(data, progress=lambda share: current[0].progress(share)))
    for done, search in enumerate(searches.values()):
        current[0] = data.portion(done, len(searches))
        with suppress(TrainingError):
            prefixes.fit(search)

    def chosen(chain: Chain) -> Chain | TrainingError:
        length = selecting_length(chain)
        try:
            return prefixes.fit(chain[:length])[0] + chain[length:]
        except TrainingError as error:
            return error

    return list(map(chosen, chains))
