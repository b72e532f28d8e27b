"""Puts the verdicts and sections of a run into the page."""

import re
from functools import cache
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup
from threadpoolctl import threadpool_limits

from nird_models.html_report.chart import chart_style
from nird_models.html_report.sections import SECTIONS
from nird_models.html_report.verdict import table_notes, verdict
from nird_models.training.run import Run, TargetRun


def render(run: Run) -> str:
    """The page, to be saved as UTF-8. The same run always gives the same text."""
    serial = count()

    def inline(svg: str) -> Markup:
        """All charts share the page's ids, so each gets a prefix."""
        return Markup(re.sub(r'( id="|href="#|url\(#)', rf"\g<1>c{next(serial)}", svg))

    # On busy cores, BLAS threads only wait for each other.
    with chart_style(), threadpool_limits(1):
        targets = [
            {
                "name": target.name,
                "verdict": verdict(run, target),
                "sections": _sections(run, target),
            }
            for target in run.targets
        ]
    return _template().render(
        model=run.model, targets=targets, table_notes=table_notes(run), inline=inline
    )


def _sections(run: Run, target: TargetRun) -> dict[str, list[object]]:
    found = {title: list[object](blocks(run, target)) for title, blocks in SECTIONS.items()}
    return {title: blocks for title, blocks in found.items() if blocks}


@cache
def _template() -> Template:
    return Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    ).get_template("page.html")
