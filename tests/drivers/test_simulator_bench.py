import csv
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pydantic import ValidationError

from nird_drivers.base import Target
from nird_drivers.errors import BenchError, FormatError, InstrumentError, InstrumentTimeout
from nird_drivers.simulator.faults import Fault
from tests.drivers.simulated import lit, measure, read, reflectance
from tests.shared_files import shared


@pytest.fixture
def two_rows(tmp_path):
    path = tmp_path / "two.csv"
    path.write_text("sample_id,quantity,1100,1200\nA,reflectance,0.5,0.25\nB,reflectance,0.1,0.2\n")
    return path


def test_a_noiseless_replay_returns_the_real_spectra():
    path = shared("data/wheat_kernels.csv")
    _, *rows = csv.reader(path.read_text().splitlines())
    driver = lit(replay=path, noise=0)
    for row in rows[:20]:
        assert_allclose(-np.log10(reflectance(driver)), np.array(row[-100:], float), atol=1e-11)


def test_each_sample_takes_one_row_and_the_end_is_an_error(two_rows):
    driver = lit(replay=two_rows, noise=0)
    assert_allclose(reflectance(driver), [0.5, 0.25])
    first = read(driver, 1)
    driver.bench.attend(Target.WHITE)
    assert driver.bench.repack()
    assert_array_equal(read(driver, 1), first)
    state = driver.bench.state()
    assert (state.replay_row, state.sample_id, state.rows_left) == (1, "A", 1)
    assert_allclose(reflectance(driver), [0.1, 0.2])
    with pytest.raises(BenchError, match="All 2 rows"):
        driver.bench.attend(Target.SAMPLE)


def test_a_replay_can_loop(two_rows):
    driver = lit(replay=two_rows, noise=0, replay_loop=True)
    assert_allclose([reflectance(driver)[0] for _ in range(3)], [0.5, 0.1, 0.5])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("counts,100,200", "cannot be replayed"),
        ("absorbance,0.5,", "line 2, 1200 nm: a replay needs a value"),
        ("reflectance,45,50", "45 is not plausible as reflectance"),
        (",4500,5000", "4500 is not plausible as absorbance"),
    ],
)
def test_unusable_replay_tables(tmp_path, row, message):
    (tmp_path / "bad.csv").write_text(f"quantity,1100,1200\n{row}\n")
    with pytest.raises(FormatError, match=message):
        lit(replay=tmp_path / "bad.csv")


def test_a_repack_differs_less_than_another_cup_of_equal_composition():
    driver = lit(noise=0)
    cups, repacks = [], []
    for _ in range(20):
        driver.bench.place("sample", {"protein": 12})
        cups.append(measure(driver, Target.SAMPLE)[0, 60])
    assert not driver.bench.repack()
    driver.bench.resume()
    for _ in range(20):
        assert driver.bench.repack()
        repacks.append(read(driver, 1)[0, 60])
    assert 0 < np.std(repacks) < np.std(cups) / 4
    assert driver.bench.state().composition == {"protein": 12, "moisture": 13, "ash": 0.7}


def test_a_placement_is_seen_as_empty_then_unsteady_then_steady():
    driver = lit(noise=0)
    empty = read(driver, 1).sum()
    driver.bench.attend(Target.SAMPLE)
    driver.bench.place("sample")
    levels = read(driver, 12).sum(axis=1)
    assert levels[0] == levels[1] == empty
    assert len(set(levels)) > 4
    assert levels[-1] == levels[-2] > 5 * empty
    driver.bench.remove()
    assert read(driver, 1).sum() == empty


def test_attend_leaves_a_clients_item_but_ends_its_settling():
    driver = lit(noise=0)
    white = measure(driver, Target.WHITE)
    driver.bench.place("tile")
    assert_array_equal(measure(driver, Target.SAMPLE), white)


@pytest.mark.parametrize(
    ("item", "composition"),
    [
        ("sample", {"gluten": 3}),
        ("sample", {"ash": -1}),
        ("sample", {"ash": float("nan")}),
        ("sample", {"protein": 60, "moisture": 50}),
        ("tile", {"protein": 10}),
        ("brick", None),
    ],
)
def test_a_refused_placement_changes_nothing(item, composition):
    bench = lit().bench
    bench.attend(Target.SAMPLE)
    before = bench.state()
    with pytest.raises(BenchError):
        bench.place(item, composition)
    assert bench.state() == before


def test_a_replay_takes_no_composition(two_rows):
    bench = lit(replay=two_rows).bench
    with pytest.raises(BenchError, match="replays a table"):
        bench.place("sample", {"protein": 10})
    assert (bench.attended, bench.state().rows_left) == (True, 2)


def with_fault(item="foreign", **fault):
    """A clean frame, and the three that follow the fault."""
    driver = lit(noise=0)
    driver.bench.place(item)
    clean = measure(driver, Target.SAMPLE)[0]
    driver.bench.inject(Fault(**fault))
    faulty = measure(driver, Target.SAMPLE, 3)
    driver.bench.clear_faults()
    assert_array_equal(read(driver, 1)[0], clean)
    return clean, faulty


def test_a_spike_outlives_the_discarded_frame_and_hits_one_frame():
    clean, faulty = with_fault(kind="spike")
    assert (faulty != clean).sum(axis=1).tolist() == [3, 0, 0]
    assert (faulty - clean).max() == pytest.approx(10000)


def test_a_hot_pixel_lasts_for_its_frames():
    clean, faulty = with_fault(kind="hot_pixel", size=700, frames=2)
    assert_allclose((faulty - clean).sum(axis=1), [700, 700, 0])


def test_faults_of_the_light():
    dark = measure(lit(noise=0), Target.DARK)[0]
    assert (with_fault(kind="saturate")[1] == 65535).sum(axis=1).tolist() == [25, 25, 25]
    assert_array_equal(with_fault(kind="lamp_failure")[1][2], dark)
    clean, faulty = with_fault(kind="lamp_drift", size=0.1)
    assert_allclose((faulty - dark) / (clean - dark), 1.1)


def test_a_wavelength_shift_moves_the_bands():
    dark, white = (measure(lit(noise=0), target)[0] for target in (Target.DARK, Target.WHITE))
    clean, faulty = with_fault(kind="wavelength_shift", size=(1676.2 - 908.1) / 124)
    before, after = (np.array([clean, faulty[0]]) - dark) / (white - dark)
    assert_allclose(after[1:], before[:-1])


def test_heat_raises_the_dark_current_and_is_reported():
    clean, faulty = with_fault("cap", kind="temperature", size=9)
    assert (faulty - clean).mean() == pytest.approx(150, rel=0.05)
    driver = lit()
    driver.bench.inject(Fault(kind="temperature", size=5))
    driver.bench.inject(Fault(kind="temperature", size=9))
    assert driver.read_frame(1).temperature_c == 34


def test_a_noise_fault_shows_on_a_noiseless_bench():
    clean, faulty = with_fault("cap", kind="noise", size=10)
    assert (faulty - clean).std() == pytest.approx(40, rel=0.15)


@pytest.mark.parametrize(
    ("kind", "error"), [("timeout", InstrumentTimeout), ("error", RuntimeError)]
)
def test_one_read_fails(kind, error):
    driver = lit()
    driver.bench.inject(Fault(kind=kind))
    with pytest.raises(error):
        driver.read_frame(1)
    assert driver.read_frame(1).counts.shape == (125,)


def test_an_unplugged_instrument_fails_until_cleared_and_reopened():
    driver = lit()
    driver.bench.inject(Fault(kind="unplug"))
    for call in (lambda: driver.read_frame(1), lambda: driver.set_lamp(True), driver.open):
        with pytest.raises(InstrumentError, match="unplugged"):
            call()
    driver.close()
    driver.bench.clear_faults()
    assert driver.open().serial == "SIMULATED"


def test_a_stall_ignores_the_timeout_and_blocks_no_client():
    driver = lit()
    driver.bench.inject(Fault(kind="stall"))
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(driver.read_frame, 0.001)
        try:
            assert not wait([reading], 0.1).done
            driver.bench.place("tile")
            assert [fault.kind for fault in driver.bench.state().faults] == ["stall"]
        finally:
            driver.bench.clear_faults()
        assert reading.result(30).counts.shape == (125,)


def test_a_stall_with_a_size_ends_by_itself():
    driver = lit()
    driver.bench.inject(Fault(kind="stall", size=0.01))
    driver.read_frame(0.001)
    assert driver.bench.state().faults == []


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "gremlin"},
        {"kind": "spike", "pixels": 3},
        {"kind": "spike", "frames": 0},
        {"kind": "noise", "size": float("inf")},
        {"kind": "saturate", "size": 2},
        {"kind": "unplug", "size": 1},
    ],
)
def test_impossible_faults_are_refused(fields):
    with pytest.raises(ValidationError):
        Fault(**fields)
