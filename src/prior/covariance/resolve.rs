//! Validates a request's covariance, and flattens it into terms.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::spectrum::Spectrum;
use super::term::{Amplitude, Scalar, Window};
use super::{Covariance, CovarianceKind as Kind, Family, Free, Parameter, Profile, Role, Shape, Term};
use crate::error::{Code, Error, Result};
use crate::numbers::{Numbers, PerRow};

/// How far a matrix may be from symmetric, beside its largest entry: enough for one saved with seven digits.
const ASYMMETRY: f64 = 1e-6;
/// Beyond these, the products of squares that the solvers form would overflow.
pub const MAGNITUDES: std::ops::RangeInclusive<f64> = 1e-100..=1e100;

impl Kind {
    fn fields(self) -> &'static [&'static str] {
        match self {
            Self::Matrix => &["values"],
            Self::Diagonal => &["variance"],
            Self::Spectrum => &["power"],
            Self::SquaredExponential | Self::Gibbs => &["amplitude", "length_scale"],
            Self::Matern => &["amplitude", "length_scale", "nu"],
            Self::PoweredExponential => &["amplitude", "length_scale", "power"],
            Self::Cauchy => &["amplitude", "length_scale", "power", "decay"],
            Self::Cosine => &["amplitude", "period"],
            Self::Localized => &["of", "from", "to", "edge"],
            Self::Sum => &["of"],
        }
    }
}

impl Covariance {
    /// The terms of a covariance over `rows` rows, which take its arrays with them. `field` is its place in the
    /// request. Each parameter that is not fixed joins `free`.
    pub fn resolve(&mut self, field: &str, rows: usize, free: &mut Vec<Free>) -> Result<Vec<Term>> {
        self.refuse_foreign_fields(field)?;
        let mut reader = Reader { field, rows, free };
        let unit = Amplitude::Sd(Scalar::fixed(1.0));
        let (shape, amplitude) = match self.kind {
            Kind::Sum => return self.resolve_parts(&mut reader),
            Kind::Localized => {
                let (window, mut terms) = (self.window(&mut reader)?, self.resolve_parts(&mut reader)?);
                terms.iter_mut().for_each(|term| term.windows.push(window));
                return Ok(terms);
            }
            Kind::Matrix => (Shape::Matrix(Arc::new(reader.matrix(self.values.take())?)), unit),
            Kind::Spectrum => {
                let Some(Parameter::Array(power)) = self.power.take() else {
                    return Err(reader.fault("power", "must be an array, with a number for each row"));
                };
                (Shape::Spectrum(Arc::new(Spectrum::new(&reader.array("power", power)?))), unit)
            }
            Kind::Diagonal => match self.variance.take_if(|variance| matches!(variance, Parameter::Array(_))) {
                Some(Parameter::Array(variance)) => {
                    let sd = reader.array("variance", variance)?.into_iter().map(f64::sqrt);
                    (Shape::White, Amplitude::Rows(sd.collect()))
                }
                _ => (Shape::White, Amplitude::Variance(reader.scalar("variance", &self.variance, Role::Variance)?)),
            },
            Kind::Gibbs => self.gibbs(&mut reader)?,
            _ => (self.stationary(&mut reader)?, self.sd(&mut reader)?),
        };
        Ok(vec![Term::new(shape, amplitude, field)])
    }

    fn refuse_foreign_fields(&mut self, field: &str) -> Result<()> {
        let others = [
            ("nu", self.nu.is_some()),
            ("values", self.values.is_some()),
            ("from", self.from.is_some()),
            ("to", self.to.is_some()),
            ("of", self.of.is_some()),
        ];
        let (own, parameters) = (self.kind.fields(), self.parameters().map(|(name, value)| (name, value.is_some())));
        match parameters.into_iter().chain(others).find(|(name, given)| *given && !own.contains(name)) {
            Some((name, _)) => {
                let detail = format!("{field}.{name} is no field of this kind, which has {}", own.join(", "));
                Err(Error::new(Code::UnknownField, detail).at(format!("{field}.{name}")))
            }
            None => Ok(()),
        }
    }

    fn resolve_parts(&mut self, reader: &mut Reader) -> Result<Vec<Term>> {
        let mut terms = Vec::new();
        for (field, part) in self.of.iter_mut().flat_map(|parts| parts.each(reader.field)) {
            terms.extend(part.resolve(&field, reader.rows, reader.free)?);
        }
        if terms.is_empty() {
            return Err(reader.fault("of", "must hold at least one covariance"));
        }
        Ok(terms)
    }

    fn window(&self, reader: &mut Reader) -> Result<Window> {
        match (self.from, self.to) {
            (Some(from), Some(to)) if from < to => {
                Ok(Window { from, to, edge: reader.scalar("edge", &self.edge, Role::Length)? })
            }
            (None, _) => Err(reader.fault("from", "is needed: the x at which the window opens")),
            _ => Err(reader.fault("to", "must be given, and lie above `from`")),
        }
    }

    fn sd(&self, reader: &mut Reader) -> Result<Amplitude> {
        reader.scalar("amplitude", &self.amplitude, Role::Amplitude).map(Amplitude::Sd)
    }

    fn gibbs(&self, reader: &mut Reader) -> Result<(Shape, Amplitude)> {
        let shape = match reader.table("length_scale", &self.length_scale)? {
            Some(lengths) => Shape::Gibbs(lengths),
            None => self.stationary(reader)?,
        };
        match reader.table("amplitude", &self.amplitude)? {
            Some(amplitudes) => Ok((shape, Amplitude::Profile(amplitudes))),
            None => Ok((shape, self.sd(reader)?)),
        }
    }

    fn stationary(&self, reader: &mut Reader) -> Result<Shape> {
        let family = match (self.kind, self.nu) {
            (Kind::Matern, Some(0.5)) => Family::Matern12,
            (Kind::Matern, Some(1.5)) => Family::Matern32,
            (Kind::Matern, Some(2.5)) => Family::Matern52,
            (Kind::Matern, _) => return Err(reader.fault("nu", "must be 0.5, 1.5 or 2.5")),
            (Kind::PoweredExponential, _) => {
                Family::PoweredExponential { power: reader.scalar("power", &self.power, Role::Power)? }
            }
            (Kind::Cauchy, _) => Family::Cauchy {
                power: reader.scalar("power", &self.power, Role::Power)?,
                decay: reader.scalar("decay", &self.decay, Role::Decay)?,
            },
            (Kind::Cosine, _) => Family::Cosine,
            _ => Family::SquaredExponential,
        };
        let scale = match family {
            Family::Cosine => reader.scalar("period", &self.period, Role::Period)?,
            _ => reader.scalar("length_scale", &self.length_scale, Role::Length)?,
        };
        Ok(Shape::Stationary { family, scale })
    }
}

/// Reads the fields of one covariance.
struct Reader<'a> {
    field: &'a str,
    rows: usize,
    free: &'a mut Vec<Free>,
}

impl Reader<'_> {
    fn path(&self, name: &str) -> String {
        format!("{}.{name}", self.field)
    }

    fn fault(&self, name: &str, complaint: impl std::fmt::Display) -> Error {
        Error::invalid(self.path(name), format!("{} {complaint}", self.path(name)))
    }

    fn scalar(&mut self, name: &str, parameter: &Option<Parameter>, role: Role) -> Result<Scalar> {
        let range = match parameter {
            Some(Parameter::Number(value)) => return self.admit(name, *value, role).map(Scalar::fixed),
            Some(Parameter::Range(range)) => {
                range.validate(&self.path(name))?;
                self.admit(name, range.between[1], role)?;
                Some(*range)
            }
            Some(_) => return Err(self.fault(name, r#"must be a number, or a range such as {"between": [1, 2]}"#)),
            None => None,
        };
        self.free.push(Free { field: self.path(name), role, range, grid: None, unit: 1.0 });
        Ok(Scalar { value: 1.0, slot: Some(self.free.len() - 1) })
    }

    fn admit(&self, name: &str, value: f64, role: Role) -> Result<f64> {
        let rule = match role {
            Role::Amplitude | Role::Variance if value == 0.0 => return Ok(value),
            Role::Amplitude | Role::Variance if value < 0.0 => "it cannot be negative",
            Role::Power if value > 2.0 => "above 2 the kernel is not positive definite",
            _ if value <= 0.0 => "it must be positive",
            _ if MAGNITUDES.contains(&value) => return Ok(value),
            _ => "change units so that it lies between 1e-100 and 1e100",
        };
        Err(self.fault(name, format!("is {value:?}; {rule}")))
    }

    fn table(&self, name: &str, parameter: &Option<Parameter>) -> Result<Option<Arc<Profile>>> {
        let Some(Parameter::Table(table)) = parameter else { return Ok(None) };
        let profile = Profile::Table(table.clone());
        profile.validate(&self.path(name))?;
        table.value.iter().try_for_each(|&value| self.admit(name, value, Role::Length).map(drop))?;
        Ok(Some(Arc::new(profile)))
    }

    fn array(&self, name: &str, values: Numbers) -> Result<Vec<f64>> {
        let values = PerRow::Each(values).spread(self.rows, &self.path(name))?;
        match values.iter().position(|value| !(0.0..=*MAGNITUDES.end()).contains(value)) {
            Some(row) => Err(self.fault(name, format!("must be a number from 0 to 1e100 in every row; see row {row}"))),
            None => Ok(values),
        }
    }

    fn matrix(&self, values: Option<Vec<Numbers>>) -> Result<DMatrix<f64>> {
        let (values, size) = (values.unwrap_or_default(), self.rows);
        if values.len() != size || values.iter().any(|row| row.len() != size) {
            return Err(self.fault("values", format!("must be {size} arrays of {size} numbers, one array a row")));
        }
        let mut matrix = DMatrix::from_iterator(size, size, values.into_iter().flat_map(|row| row.0));
        if !matrix.iter().all(|value| value.abs() <= *MAGNITUDES.end()) {
            return Err(self.fault("values", "must hold a number, of at most 1e100, in every place"));
        }
        let tolerance = ASYMMETRY * matrix.amax();
        for (i, j) in (0..size).flat_map(|j| (j + 1..size).map(move |i| (i, j))) {
            let (below, above) = (matrix[(i, j)], matrix[(j, i)]);
            if (below - above).abs() > tolerance {
                let complaint = format!("is not symmetric: [{i}][{j}] is {above} and [{j}][{i}] is {below}");
                return Err(self.fault("values", complaint));
            }
            matrix[(i, j)] = below.midpoint(above);
            matrix[(j, i)] = matrix[(i, j)];
        }
        Ok(matrix)
    }
}
