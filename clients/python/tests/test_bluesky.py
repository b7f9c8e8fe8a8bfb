import threading

import numpy as np
import pytest
from bluesky import RunEngine, plans, preprocessors
from bluesky.callbacks.fitting import PeakStats
from bluesky.callbacks.mpl_plotting import plot_peak_stats
from conftest import KEY, peak, relay
from matplotlib.figure import Figure
from ophyd.sim import SynAxis, SynSignal

import quietbeam
from quietbeam.bluesky import LivePeak, NotAligned, align


@pytest.fixture(scope="module")
def engine():
    return RunEngine(call_returns_result=True, context_managers=[])


def beamline(rate, seed=0):
    """A motor, a counter that sees `rate(position)`, and a list of all the motor's moves."""
    motor, rng, moves = SynAxis(name="motor"), np.random.default_rng(seed), []
    motor.setpoint.subscribe(lambda value, **_: moves.append(value), run=False)
    return motor, SynSignal(lambda: rng.poisson(rate(motor.position)), name="det"), moves


def rocking_curve(position=0.7):
    return lambda x: 10 + 300 * peak(x, position, 0.8)


def test_the_callback_stands_in_for_peak_stats(engine, client):
    motor, det, _ = beamline(lambda x: 20000 * peak(x, 0.7, 1.5))
    live, stats = LivePeak("motor", "det", client), PeakStats("motor", "det")
    engine(plans.scan([det], motor, 5, -5, 81), [live, stats])
    assert live.peak.position.mean == pytest.approx(0.7, abs=4 * live.peak.position.sd)
    for name in ("cen", "com", "fwhm", "max"):
        assert live[name] == pytest.approx(stats[name], abs=0.07, rel=0.02)
    assert live.crossings == pytest.approx(np.sort(stats.crossings), abs=0.02)
    assert len(plot_peak_stats(live, Figure().add_subplot())["vlines"]) == 6


def test_noise_is_no_peak_and_an_earlier_run_is_forgotten(engine, client):
    live = LivePeak("motor", "det", client)
    for rate, found in [(rocking_curve(), True), (lambda x: 50, False)]:
        motor, det, _ = beamline(rate)
        engine(preprocessors.baseline_wrapper(plans.scan([det], motor, -5, 5, 41), [det, motor]), live)
        assert len(live.x_data) == 41
        assert (live.cen is not None, live.max is not None, live.error) == (found, found, None)
    engine(plans.count([det]), live)
    assert isinstance(live.error, LookupError)


def test_results_arrive_while_the_scan_runs(engine, client):
    arrived = threading.Event()
    motor, det, _ = beamline(lambda x: 50 if x < 0 or arrived.wait(30) else 0)
    live = LivePeak("motor", "det", client, on_result=lambda _: arrived.set())
    engine(plans.scan([det], motor, -5, 5, 11), live)
    assert live.y_data.min() > 0


def test_a_stuck_service_does_not_hold_up_the_scan(engine, url):
    (motor, det, _), released = beamline(rocking_curve()), threading.Event()
    with relay(url, lambda _: None if released.wait(60) else (500, {})) as address:
        live = LivePeak("motor", "det", quietbeam.Client(address, api_key=KEY), wait=0.05)
        assert engine(plans.scan([det], motor, -5, 5, 41), live).exit_status == "success"
        assert live.cen is None
        assert isinstance(live.error, TimeoutError)
        released.set()
        live._worker and live._worker.join(30)
        assert live.cen == pytest.approx(0.7, abs=0.1)


def test_an_absent_service_does_not_abort_the_scan(engine, absent):
    motor, det, _ = beamline(rocking_curve())
    live = LivePeak("motor", "det", quietbeam.Client(absent, retry_for=0))
    assert engine(plans.scan([det], motor, -5, 5, 21), live).exit_status == "success"
    assert live.cen is None
    assert isinstance(live.error, quietbeam.Unreachable)


@pytest.mark.parametrize(
    ("feature", "rate"),
    [
        ("peak", rocking_curve()),
        ("dip", lambda x: 900 - 700 * peak(x, 0.7, 1)),
        ("edge", lambda x: 320 + 300 * np.tanh(3 * (x - 0.7))),
    ],
)
def test_the_plan_moves_to_the_feature_within_its_range(engine, client, feature, rate):
    motor, det, moves = beamline(rate)
    found = engine(align([det], "det", motor, 4, -3, precision=0.01, feature=feature, client=client)).plan_result
    assert found.position.sd <= 0.01
    assert motor.position == pytest.approx(found.position.mean)
    assert found.position.mean == pytest.approx(0.7, abs=0.04)
    assert (len(moves), min(moves), max(moves)) == (found.points + 1, -3, 4)


def test_the_plan_finds_a_peak_that_its_first_pass_missed(engine, client):
    motor, det, _ = beamline(lambda x: 10 + 800 * peak(x, 1.25, 0.12))
    engine(align([det], "det", motor, -5, 5, precision=0.005, client=client))
    assert motor.position == pytest.approx(1.25, abs=0.02)


@pytest.mark.parametrize(("rate", "cause"), [(lambda x: 50, "no peak"), (rocking_curve(), "count longer")])
def test_the_plan_fails_rather_than_guess(engine, client, rate, cause):
    motor, det, moves = beamline(rate)
    with pytest.raises(NotAligned, match=cause):
        engine(align([det], "det", motor, -5, 5, precision=1e-4, max_points=30, client=client))
    assert len(moves) == 30


def test_the_plan_names_an_absent_service_or_field(engine, client, absent):
    motor, det, _ = beamline(rocking_curve())
    with pytest.raises(quietbeam.Unreachable):
        engine(align([det], "det", motor, -5, 5, precision=0.1, client=quietbeam.Client(absent, retry_for=0)))
    with pytest.raises(ValueError, match="'counts'; they give"):
        engine(align([det], "counts", motor, -5, 5, precision=0.1, client=client))


def test_the_plan_needs_half_the_points_of_an_even_scan(engine, client):
    rng, x = np.random.default_rng(4), np.linspace(-5, 5, 101)

    def even_error(position):
        result = client.denoise.quietly(x=x, y=rng.poisson(rocking_curve(position)(x)), measure=["peak"])
        return result.measurements[0].position.mean - position

    even = np.sqrt(np.mean([even_error(position) ** 2 for position in rng.uniform(-2, 2, 200)]))
    errors, points = [], []
    for seed, position in enumerate(rng.uniform(-2, 2, 50)):
        motor, det, _ = beamline(rocking_curve(position), seed)
        found = engine(align([det], "det", motor, -5, 5, precision=0.75 * even, client=client)).plan_result
        errors.append(motor.position - position)
        points.append(found.points)
    error = np.sqrt(np.mean(np.square(errors)))
    print(f"101 even points: {even:.4f}; {np.mean(points):.1f} chosen points (at most {max(points)}): {error:.4f}")
    assert error <= even
    assert np.mean(points) <= len(x) / 2
