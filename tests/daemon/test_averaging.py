import tracemalloc

import numpy as np
import pytest

from nird.measurement.averaging import FrameAverage
from nird.measurement.rolling import RollingMean
from nird_drivers.base import Frame

FULL_SCALE = 65535


def average(frames):
    buffer = FrameAverage(len(frames), len(frames[0]), FULL_SCALE)
    for counts in frames:
        buffer.add(Frame(counts))
    return buffer.result()


def noisy(frames, pixels=125):
    return np.random.default_rng(frames).normal(np.linspace(2e3, 5e4, pixels), 5, (frames, pixels))


@pytest.mark.parametrize("count", [3, 4, 5, 31, 32, 33, 65, 1000, 1057])
@pytest.mark.parametrize("pixels", [5, 125])
def test_mean_and_standard_error_are_numpys(count, pixels):
    frames = noisy(count, pixels)
    result = average(frames)
    assert result.rejected_share == 0
    np.testing.assert_allclose(result.counts, frames.mean(axis=0), rtol=1e-13)
    expected = frames.std(axis=0, ddof=1) / np.sqrt(count)
    np.testing.assert_allclose(result.noise_counts, expected, rtol=1e-3)


@pytest.mark.parametrize("count", [3, 4, 8, 32, 33, 100])
@pytest.mark.parametrize("height", [-1500, 400, FULL_SCALE])
def test_a_spike_is_left_out_of_its_own_pixels_only(count, height):
    frames = noisy(count)
    clean = frames.copy()
    clean[-1, 40:43] = np.nan
    frames[-1, 40:43] = np.minimum(frames[-1, 40:43] + height, FULL_SCALE)
    result = average(frames)
    np.testing.assert_allclose(result.counts, np.nanmean(clean, axis=0), rtol=1e-13)
    assert result.rejected_share == pytest.approx(3 / frames.size)
    assert not result.saturated.any()


def test_whole_frames_of_garbage_are_left_out():
    frames = noisy(32)
    frames[[0, 9, 10]] = 0
    expected = np.delete(frames, [0, 9, 10], axis=0).mean(axis=0)
    np.testing.assert_allclose(average(frames).counts, expected, rtol=1e-13)


def test_saturation_is_found_by_level_and_by_the_devices_word():
    frames = noisy(8)
    frames[:, 7] = FULL_SCALE
    buffer = FrameAverage(8, 125, FULL_SCALE)
    for index, counts in enumerate(frames):
        buffer.add(Frame(counts, saturated=np.arange(125) == 90 if index == 2 else None))
    assert np.flatnonzero(buffer.result().saturated).tolist() == [7, 90]


def test_memory_does_not_grow_with_the_frames():
    frame = Frame(noisy(1, 700)[0])

    def peak_bytes(count):
        tracemalloc.start()
        buffer = FrameAverage(count, 700, FULL_SCALE)
        for _ in range(count):
            buffer.add(frame)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(6400) < 1.2 * peak_bytes(64)


def test_the_rolling_mean_keeps_the_latest_eight_recent_frames():
    rolling = RollingMean()
    assert rolling.view(FULL_SCALE) is None
    for step in range(20):
        rolling.add(Frame(np.full(3, float(step))), now_s=step / 100)
    assert rolling.view(FULL_SCALE).counts.tolist() == [15.5] * 3
    rolling.add(Frame(np.array([1.0, 2.0, FULL_SCALE])), now_s=60)
    view = rolling.view(FULL_SCALE)
    assert (view.counts[0], view.frames, view.saturated.tolist()) == (1, 1, [False, False, True])
