//! The compare job: the evidence for each of several models of one scan.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::gaussian::checks::{check_count, check_names};
use super::gaussian::{Problem, Source};
use super::{Job, Provenance, Record};
use crate::error::{Error, Result};
use crate::fit::kernel::Integral;
use crate::limits;
use crate::linalg::dense::within_budget;
use crate::numbers::PerRow;
use crate::posterior::Solver;
use crate::prior::covariance::{Covariance, Free, Range};
use crate::progress::Progress;
use crate::random;
use crate::request::{Fields, ScanFields};
use crate::scan::{Rows, Scan};
use crate::warning::{Caveat, Warning};

/// An error in ln evidence that is worth a warning.
const UNCERTAIN: f64 = 0.1;
/// The most numbers that the models may copy from a shared noise: 1 GiB.
const MOST_COPIED: usize = 1 << 27;

/// Compares models of a scan by their evidence: Bayes factors, and the probability of each.
#[derive(Debug, ToSchema)]
pub struct Compare {
    #[serde(flatten)]
    #[schema(value_type = ScanFields)]
    scan: Scan,
    #[serde(flatten)]
    options: CompareOptions,
    #[serde(skip)]
    candidates: Vec<Candidate>,
}

#[derive(Debug, Deserialize, ToSchema)]
pub struct CompareOptions {
    /// Each parameter of a model is a number, or a range with a prior, which is integrated over.
    models: Vec<ComparedModel>,
    /// The noise of the models that give none. Default: sigma².
    noise: Option<Covariance>,
    /// The seed of the integration. Default: from a hash of the input.
    seed: Option<u64>,
    #[serde(default)]
    solver: Solver,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ComparedModel {
    name: String,
    signal: Covariance,
    /// The signal's prior mean: a number, or one for each row. Default 0.
    mean: Option<PerRow>,
    /// The covariance of the noise in y.
    noise: Option<Covariance>,
    /// Its prior probability, up to a common factor. Give one for every model, or for none to make them equal.
    probability: Option<f64>,
}

#[derive(Debug)]
struct Candidate {
    problem: Problem,
    /// The prior of each free parameter.
    ranges: Vec<Range>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct CompareReply {
    /// In the request's order.
    pub models: Vec<ModelEvidence>,
    #[serde(flatten)]
    pub record: Record,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct ModelEvidence {
    pub name: String,
    /// ln p(y | model).
    pub log_evidence: f64,
    /// The standard error of its integral: 0 if no parameter has a range.
    pub log_evidence_error: f64,
    /// Against the model with the highest evidence, so never above 0.
    pub log_bayes_factor: f64,
    /// p(model | y).
    pub probability: f64,
}

impl CompareOptions {
    fn check_probabilities(&self) -> Result<()> {
        let given = self.models.iter().any(|model| model.probability.is_some());
        match self.models.iter().position(|model| given && !model.probability.is_some_and(|p| p > 0.0)) {
            Some(index) => Err(Error::invalid(
                format!("models.{index}.probability"),
                format!("models.{index}.probability must be positive; give one for every model, or for none"),
            )),
            None => Ok(()),
        }
    }

    /// Evidences compare only on the same rows. So if any model takes sigma for its noise, none sees a row without one.
    fn common_rows(&self, scan: &Scan) -> Result<Rows> {
        Problem::rows(scan, self.noise.is_none() && self.models.iter().any(|model| model.noise.is_none()))
    }

    fn candidate(&mut self, index: usize, scan: &Scan, rows: &Rows) -> Result<Candidate> {
        let (model, prefix) = (&mut self.models[index], format!("models.{index}."));
        let noise_field = if model.noise.is_some() { format!("{prefix}noise") } else { "noise".to_owned() };
        let noise = model.noise.take().or_else(|| self.noise.clone());
        let source = Source { prefix, signal: &mut model.signal, mean: model.mean.take(), grid: None };
        let problem = Problem::on_rows(scan, rows, vec![source], noise, &noise_field, self.solver)?;
        Ok(Candidate { ranges: problem.landscape.free.iter().map(prior).collect::<Result<_>>()?, problem })
    }
}

fn prior(free: &Free) -> Result<Range> {
    free.range.ok_or_else(|| {
        let detail = format!(
            r#"{} is not given, and evidence needs a proper prior; give a number, or a range such as {{"between": [0.1, 10]}}"#,
            free.field
        );
        Error::invalid(&free.field, detail)
    })
}

impl Candidate {
    fn integrate(&self, index: usize, seed: u64, progress: &Progress) -> Result<Integral> {
        let integral = within_budget(self.problem.entries(), progress, || {
            self.problem.check_definite(progress)?;
            // Every model has the same stream, so that alike models err alike, and their order does not matter.
            self.problem.landscape.integrate(&self.ranges, &mut random::stream(seed, 0), progress)
        })?;
        if !integral.log_evidence.is_finite() {
            let detail = format!(
                "under models.{index} some rows have so little noise that others fix them, so y has no density; give it more noise"
            );
            return Err(Error::invalid(format!("models.{index}.noise"), detail));
        }
        Ok(integral)
    }
}

fn doubt(name: &str, integral: &Integral) -> Option<Warning> {
    let why = match integral {
        Integral { incomplete: true, .. } => {
            "leaves out part of its prior, where its noise is too small to compute with"
        }
        Integral { error, .. } if *error > UNCERTAIN => "is uncertain, and may be more so than its stated error",
        _ => return None,
    };
    Some(Warning::new(Caveat::EvidenceUncertain, format!("The evidence for {name:?} {why}. Narrow its ranges.")))
}

impl Job for Compare {
    const NAME: &'static str = "compare";

    type Reply = CompareReply;

    fn read(fields: &mut Fields) -> Result<Self> {
        let (mut options, scan): (CompareOptions, _) = (fields.take()?, fields.scan()?);
        check_names("models", options.models.iter().map(|model| model.name.as_str()))?;
        // Each model holds its own copy of the rows, and of a shared noise.
        check_count("models", "rows over all its models", options.models.len() * scan.y.len(), 10 * limits::POINTS)?;
        let sharing = options.models.iter().filter(|model| model.noise.is_none()).count();
        let copied = sharing * options.noise.as_ref().map_or(0, Covariance::array_numbers);
        check_count("noise", "numbers of `noise` over all its models", copied, MOST_COPIED)?;
        options.check_probabilities()?;
        let rows = options.common_rows(&scan)?;
        let candidates = (0..options.models.len()).map(|index| options.candidate(index, &scan, &rows));
        Ok(Self { candidates: candidates.collect::<Result<_>>()?, scan, options })
    }

    fn cost(&self) -> f64 {
        self.candidates.iter().map(|candidate| candidate.problem.landscape.integral_seconds()).sum()
    }

    fn run(self, progress: &Progress) -> Result<CompareReply> {
        let Self { scan, options, mut candidates } = self;
        let (provenance, count) = (Provenance::new(scan.digest(), options.seed), candidates.len() as f64);
        let integrate = |(index, candidate): (usize, &Candidate)| {
            candidate.integrate(
                index,
                provenance.seed,
                &progress.part(index as f64 / count, (index + 1) as f64 / count),
            )
        };
        let integrals: Vec<Integral> = candidates.iter().enumerate().map(integrate).collect::<Result<_>>()?;

        let best = integrals.iter().map(|integral| integral.log_evidence).fold(f64::NEG_INFINITY, f64::max);
        let odds = |model: &ComparedModel, integral: &Integral| {
            model.probability.unwrap_or(1.0) * (integral.log_evidence - best).exp()
        };
        let total: f64 = options.models.iter().zip(&integrals).map(|(model, integral)| odds(model, integral)).sum();
        let sigma_unused = candidates.iter().all(|candidate| !candidate.problem.warnings.is_empty());
        let first = candidates.swap_remove(0).problem;
        let log_jacobian = first.log_jacobian(&scan);
        let mut warnings = if sigma_unused { first.warnings } else { Vec::new() };
        warnings
            .extend(options.models.iter().zip(&integrals).filter_map(|(model, integral)| doubt(&model.name, integral)));
        let models = options.models.into_iter().zip(integrals).map(|(model, integral)| ModelEvidence {
            log_evidence: integral.log_evidence + log_jacobian,
            log_evidence_error: integral.error,
            log_bayes_factor: integral.log_evidence - best,
            probability: odds(&model, &integral) / total,
            name: model.name,
        });
        Ok(CompareReply { models: models.collect(), record: Record::new(&scan, provenance, first.excluded, warnings) })
    }
}
