"""The saved model's steps, with the settings that they used."""

from collections.abc import Iterator
from inspect import getmodule

from nird_models.html_report.blocks import Block, Table
from nird_models.html_report.stages import all_steps
from nird_models.html_report.wording import MISSING, settings_text
from nird_models.step import Step
from nird_models.training.run import Run, TargetRun


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    rows = [
        [step.kind(), _summary(step), settings_text(step.settings_used()) or MISSING]
        for step in all_steps(target)
    ]
    yield Table("", ["Step", "What it is", "Settings used"], rows, text_columns=[1, 2], wide=True)


def _summary(step: Step) -> str:
    """The first paragraph of its module's docstring."""
    return (getmodule(step).__doc__ or "").partition("\n\n")[0].replace("`", "")
