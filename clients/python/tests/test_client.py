import json
import pickle
import time

import numpy as np
import pytest
from conftest import KEY, relay
from matplotlib.figure import Figure

import quietbeam

SMOOTH = {"kind": "matern", "nu": 1.5, "amplitude": 2, "length_scale": 15}
ROUGH = {"kind": "matern", "nu": 0.5, "amplitude": 0.2, "length_scale": 2}


def legend(result):
    ax = result.plot(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    assert ax.has_data()
    return ax.get_legend_handles_labels()[1]


def test_arrays_go_in_and_come_out(client, scan):
    x, y, truth = scan
    y = np.ma.masked_array(y.astype(float), np.arange(len(y)) == 5)
    y[9] = np.nan
    result = client.denoise(x=x, y=y, samples=np.int64(3), include=["derivative", "residuals"], meta={"title": "$_^$"})
    assert np.mean((result.lower < truth) & (truth < result.upper)) > 0.85
    assert result.excluded == {"missing": [5, 9]}
    assert np.flatnonzero(np.isnan(result.residuals)).tolist() == [5, 9]
    assert result.samples.shape == (3, 301)
    assert result.derivative.mean.shape == (301,)
    assert result.covariance is None
    assert legend(result) == ["data", "left out", "mean"]
    assert np.array_equal(pickle.loads(pickle.dumps(result)).mean, result.mean)


def test_what_is_left_out_does_not_set_a_plots_scale(client, scan):
    x, y, _ = scan
    ax = client.denoise.quietly(x=x, y=np.where(x > 23.1, 1e6, y), x_max=23.1).plot(Figure().add_subplot())
    assert 500 < ax.get_ylim()[1] < 700


def test_measurements_and_lines_are_typed_and_drawn(client, scan):
    x, y, _ = scan
    measure = [{"kind": "peak", "precision": {"position": 0.1}}, "peaks", "edge", {"kind": "integral", "to": 22}]
    result = client.denoise(x=x, y=y, measure=measure, next=2, include=["lines"])
    peak, peaks, edge, integral = result.measurements
    assert float(peak.position) == pytest.approx(23, abs=0.02)
    assert (peak.found, peak.enough, edge.found, edge.position) == (True, True, False, None)
    assert [round(each.position.mean) for each in peaks.peaks] == [23, 27]
    assert [round(line.position.mean) for line in result.lines] == [23, 27]
    assert (integral.window, integral.value.mean) == ((20, 22), pytest.approx(80, rel=0.1))
    assert result.background.mean == pytest.approx(40, rel=0.15)
    assert {"background", "lines", "next", f"peak at {peak.position}"} < set(legend(result))


@pytest.mark.parametrize(
    ("mean", "sd", "text"), [(23.00412, 0.0031, "23.0041 ± 0.0031"), (512.3, 14.2, "512 ± 14"), (5.0, 0, "5 ± 0")]
)
def test_an_estimate_prints_the_digits_that_count(mean, sd, text):
    assert repr(quietbeam.Estimate({"mean": mean, "sd": sd})) == text


def test_a_file_a_dataset_and_arrays_agree(client, scan, tmp_path):
    x, y, _ = scan
    path = tmp_path / "scan 1.csv"
    np.savetxt(path, np.c_[x, y], delimiter=",", header="angle,counts", comments="")
    (tmp_path / "scan.json").write_text(json.dumps({"x": x.tolist(), "y": y.tolist()}))
    expected, dataset = client.denoise(x=x, y=y, level=0.5), client.datasets.upload(path, y_column=2)
    for result in (
        client.denoise(path, level=0.5),
        client.denoise(tmp_path / "scan.json", level=0.5),
        client.denoise(path.read_bytes(), level=0.5, y_column="counts"),
        client.denoise(dataset=dataset.id, level=0.5),
    ):
        assert np.array_equal(result.upper, expected.upper)
        assert np.array_equal(result.data.y, y)
    assert client.inspect(path).format == client.denoise(path).source["format"]
    assert client.denoise.csv(path).startswith("x,mean,lower,upper,sd")
    assert "<svg" in client.denoise.svg(path)
    assert np.array_equal(client.datasets.get(dataset.id).x, x)
    client.datasets.delete(dataset.id)
    with pytest.raises(quietbeam.NotFound):
        client.datasets.get(dataset.id)


def test_lists_run_over_several_pages(client):
    ids = [client.datasets.upload(y=[1, 2, count]).id for count in range(55)]
    assert [dataset.id for dataset in client.datasets][:55] == ids[::-1]


def test_the_toolbox(client):
    noise = {"kind": "diagonal", "variance": 0.04}
    made = client.simulate(size=120, signal=SMOOTH, noise=noise, seed=1)
    y = made.data[0]
    filtered = client.wiener(y=y, signal=SMOOTH, sigma=0.2, include=["covariance"])
    assert np.std(filtered.mean - made.samples[0]) < 0.15
    assert np.diag(filtered.covariance) == pytest.approx(filtered.sd**2, rel=1e-3)
    named = [{"name": "smooth", "signal": SMOOTH}, {"name": "rough", "signal": ROUGH}]
    parts = client.deblend(y=y, sigma=0.2, components=named)
    assert sum(component.mean for component in parts.components) == pytest.approx(parts.total.mean, abs=1e-6)
    compared = client.compare(y=y, sigma=0.2, models=named)
    assert compared.models[0].probability > 0.99
    expected = [[], ["data", "mean"], ["data", "total", "smooth", "rough"], []]
    assert [legend(result) for result in (made, filtered, parts, compared)] == expected


def test_repeats_from_arrays_and_files(client, scan):
    x, _, truth = scan
    scans = np.random.default_rng(2).poisson(truth, (6, len(x)))
    report = client.repeats(x=x, scans=scans, holdout=2, include=["ranks"])
    assert report.exchangeable
    assert (report.ranks.shape, report.holdout.mean.shape, len(report.scans)) == ((6, 301), (301,), 6)
    files = ["".join(f"{a} {b}\n" for a, b in zip(x, y, strict=True)).encode() for y in scans]
    assert np.array_equal(client.repeats(*files).merged.y, report.merged.y)
    assert legend(report) == ["6 scans merged"]


def test_a_batch_keeps_a_failure_in_its_place(client, scan):
    good, bad = client.batch([{"y": scan[1]}, {"y": []}])
    assert good.mean.shape == (301,)
    assert isinstance(bad, quietbeam.InvalidRequest)


def test_a_stored_job_gives_the_direct_result(client, scan):
    job = client.denoise.submit(y=scan[1])
    expected = client.denoise(y=scan[1]).mean
    assert np.array_equal(job.result(timeout=60).mean, expected)
    assert np.array_equal(client.jobs.get(job.id).result().mean, expected)
    assert job.id in [done.id for done in client.jobs.with_status("done")]
    job.delete()
    with pytest.raises(quietbeam.NotFound):
        job.refresh()


def test_a_long_job_times_out_and_can_be_cancelled(client):
    y = np.random.default_rng(3).normal(size=6000)
    job = client.wiener.submit(y=y, signal={"kind": "cauchy"}, solver="dense")
    with pytest.raises(TimeoutError):
        job.result(timeout=0.05)
    job.cancel()
    with pytest.raises(quietbeam.NoResult):
        job.result()


def test_problems_are_exceptions_and_caveats_are_warnings(client, url, absent, scan):
    with pytest.raises(quietbeam.InvalidRequest, match="level") as raised:
        client.denoise(y=[1, 2], level=95)
    assert (raised.value.status, raised.value.field) == (422, "level")
    with pytest.raises(TypeError, match="by name"):
        client.denoise(scan[1])
    with pytest.raises(quietbeam.Denied):
        quietbeam.Client(url, api_key="wrong").denoise(y=[1, 2])
    with pytest.raises(quietbeam.Unreachable, match=absent):
        quietbeam.Client(absent, retry_for=0.3).denoise(y=[1, 2])
    with pytest.warns(quietbeam.QuietbeamWarning, match="extrapolated") as caught:
        client.denoise(y=scan[1], at=[1000])
    assert caught[0].filename == __file__


def test_retries_honour_retry_after(url, scan, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    with relay(url, lambda _: None if pauses else (503, {"Retry-After": "3"})) as address:
        assert quietbeam.Client(address, api_key=KEY).denoise(y=scan[1]).mean.shape == (301,)
    assert 3 <= pauses[0] < 4
    with relay(url, lambda _: (503, {"Retry-After": "600"})) as address, pytest.raises(quietbeam.Busy):
        quietbeam.Client(address).denoise(y=scan[1])


def test_a_job_whose_answer_was_lost_is_stored_once(client, url, scan):
    stored = []

    def lose_the_first_answer(forward):
        if not stored:
            stored.append(forward().json()["id"])
            return 502, {}

    with relay(url, lose_the_first_answer) as address:
        assert quietbeam.Client(address, api_key=KEY).denoise.submit(y=scan[1]).id == stored[0]
