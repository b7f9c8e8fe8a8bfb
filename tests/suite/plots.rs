//! SVG plots, read back as XML.

use quick_xml::events::Event;
use quick_xml::{Reader, escape};
use quietbeam::error::Result;
use quietbeam::report::Format;
use serde_json::{Value, json};

use crate::support::job::{self, input};
use crate::support::signals;

const DATA: &str = "#6b6b6b";
const MEAN: &str = "#0072b2";
const LEFT_OUT: &str = "#e69f00";
const MEASURED: &str = "#d55e00";

/// What a plot holds.
#[derive(Default)]
struct Plot {
    bytes: usize,
    texts: Vec<String>,
    /// Each path inside a panel: the panel's number, its stroke's colour, and its pixels.
    paths: Vec<(usize, String, Vec<[f64; 2]>)>,
    /// The left, top, width and height of each.
    panels: Vec<[f64; 4]>,
    /// The width and the grey levels of each.
    images: Vec<(usize, Vec<u8>)>,
}

impl Plot {
    fn parse(svg: &str) -> Self {
        let (mut plot, mut reader, mut depth) =
            (Self { bytes: svg.len(), ..Self::default() }, Reader::from_str(svg), 0);
        loop {
            let tag = match reader.read_event().expect("the plot is well-formed XML") {
                Event::Eof => return plot,
                Event::Start(tag) | Event::Empty(tag) => tag,
                Event::End(_) => {
                    depth = depth.min(1);
                    continue;
                }
                _ => continue,
            };
            let get = |name: &str| {
                tag.try_get_attribute(name).unwrap().map_or(String::new(), |found| found.value.to_string())
            };
            match tag.name().as_ref() {
                "svg" => {
                    plot.panels.extend(
                        (depth > 0)
                            .then(|| ["x", "y", "width", "height"].map(|name| get(name).parse::<f64>().unwrap())),
                    );
                    depth += 1;
                }
                "path" if depth > 1 => plot.paths.push((plot.panels.len() - 1, get("stroke"), pixels(&get("d")))),
                "image" => plot.images.push(greys(&get("xlink:href"))),
                "text" => {
                    plot.texts.push(escape::unescape(&reader.read_text(tag.name()).unwrap()).unwrap().into_owned())
                }
                name => assert!(["title", "rect", "path"].contains(&name), "unexpected element {name}"),
            }
        }
    }

    /// The points drawn in a colour, as shares of their panel from its lower left.
    fn drawn(&self, panel: usize, colour: &str) -> Vec<[f64; 2]> {
        let [left, top, width, height] = self.panels[panel];
        let paths = self.paths.iter().filter(|path| path.0 == panel && path.1 == colour);
        paths.flat_map(|path| &path.2).map(|[x, y]| [(x - left) / width, 1.0 - (y - top) / height]).collect()
    }

    #[track_caller]
    fn assert_says(&self, words: &[&str]) {
        for word in words {
            assert!(self.texts.iter().any(|text| text.contains(word)), "{word:?} is not in {:?}", self.texts);
        }
    }
}

fn pixels(path: &str) -> Vec<[f64; 2]> {
    let steps: Vec<f64> = path.split(['m', ' ']).skip(1).map(|step| step.parse::<f64>().unwrap() / 50.0).collect();
    let walk = |at: &mut [f64; 2], step: &[f64]| {
        *at = [at[0] + step[0], at[1] + step[1]];
        Some(*at)
    };
    steps.chunks(2).scan([0.0; 2], walk).collect()
}

fn greys(address: &str) -> (usize, Vec<u8>) {
    let bytes = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, address.split_once(',').unwrap().1).unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().unwrap();
    let mut greys = vec![0; reader.output_buffer_size().unwrap()];
    (reader.next_frame(&mut greys).unwrap().width as usize, greys)
}

fn try_plot(name: &str, request: &Value, query: &str) -> Result<Plot> {
    let output = job::output(name, &input(request.to_string(), query), Format::Svg)?;
    Ok(Plot::parse(&String::from_utf8(output.pieces.concat()).unwrap()))
}

fn plot(name: &str, request: &Value, query: &str) -> Plot {
    try_plot(name, request, query).unwrap()
}

/// Counts with one peak, at a quarter of the way.
fn peak(points: usize, seed: u64) -> Vec<f64> {
    let truth =
        signals::linspace(0.0, 1.0, points).into_iter().map(|x| 20.0 + 200.0 * signals::line(x, 0.25, 0.05, 0.0));
    signals::counts(&truth.collect::<Vec<_>>(), &mut signals::rng(seed))
}

fn highest(points: &[[f64; 2]]) -> [f64; 2] {
    *points.iter().max_by(|a, b| a[1].total_cmp(&b[1])).unwrap()
}

#[test]
fn a_plot_shows_data_mean_band_draws_and_residuals() {
    let plot = plot("denoise", &json!({"y": peak(300, 1), "samples": 20, "level": 0.683}), "include=derivative");
    plot.assert_says(&["data", "mean", "68.3% band", "8 of 20 realisations", "derivative", "residual"]);
    assert_eq!((plot.drawn(0, DATA).len(), plot.drawn(2, DATA).len()), (2 * 300, 2 * 300));
    assert!((highest(&plot.drawn(0, MEAN))[0] - 0.256).abs() < 0.01);
}

#[test]
fn labels_stay_text() {
    let label = "</text><script>a & \"b\"";
    let meta =
        json!({"title": format!("{label}\u{0}\u{ffff}"), "x_label": format!("x{label}"), "y_label": "y".repeat(9000)});
    let plot = plot("denoise", &json!({"y": peak(50, 1), "meta": meta}), "");
    plot.assert_says(&[&format!("{label}  "), &format!("x{label}"), "yyy…"]);
}

#[test]
fn a_long_scan_gives_a_small_plot_that_keeps_a_peak_one_row_wide() {
    let mut y = signals::counts(&vec![20.0; 200_000], &mut signals::rng(1));
    y[150_001] = 400.0;
    let plot = plot("denoise", &json!({"y": y, "samples": 8}), "prior.kind=spline");
    assert!(plot.bytes < 400_000, "{} bytes", plot.bytes);
    let [data, mean] = [DATA, MEAN].map(|colour| highest(&plot.drawn(0, colour)));
    assert!((data[0] - 0.744).abs() < 0.003 && (mean[0] - 0.744).abs() < 0.003 && mean[1] > 0.6, "{data:?} {mean:?}");
}

#[test]
fn the_order_of_the_rows_does_not_change_the_picture() {
    let (x, y) = (signals::linspace(0.0, 1.0, 300), peak(300, 1));
    let shuffled = |values: &[f64]| (0..300).map(|row| values[row * 7 % 300]).collect::<Vec<_>>();
    let plots = [json!({"x": x, "y": y}), json!({"x": shuffled(&x), "y": shuffled(&y)})];
    let [sorted, mixed] = plots.map(|request| plot("denoise", &request, "").drawn(0, MEAN));
    assert_eq!(sorted, mixed);
}

#[test]
fn left_out_rows_are_marked_and_do_not_stretch_the_axis() {
    let mut y = peak(300, 1);
    (y[200], y[250]) = (1e9, f64::NAN);
    let plot = plot("denoise", &json!({"y": y}), "exclude=200:200");
    plot.assert_says(&["left out (masked, missing value)"]);
    let crosses = plot.drawn(0, LEFT_OUT);
    assert!(crosses.len() == 8 && crosses.iter().all(|[_, y]| (0.0..0.03).contains(y) || (0.97..1.0).contains(y)));
    assert!(highest(&plot.drawn(0, MEAN))[1] > 0.8);
}

#[test]
fn log_axes_straighten_a_power_law() {
    let x: Vec<f64> = signals::linspace(-4.0, 0.0, 200).into_iter().map(|power| 10_f64.powf(power)).collect();
    let y: Vec<f64> =
        x.iter().zip(signals::noisy(&[1.0; 200], 0.01, &mut signals::rng(1))).map(|(x, n)| n / (x * x)).collect();
    let plot = plot("denoise", &json!({"x": x, "y": y}), "log=x,y");
    plot.assert_says(&["10⁻³", "10⁶"]);
    assert!(plot.drawn(0, MEAN).iter().all(|[x, y]| (y - 0.5 + 0.931 * (x - 0.5)).abs() < 0.02));

    let negative = json!({"y": peak(50, 1).iter().map(|y| -y).collect::<Vec<_>>()});
    assert_eq!(try_plot("denoise", &negative, "log=y").err().unwrap().field.unwrap(), "log");
}

#[test]
fn ticks_stay_distinct_in_any_unit() {
    for (offset, unit) in [(0.0, 1e-14), (1.7e9, 0.01), (-3e20, 1e18), (0.0, 1e-50), (1e8, 1.0)] {
        let x: Vec<f64> = (0..100).map(|row| offset + unit * f64::from(row)).collect();
        let texts = plot("denoise", &json!({"x": x, "y": peak(100, 1)}), "").texts;
        let mut ticks: Vec<&String> =
            texts.iter().rev().skip(1).take_while(|text| !text.contains("residual")).collect();
        let count = ticks.len();
        ticks.dedup();
        assert!(count >= 2 && ticks.len() == count && ticks.iter().all(|tick| tick.len() < 16), "{texts:?}");
    }
}

#[test]
fn the_smallest_and_flattest_scans_have_plots() {
    for y in [vec![5.0], vec![0.0; 40], vec![7.25; 40], vec![1.0, 2.0]] {
        let plot = plot("denoise", &json!({"y": y}), "");
        let dots = plot.drawn(0, DATA);
        assert!(
            dots.len() == 2 * y.len() && dots.as_flattened().iter().all(|share| (0.0..=1.0).contains(share)),
            "{y:?}"
        );
    }
}

#[test]
fn a_bright_scan_is_a_dark_stripe_that_the_simulation_lacks() {
    let mut scans: Vec<Vec<f64>> = (0..8).map(|seed| peak(1000, seed)).collect();
    scans[7] = signals::counts(&scans[7].iter().map(|y| 2.0 * y).collect::<Vec<_>>(), &mut signals::rng(9));
    let plot = plot("repeats", &json!({"scans": scans, "holdout": 2}), "");
    plot.assert_says(&["Simulated independent noise", "row by row", "mean of 8 scans", "first scans, denoised"]);
    let top_row =
        |(width, greys): &(usize, Vec<u8>)| signals::mean(greys[..*width].iter().map(|&grey| f64::from(grey)));
    let tops: Vec<f64> = plot.images.iter().map(top_row).collect();
    assert!(
        tops[0] < 30.0 && tops[2] < 30.0 && (tops[1] - 127.0).abs() < 20.0 && (tops[3] - 127.0).abs() < 20.0,
        "{tops:?}"
    );
}

#[test]
fn a_batch_plots_each_result_or_its_problem() {
    let plot = plot("batch", &json!({"requests": [{"y": peak(80, 1), "meta": {"title": "Fe"}}, {"sampels": 1}]}), "");
    plot.assert_says(&["Request 0: Fe", "Request 1: the request has no data"]);
    assert_eq!(plot.panels.len(), 1);
}

#[test]
fn measurements_are_drawn_where_they_were_made() {
    let query = "measure=peak&measure=integral&measure.from=200&measure.to=250&measure=edge&measure.from=150&next=2";
    let plot = plot("denoise", &json!({"y": peak(300, 1)}), query);
    plot.assert_says(&["position 7", "fwhm 1", " ± ", "integral ", "no edge found", "window", "measure next"]);
    let (top, marked) = (highest(&plot.drawn(0, MEAN)), highest(&plot.drawn(0, MEASURED)));
    assert!((top[0] - marked[0]).abs() < 0.005 && (top[1] - marked[1]).abs() < 0.01, "{top:?} {marked:?}");
}

fn matern(length_scale: f64) -> Value {
    json!({"kind": "matern", "nu": 1.5, "amplitude": 50, "length_scale": length_scale})
}

#[test]
fn the_toolbox_has_plots_and_tables() {
    let (y, signal) = (peak(120, 1), matern(10.0));
    let wiener = json!({"y": y, "sigma": 5, "signal": signal, "samples": 2, "exclude": [[60, 70]]});
    plot("wiener", &wiener, "").assert_says(&["realisations", "left out", "residual"]);
    assert_eq!(job::csv("wiener", &wiener, "").names.join(","), "x,mean,lower,upper,sd,y,excluded,sample_1,sample_2");

    let placed = json!({"name": "echo", "signal": signal, "size": 20, "placements": [{"offset": 20, "weight": 1}]});
    let deblend = json!({"y": y, "sigma": 5, "components": [{"name": "slow", "signal": matern(90.0)}, placed]});
    let figure = plot("deblend", &deblend, "");
    figure.assert_says(&["slow", "row of echo"]);
    assert_eq!(figure.panels.len(), 4);
    let (csv, reply) = (job::csv("deblend", &deblend, ""), job::post("deblend", deblend).unwrap());
    assert_eq!(csv.numbers("echo_mean")[..20], job::numbers(&reply["components"][1]["mean"]));
    assert!(csv.numbers("echo_x")[20].is_nan());

    let simulate = json!({"size": 90, "signal": signal, "samples": 2, "noise": {"kind": "diagonal", "variance": 4}});
    assert_eq!(plot("simulate", &simulate, "").drawn(0, MEAN).len(), 90);
    assert_eq!(job::csv("simulate", &simulate, "").names.join(","), "x,sample_1,sample_2,data_1,data_2");

    let models = json!([{"name": "rough", "signal": signal}, {"name": "=smooth", "signal": matern(900.0)}]);
    let compare = json!({"y": y, "sigma": 5, "models": models});
    plot("compare", &compare, "").assert_says(&["=smooth", "1.000; highest evidence", "ln Bayes factor −"]);
    assert_eq!(job::csv("compare", &compare, "").words("name"), ["rough", "'=smooth"]);
}

#[test]
fn lines_and_background_are_drawn_and_listed() {
    let request = json!({"y": peak(300, 1), "include": ["lines"]});
    let plot = plot("denoise", &request, "");
    plot.assert_says(&["background", "lines"]);
    let (drawn, top) = (plot.drawn(0, "#009e73"), highest(&plot.drawn(0, MEAN)));
    assert!(highest(&drawn)[1] < 0.25 && (drawn[drawn.len() - 1][0] - top[0]).abs() < 0.005);

    let (csv, reply) = (job::csv("denoise", &request, ""), job::post("denoise", request.clone()).unwrap());
    assert_eq!(csv.names[..5], ["position", "position_sd", "position_lower", "position_upper", "height"]);
    assert_eq!(json!(csv.numbers("area_sd")), json!([reply["lines"][0]["area"]["sd"]]));
    let joined = job::csv("denoise", &request, "measure=integral&next=1");
    assert_eq!(joined.words("kind"), ["integral", "line", "line", "line", "line", "next"]);
}

#[test]
fn the_gibbs_prior_shows_its_length_scale() {
    let plot = plot("denoise", &json!({"y": peak(150, 1)}), "prior=gibbs");
    plot.assert_says(&["length scale"]);
    assert_eq!(plot.drawn(2, MEAN).len(), 150);
}
