"""The saved model's steps, with the settings that they used."""

from collections.abc import Iterator

from nird_models.html_report.blocks import Block, Table
from nird_models.html_report.stages import all_steps
from nird_models.html_report.wording import MISSING, settings_text
from nird_models.training.run import Run, TargetRun


def blocks(run: Run, target: TargetRun) -> Iterator[Block]:
    rows = [
        [step.kind(), settings_text(step.settings_used()) or MISSING, f"{step.n_features_in_:,}"]
        for step in all_steps(target)
    ]
    yield Table("", ["Step", "Settings used", "Variables in"], rows, text_columns=[1], wide=True)
