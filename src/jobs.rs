//! The table of jobs, from which the routes, the subcommands and the queue are all made.

use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use crate::analysis::Job;
use crate::analysis::batch::Batch;
use crate::analysis::compare::Compare;
use crate::analysis::deblend::Deblend;
use crate::analysis::denoise::Denoise;
use crate::analysis::inspect::Inspect;
use crate::analysis::repeats::Repeats;
use crate::analysis::simulate::Simulate;
use crate::analysis::wiener::Wiener;
use crate::error::Result;
use crate::progress::Progress;
use crate::report::{self, Format, Output, PlotOptions, Report};
use crate::request::Fields;

/// A job with its types erased.
pub struct Kind {
    pub name: &'static str,
    /// The forms that its reply can take.
    pub formats: &'static [Format],
    /// The one that the command line gives by default.
    pub printed: Format,
    /// Reads and validates a request. Fails on any field that is left over.
    pub prepare: fn(Fields, Format) -> Result<Task>,
    pub schemas: fn() -> Schemas,
    pub files: Files,
}

/// What the command line does with a job's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    /// Each is a request of its own, whose reply is saved as `NAME.suffix.FORMAT`.
    Each { suffix: &'static str },
    /// They make one request.
    Together,
    /// As `Each`, but options alone can make a request.
    Optional { suffix: &'static str },
}

impl Kind {
    pub const fn of<J: Job<Reply: Report>>(files: Files) -> Self {
        Self {
            name: J::NAME,
            formats: J::Reply::FORMATS,
            printed: J::Reply::PRINTED,
            prepare: prepare::<J>,
            schemas: schemas::<J>,
            files,
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        JOBS.iter().find(|kind| kind.name == name)
    }
}

pub struct Schemas {
    /// The names, among `components`, of the request and the reply.
    pub request: String,
    pub reply: String,
    pub components: Vec<(String, RefOr<Schema>)>,
}

type Work = Box<dyn FnOnce(&Progress) -> Result<Output> + Send>;

/// A validated request, ready to run.
pub struct Task {
    /// Roughly how many seconds one core needs.
    pub cost: f64,
    work: Work,
}

impl Task {
    pub fn run(self, progress: &Progress) -> Result<Output> {
        (self.work)(progress)
    }
}

pub static JOBS: &[Kind] = &[
    Kind::of::<Denoise>(Files::Each { suffix: "denoised" }),
    Kind::of::<Batch>(Files::Each { suffix: "batch" }),
    Kind::of::<Wiener>(Files::Each { suffix: "filtered" }),
    Kind::of::<Deblend>(Files::Each { suffix: "deblended" }),
    Kind::of::<Simulate>(Files::Optional { suffix: "simulated" }),
    Kind::of::<Compare>(Files::Each { suffix: "compared" }),
    Kind::of::<Repeats>(Files::Together),
    Kind::of::<Inspect>(Files::Each { suffix: "inspected" }),
];

fn prepare<J: Job<Reply: Report>>(mut fields: Fields, format: Format) -> Result<Task> {
    if !J::Reply::FORMATS.contains(&format) {
        return Err(report::not_offered(format, J::Reply::FORMATS));
    }
    if format == Format::Svg && J::Reply::PLOTS_RESIDUALS {
        fields.include("residuals");
    }
    let plot = if has_plot::<J>() { PlotOptions::read(&mut fields)? } else { PlotOptions::default() };
    let job = fields.read_all(J::read)?;
    Ok(Task { cost: job.cost(), work: Box::new(move |progress| job.run(progress)?.output(format, &plot)) })
}

fn has_plot<J: Job<Reply: Report>>() -> bool {
    J::Reply::FORMATS.contains(&Format::Svg)
}

fn schemas<J: Job<Reply: Report>>() -> Schemas {
    fn add<T: ToSchema>(components: &mut Vec<(String, RefOr<Schema>)>) -> String {
        components.push((T::name().into_owned(), T::schema()));
        T::schemas(components);
        T::name().into_owned()
    }
    let mut components = Vec::new();
    let (request, reply) = (add::<J>(&mut components), add::<J::Reply>(&mut components));
    if has_plot::<J>() {
        PlotOptions::schemas(&mut components);
        match (&mut components[0].1, PlotOptions::schema()) {
            (RefOr::T(Schema::AllOf(request)), plot) => request.items.push(plot),
            (RefOr::T(Schema::Object(request)), RefOr::T(Schema::Object(plot))) => {
                request.properties.extend(plot.properties)
            }
            _ => unreachable!("a request is a struct"),
        }
    }
    Schemas { request, reply, components }
}
