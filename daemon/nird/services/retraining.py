"""Trains a candidate from stored scans, in a process of its own that yields to scanning."""

import logging
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock, Thread

import numpy as np

from nird.clock import now_us, show
from nird.config import NAME_PATTERN
from nird.errors import NirdError, NotFound, Refused
from nird.measurement.correction import spectrum_of
from nird.routine.conversion import unit_factor
from nird.routine.lab_values import is_drawn
from nird.routine.upkeep import LeftOut, Retraining
from nird.schemas import Scan
from nird.services.events import Events
from nird.services.lab_values import LabValues
from nird.services.methods import Methods
from nird.services.models import Models, ServedModel
from nird.services.scans import Scans
from nird.storage.audit import Signature
from nird.storage.scans import ScanFilter
from nird_drivers.formats import SpectraTable
from nird_drivers.formats.writing import table_text
from nird_models import Model, ModelError

logger = logging.getLogger(__name__)

FEWEST_SAMPLES = 24
HELD_OUT_SHARE = 0.25
_LOWEST_PRIORITY = 19
_ONE_THREAD = {f"{each}_NUM_THREADS": "1" for each in ("OMP", "OPENBLAS", "MKL", "NUMBA")}


@dataclass
class _Job:
    state: Retraining
    live: ServedModel
    recipe: str | None
    by: Signature
    scans: list[Scan]
    labels: dict[int, dict[str, float]]  # by scan, then target
    trained_on: set[str]
    process: subprocess.Popen[str] | None = None
    thread: Thread = field(init=False)


class Retrainer:
    """Runs one job at a time, and remembers the latest."""

    def __init__(
        self, models: Models, methods: Methods, scans: Scans, lab_values: LabValues, events: Events
    ) -> None:
        self._models, self._scans, self._events = models, scans, events
        self._methods, self._lab_values = methods, lab_values
        self._job: _Job | None = None
        self._changing = Lock()

    def state(self) -> Retraining:
        if self._job is None:
            raise NotFound(
                "Nothing has been retrained since the daemon started. See `nird retrain`."
            )
        with self._changing:
            return self._job.state.model_copy()

    def start(
        self, name: str, where: ScanFilter, recipe: str | None, outliers: bool, by: Signature
    ) -> Retraining:
        """With `outliers`, it also learns from sound spectra that the model refused as foreign."""
        known = [
            file.name.removesuffix(".toml")
            for file in files("nird_models").joinpath("recipes").iterdir()
        ]
        if recipe and recipe not in known:
            raise NirdError(
                f"There is no recipe {recipe!r}. Choose from: {', '.join(sorted(known))}."
            )
        job = self._plan(self._models.get(name), where, recipe, outliers, by)
        with self._changing:
            if self._job and self._job.state.state == "running":
                raise Refused(
                    f"{self._job.state.model} is being retrained. Wait for it, or cancel it.",
                    "busy",
                )
            self._job = job
            job.thread = Thread(target=self._run, args=(job,), name="nird-retraining", daemon=True)
            job.thread.start()
            return job.state.model_copy()

    def cancel(self) -> Retraining:
        self.close()
        return self.state()

    def close(self) -> None:
        with self._changing:
            if (job := self._job) is None:
                return
            if job.state.state == "running":
                job.state.state = "cancelled"
                if job.process:
                    job.process.kill()
        job.thread.join()

    def _plan(
        self,
        live: ServedModel,
        where: ScanFilter,
        recipe: str | None,
        outliers: bool,
        by: Signature,
    ) -> _Job:
        name, units = live.row.name, {each.name: each.unit for each in live.model.targets}
        if any(getattr(each, "classes", ()) for each in live.model.targets):
            raise NirdError(
                f"{name} is a classifier, and only numbers are retrained here. Use `nird train`, "
                "then `nird candidate`."
            )
        scans, left_out, bases = {}, {}, defaultdict(set)
        labels: dict[int, dict[str, float]] = defaultdict(dict)
        for pair in self._lab_values.pairs(self._lab_values.analysed_scans(where)):
            scan, origin = pair.scan, pair.result.origin
            if origin.model.name != name or origin.target not in units:
                continue
            factor = unit_factor(origin.unit, units[origin.target])
            if pair.laboratory is None or factor is None:
                left_out[pair.sample_id] = pair.problem or "The model's unit has changed since."
            elif scan.status == "invalid" and not (outliers and pair.result.gh is not None):
                left_out[pair.sample_id] = f"Its scan is invalid ({', '.join(scan.flags)})."
            else:
                scans[scan.id], labels[scan.id][origin.target] = scan, pair.laboratory * factor
                bases[origin.target].add(origin.basis)
        sample_ids = {scan.sample_id or "" for scan in scans.values()}
        trained_on = {each for each in sample_ids if not is_drawn(each, "test", HELD_OUT_SHARE)}
        for target in units:
            if len(bases[target] | self._methods.bases(name, target)) > 1:
                raise NirdError(
                    f"The scans and the products differ in the model's basis of {target}. Correct "
                    "the products' model_basis, then recompute the scans or choose later ones."
                )
            count = len({scans[at].sample_id for at in scans if target in labels[at]} & trained_on)
            if count < FEWEST_SAMPLES:
                raise Refused(
                    f"Only {count} samples could train {target}, after a quarter is held out and "
                    f"{len(left_out)} are unusable; {FEWEST_SAMPLES} are needed. Import more "
                    "laboratory values.",
                    "too_few_samples",
                )
        state = Retraining(
            model=name,
            state="running",
            started=show(now_us()),
            samples=len(trained_on),
            held_out=len(sample_ids - trained_on),
            left_out=[LeftOut(sample_id=each, reason=why) for each, why in left_out.items()],
        )
        return _Job(state, live, recipe, by, list(scans.values()), labels, trained_on)

    def _run(self, job: _Job) -> None:
        state = job.state
        try:
            with TemporaryDirectory(prefix="nird-retraining-") as folder:
                self._train(job, Path(folder))
        except Exception as error:
            if not isinstance(error, NirdError | ModelError | OSError):
                logger.exception("Retraining %s has failed", state.model)
            with self._changing:
                if state.state == "running":
                    state.state, state.message = "failed", str(error)
        self._events.add("retraining", state.model_dump(include={"model", "state", "version"}))

    def _train(self, job: _Job, folder: Path) -> None:
        state, model = job.state, job.live.model
        table = table_text([self._table(job)], logger.info)
        (folder / "scans.csv").write_text(table, encoding="utf-8", newline="")
        command = [sys.executable, "-m", "nird", "train", "scans.csv", "--out=new.nird", "--jobs=1"]
        command.append(f"--recipe={job.recipe or _own_recipe(model, folder)}")
        command += [f"--target={each.name}" for each in model.targets]
        command += [f"--unit={each.name}={each.unit}" for each in model.targets if each.unit]
        if model.instrument and len({scan.instrument for scan in job.scans}) == 1:
            command.append(f"--instrument={job.scans[0].instrument}")
        with self._changing:
            if state.state != "running":
                return
            job.process = _start_meekly(command, folder)
        report = job.process.communicate()[0].strip()
        if code := job.process.returncode:
            cause = report.rpartition("\n")[2].removeprefix("nird: ")
            raise NirdError(cause or f"The trainer ended with code {code}. Check the free memory.")
        file = (folder / "new.nird").read_bytes()
        with self._changing:
            if state.state == "running":
                made = self._models.add_candidate(state.model, file, job.by, sorted(job.trained_on))
                state.state, state.version = "done", made.row.version
                state.message = report.rpartition("\nSaved ")[0]

    def _table(self, job: _Job) -> SpectraTable:
        spectra = [spectrum_of(self._scans.current_measurement(scan)) for scan in job.scans]
        axis_nm, (low_nm, high_nm) = spectra[0].wavelength_nm, job.live.model.span_nm
        if not all(np.array_equal(each.wavelength_nm, axis_nm) for each in spectra):
            raise NirdError(
                "The scans differ in their wavelengths. Choose one instrument or period."
            )
        # Beyond the live model's range, nothing has checked that the spectra are sound.
        first = max(int(np.searchsorted(axis_nm, low_nm, "right")) - 1, 0)
        used = slice(first, int(np.searchsorted(axis_nm, high_nm)) + 1)
        sample_ids = [scan.sample_id or "" for scan in job.scans]
        columns = {
            target.name: [str(job.labels[scan.id].get(target.name, "")) for scan in job.scans]
            for target in job.live.model.targets
        }
        split = ["train" if each in job.trained_on else "test" for each in sample_ids]
        return SpectraTable(
            axis_nm[used],
            np.array([each.absorbance[used] for each in spectra]),
            sample_ids,
            "absorbance",
            np.array(split) == "test",
            columns | {"split": split},
        )


def _own_recipe(model: Model, folder: Path) -> str:
    name, text = model.provenance.recipe_name, model.provenance.recipe_text
    if not text:  # an imported model
        return "auto"
    file = f"{name if re.fullmatch(NAME_PATTERN, name) else 'recipe'}.toml"
    (folder / file).write_text(text, encoding="utf-8")
    return file


def _start_meekly(command: list[str], folder: Path) -> subprocess.Popen[str]:
    process = subprocess.Popen(
        command,
        cwd=folder,
        env=os.environ | _ONE_THREAD | {"PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        creationflags=getattr(subprocess, "IDLE_PRIORITY_CLASS", 0),  # Windows
    )
    if sys.platform != "win32":
        os.setpriority(os.PRIO_PROCESS, process.pid, _LOWEST_PRIORITY)
    return process
