"""A transfer's figures as plain text."""

from collections.abc import Iterator

from nird_models.model import Model


def transfer_lines(model: Model) -> Iterator[str]:
    summary = model.summary()
    for target in summary["targets"]:
        figures = target["figures"]
        yield target["name"] + (f" ({target['unit']})" if target["unit"] else "")
        yield (
            f"  stated error  {figures['stated_error']:.4g}: "
            f"{figures['primary']['stated_error']:.4g} on the primary, "
            f"and {figures['transfer_error']:.4g} from the transfer"
        )
        if summary["transfer"]["method"] == "slope-bias":
            yield f"  correction    slope {target['slope']:.4g}, bias {target['bias']:.4g}"
        if tests := summary["transfer"]["test"]:
            test = tests[target["name"]]
            yield (
                f"  test spectra  {test['spectra']}: {test['warning']} with a warning, "
                f"{test['invalid']} withheld"
            )
            if "same_class" in test:
                yield f"  test          {test['same_class']} in the same class as on the primary"
            elif test["rmse"] is not None:
                yield f"  test          RMS {test['rmse']:.4g} from the primary's results"
    yield from (f"Note: {note}" for note in summary["notes"])
