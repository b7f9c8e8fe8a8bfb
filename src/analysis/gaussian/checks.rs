//! The limits on a request's parts, and other checks that need no work.

use crate::error::{Error, Result};
use crate::prior::covariance::MAGNITUDES;

/// Each term and free parameter costs memory, however short the scan.
const MOST_TERMS: usize = 64;
pub const MOST_FREE: usize = 40;

/// Fails if a request has more of something than `most`.
pub fn check_count(field: &str, things: &str, count: usize, most: usize) -> Result<()> {
    if count > most {
        return Err(Error::too_large(format!("a request may have {most} {things}, and this has {count}")).at(field));
    }
    Ok(())
}

pub fn check_terms(terms: usize) -> Result<()> {
    check_count("signal", "covariances in all", terms, MOST_TERMS)
}

/// Fails if the squares of these numbers would overflow, or all vanish.
pub fn check_magnitude(field: &str, values: impl Iterator<Item = f64>) -> Result<()> {
    let largest = values.map(f64::abs).max_by(f64::total_cmp).unwrap_or(0.0);
    if largest == 0.0 || MAGNITUDES.contains(&largest) {
        return Ok(());
    }
    let detail =
        format!("{field} reaches {largest:.1e} in size; change units so that this lies between 1e-100 and 1e100");
    Err(Error::invalid(field, detail))
}

/// Fails unless there are some names, and no two are the same.
pub fn check_names<'a>(field: &str, names: impl ExactSizeIterator<Item = &'a str>) -> Result<()> {
    check_count(field, field, names.len(), MOST_TERMS)?;
    let names: Vec<&str> = names.collect();
    match (1..names.len()).find(|&index| names[..index].contains(&names[index])) {
        Some(index) => {
            Err(Error::invalid(format!("{field}.{index}.name"), format!("two {field} have one name; rename one")))
        }
        None if names.is_empty() => Err(Error::invalid(field, format!("{field} is empty; give at least one"))),
        None => Ok(()),
    }
}
