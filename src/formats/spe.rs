//! The IAEA's SPE spectra, as ORTEC's Maestro and QXAS write them: sections that start with `$NAME:`.

use super::syntax::{self, first_line, has_line, lines, number, sections};
use super::table::{Contents, Table, check_complete, damaged};
use crate::error::Result;

pub fn recognises(text: &str) -> bool {
    let first = first_line(text);
    first.starts_with('$') && (first.ends_with(':') || has_line(text, "$DATA:"))
}

pub fn read(text: &str) -> Result<Contents<'_>> {
    let sections = sections(text, |line| line.starts_with('$'))?;
    let body = |name: &str| {
        let section = sections.iter().find(|section| section.starts_with(name)).copied().unwrap_or_default();
        lines(section).skip(1).filter(|line| !line.trim().is_empty())
    };
    let mut data = body("$DATA:");
    let [first, last] = syntax::numbers(text, data.next())?[..] else {
        return Err(damaged("it has no $DATA: section that starts with its first and last channel"));
    };
    let mut counts = syntax::numbers(text, data)?;
    let declared = (last - first + 1.0) as usize;
    // Some writers give the number of channels in place of the last one.
    let gives_number = counts.len() + 1 == declared && counts.len().is_power_of_two();
    check_complete(counts.len() + usize::from(gives_number), declared)?;
    if counts.iter().skip(declared).any(|&count| count != 0.0) {
        return Err(damaged(format!("its header declares {declared} channels, and {} follow", counts.len())));
    }
    counts.truncate(declared);
    let live_time = body("$MEAS_TIM:").flat_map(str::split_whitespace).next().and_then(number);
    let title = body("$SPEC_ID:").next().unwrap_or_default();
    Contents::single(Table::spectrum(first, counts).with_time(live_time).titled(title))
}
