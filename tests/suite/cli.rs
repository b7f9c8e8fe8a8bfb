//! The command line, through the real binary.

use std::fs::{self, File};
use std::process::Stdio;

use quietbeam::jobs::JOBS;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::job::{self, Csv};
use crate::support::server::quietbeam;
use crate::support::signals;

/// A scratch folder, in which commands run.
struct Folder(TempDir);

struct Ran {
    code: i32,
    out: String,
    errors: String,
}

impl Folder {
    /// Each file holds its own noisy copy of one pattern.
    fn with(names: &[&str]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        for (seed, name) in names.iter().enumerate() {
            let (x, y) = scan(seed as u64);
            folder.write(name, &x.iter().zip(y).map(|(x, y)| format!("{x} {y}\n")).collect::<String>());
        }
        folder
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.0.path().join(name).exists()
    }

    /// `line` is split at spaces. It may end in `< FILE`.
    fn run(&self, line: &str) -> Ran {
        let (line, stdin) = match line.split_once(" < ") {
            Some((line, name)) => (line, File::open(self.0.path().join(name)).unwrap().into()),
            None => (line, Stdio::null()),
        };
        let output = quietbeam().args(line.split(' ')).current_dir(&self.0).stdin(stdin).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().unwrap(), out, errors }
    }

    #[track_caller]
    fn succeed(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!(ran.code, 0, "{}", ran.errors);
        ran.out
    }

    #[track_caller]
    fn fail(&self, line: &str, code: i32, naming: &str) {
        let ran = self.run(line);
        assert_eq!((ran.code, ran.out.as_str()), (code, ""), "{}", ran.errors);
        assert!(ran.errors.contains(naming), "{:?} should name {naming:?}", ran.errors);
    }
}

fn scan(seed: u64) -> (Vec<f64>, Vec<f64>) {
    let (x, truth) = signals::pattern(400, 50.0, &mut signals::rng(100));
    (x, signals::counts(&truth, &mut signals::rng(seed)))
}

#[test]
fn one_file_gives_the_services_numbers_as_csv() {
    let (folder, (x, y)) = (Folder::with(&["a.xy"]), scan(0));
    let out = folder.succeed("denoise a.xy");
    let reply = job::post("denoise", json!({"x": x, "y": y})).unwrap();
    assert!(out.starts_with("x,mean,lower,upper,sd,y"));
    assert_eq!(Csv::parse(out.as_bytes()).numbers("mean"), job::numbers(&reply["mean"]));
    assert_eq!(folder.succeed("denoise - --threads 1 < a.xy"), out);
}

#[test]
fn options_are_named_as_in_a_request() {
    let line = "denoise --samples 2 --include derivative,residuals a.xy --noise.model gaussian --x-max 90 --x_min=-5 \
                --exclude -1:13 --meta.run-name 7a --format json";
    let reply: Value = serde_json::from_str(&Folder::with(&["a.xy"]).succeed(line)).unwrap();
    assert_eq!((reply["samples"].as_array().unwrap().len(), &reply["noise"]["model"]), (2, &json!("gaussian")));
    assert!(reply["derivative"].is_object() && reply["residuals"].is_array());
    assert_eq!(reply["excluded"]["masked"].as_array().unwrap().len(), 5 + 29);
    assert_eq!(reply["meta"]["run-name"], "7a");
}

#[test]
fn measurements_take_their_options_in_the_order_typed() {
    let line = "denoise a.xy --measure integral --measure.from 20 --measure.to 30 --measure peak --measure.from 15";
    let csv = Csv::parse(Folder::with(&["a.xy"]).succeed(line).as_bytes());
    assert_eq!(csv.words("kind")[..2], ["integral", "peak"]);
    assert_eq!((&csv.numbers("from")[..2], &csv.numbers("to")[..2]), (&[20.0, 15.0][..], &[30.0, 96.0][..]));
}

#[test]
fn warnings_and_left_out_rows_go_to_stderr() {
    let ran = Folder::with(&["a.xy"]).run("denoise a.xy --exclude 20:21 --at 500");
    assert_eq!((ran.code, ran.out.lines().count()), (0, 2));
    assert!(
        ran.errors.contains("warning: ") && ran.errors.contains("note: 5 rows left out (masked)"),
        "{}",
        ran.errors
    );
}

#[test]
fn several_files_go_to_a_folder_and_one_bad_one_stops_nothing() {
    let folder = Folder::with(&["a.xy", "run/b.dat", "scan.001", "scan.002"]);
    folder.write("bad.txt", "no\nnumbers\n");
    folder.fail("denoise a.xy bad.txt run/b.dat scan.001 scan.002 --out new/out", 1, "error: bad.txt: ");
    for (input, output) in [("a.xy", "a"), ("run/b.dat", "b"), ("scan.002", "scan.002")] {
        assert_eq!(folder.read(&format!("new/out/{output}.denoised.csv")), folder.succeed(&format!("denoise {input}")));
    }
    assert!(!folder.has("new/out/bad.denoised.csv"));
}

#[test]
fn outputs_that_would_collide_or_replace_an_input_are_refused_first() {
    let folder = Folder::with(&["a.xy", "b.xy", "other/B.dat", "b.denoised.csv"]);
    let before = folder.read("b.denoised.csv");
    folder.fail("denoise a.xy b.xy", 1, "--out");
    folder.fail("denoise a.xy b.xy other/B.dat --out out", 1, "both be written");
    for out in [".", "other/..", "new/.."] {
        folder.fail(&format!("denoise a.xy b.xy b.denoised.csv --out {out}"), 1, "replace the input b.denoised.csv");
    }
    assert!(!folder.has("out/a.denoised.csv") && !folder.has("a.denoised.csv"));
    assert_eq!(folder.read("b.denoised.csv"), before);
}

#[test]
fn mistakes_are_named() {
    let folder = Folder::with(&["a.xy"]);
    folder.fail("denoise a.xy --sampels 3", 2, "--samples");
    folder.fail("denoise a.xy --noise.modle poisson", 1, "noise.modle");
    folder.fail("denoise a.xy --level 95", 1, "level");
    folder.fail("denoise gone.xy", 1, "gone.xy cannot be read");
    folder.fail("denoise", 2, "FILE");
    folder.fail("batch a.xy --format csv", 2, "json");
}

#[test]
fn repeats_takes_its_files_together() {
    let ran = Folder::with(&["a.xy", "b.xy", "c.xy"]).run("repeats a.xy b.xy c.xy");
    assert_eq!(Csv::parse(ran.out.as_bytes()).names, ["x", "y", "sigma"]);
    assert!(ran.errors.starts_with("note: "), "{}", ran.errors);
}

#[test]
fn simulate_needs_no_file() {
    let line =
        "simulate --size 50 --samples 2 --signal matern --signal.nu 1.5 --signal.amplitude 1 --signal.length_scale 5";
    let csv = Csv::parse(Folder::with(&[]).succeed(line).as_bytes());
    assert_eq!((csv.names.join(","), csv.numbers("x").len()), ("x,sample_1,sample_2".to_owned(), 50));
}

#[test]
fn every_job_has_help_from_its_schema() {
    let folder = Folder::with(&[]);
    let overview = folder.succeed("--help");
    for kind in JOBS {
        assert!(overview.contains(&format!("\n  {} ", kind.name)));
        assert!(folder.succeed(&format!("{} --help", kind.name)).contains("--format"));
    }
    let help = folder.succeed("denoise --help");
    assert!(["--noise.model", "poisson", "--y_column", "--log"].iter().all(|word| help.contains(word)), "{help}");
}
