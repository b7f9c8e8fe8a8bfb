//! What the labels of a plain table say about its columns.

use std::collections::HashMap;

use super::table::{Column, Table};

const POSITIONS: &[&str] = &[
    "x",
    "q",
    "qz",
    "r",
    "2theta",
    "2th",
    "tth",
    "twotheta",
    "theta",
    "2θ",
    "omega",
    "angle",
    "energy",
    "wavelength",
    "wavenumber",
    "shift",
    "frequency",
    "tof",
    "channel",
    "position",
];
const SIGNALS: &[&str] =
    &["intensity", "counts", "count", "cps", "signal", "absorbance", "transmittance", "reflectivity"];
/// These are signals only as a whole label: `I` is one, and `I ring` is not.
const SIGNAL_SYMBOLS: &[&str] = &["y", "i", "iq", "yobs", "iobs"];
const MONITORS: &[&str] = &["monitor", "mon", "i0", "time", "timeperstep", "seconds", "exposure"];
const ROW_NUMBERS: &[&str] = &["index", "no", "nr", "row", "point", "pt", "pixel", "unnamed0"];
const ERRORS: &[&str] = &[
    "sigma",
    "sigmas",
    "sig",
    "σ",
    "error",
    "errors",
    "err",
    "esd",
    "sd",
    "std",
    "stdev",
    "stddev",
    "stderr",
    "sem",
    "su",
    "dev",
    "deviation",
    "unc",
    "uncertainty",
    "uncertainties",
    "fehler",
];
/// These mark an error only in front of another column's label, as in `dI` and `sR`.
const ERROR_PREFIXES: &[&str] = &["d", "s", "e", "u", "δ", "delta"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Position,
    Signal,
    Monitor,
    RowNumber,
    Error,
    /// A column of words, or one that is nearly empty.
    Text,
    Other,
}

/// A label without its unit or argument.
pub fn stem(label: &str) -> &str {
    label.split(['(', '[', '{', '（', '/']).next().unwrap_or_default().trim()
}

fn squashed(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// What a label alone says.
pub fn kind(label: &str) -> Kind {
    let (lower, whole) = (stem(label).to_lowercase(), squashed(stem(label)));
    let is = |names: &[&str]| names.contains(&whole.as_str());
    let has =
        |names: &[&str]| is(names) || lower.split(|c: char| !c.is_alphanumeric()).any(|word| names.contains(&word));
    let unnumbered = whole.trim_end_matches(char::is_numeric);
    let is_compound = ["sigma", "error"].iter().any(|word| whole.starts_with(word) || whole.ends_with(word));
    if has(ERRORS) || ERRORS.contains(&unnumbered) || is_compound || label.contains('±') {
        Kind::Error
    } else if has(MONITORS) {
        Kind::Monitor
    } else if has(SIGNALS) || is(SIGNAL_SYMBOLS) {
        Kind::Signal
    } else if has(POSITIONS) {
        Kind::Position
    } else if is(ROW_NUMBERS) {
        Kind::RowNumber
    } else {
        Kind::Other
    }
}

/// Links each column that is labelled as an error to the one that it belongs to, and gives every column's kind.
pub fn link_errors(columns: &mut [Column]) -> Vec<Kind> {
    let mut kinds: Vec<Kind> = columns.iter().map(|column| kind(&column.label)).collect();
    columns.iter_mut().for_each(|column| column.sigma = None);
    // Of two columns, neither is an error: sigma is also a conductivity and a cross section.
    if columns.len() > 2 {
        let owners = named_owners(columns, &kinds);
        let mut nameless = Vec::new();
        for (i, owner) in owners.into_iter().enumerate() {
            // Beside x and y, E is an error and not an energy.
            let is_e = i >= 2 && kinds[i - 1] == Kind::Signal && squashed(stem(&columns[i].label)) == "e";
            match owner {
                Some(owner) => columns[owner].sigma = columns[owner].sigma.or(Some(i)),
                None if kinds[i] == Kind::Error || is_e => nameless.push(i),
                None => continue,
            }
            kinds[i] = Kind::Error;
        }
        link_nameless(columns, &kinds, &nameless);
        // An error in per cent of its column is no sigma.
        let in_per_cent: Vec<bool> =
            columns.iter().map(|column| column.label.contains('%') || column.unit == "%").collect();
        for (column, &own) in columns.iter_mut().zip(&in_per_cent) {
            column.sigma = column.sigma.filter(|&sigma| own || !in_per_cent[sigma]);
        }
    } else {
        kinds.iter_mut().filter(|kind| **kind == Kind::Error).for_each(|kind| *kind = Kind::Other);
    }
    for (i, column) in columns.iter().enumerate() {
        let numbers = column.values.iter().filter(|value| value.is_finite()).count();
        let is_note = i >= 2 && column.label.is_empty() && 2 * numbers < column.values.len();
        if kinds[i] != Kind::Error && (numbers == 0 || is_note) {
            kinds[i] = Kind::Text;
        }
    }
    kinds
}

/// For each column, the one whose error its label says that it is, as with `dI`, `I_err` and `sigma(I)`.
fn named_owners(columns: &[Column], kinds: &[Kind]) -> Vec<Option<usize>> {
    let keys: Vec<String> = columns.iter().map(|column| squashed(stem(&column.label))).collect();
    let mut known: HashMap<&str, usize> = keys.iter().enumerate().rev().map(|(i, key)| (key.as_str(), i)).collect();
    // In a small table, dx and dy need no x and y. In a large one, they may well be motors.
    if columns.len() <= 4 && kinds[0] != Kind::Error && kinds[1] != Kind::Error {
        for (alias, column) in [("x", 0), ("y", 1), ("i", 1)] {
            known.entry(alias).or_insert(column);
        }
    }
    let mut owners = Vec::new();
    for (i, key) in keys.iter().enumerate() {
        let with_argument = squashed(columns[i].label.split(')').next().unwrap_or_default());
        let prefixed = ERROR_PREFIXES.iter().chain(ERRORS).filter_map(|prefix| key.strip_prefix(prefix));
        let suffixed = ERRORS.iter().filter_map(|suffix| key.strip_suffix(suffix));
        let applied = ERRORS.iter().filter_map(|function| with_argument.strip_prefix(function));
        let mut names = prefixed.chain(suffixed).chain(applied).filter(|name| !name.is_empty());
        owners.push(names.find_map(|name| known.get(name).copied()).filter(|&owner| owner != i));
        // Where labels repeat, an error belongs to the nearest on its left.
        known.insert(key, i);
    }
    owners
}

/// Errors that name no column pair with the signals in order, or else each with the column on its left.
fn link_nameless(columns: &mut [Column], kinds: &[Kind], errors: &[usize]) {
    let free = |i: &usize| kinds[*i] != Kind::Error && columns[*i].sigma.is_none();
    let signals: Vec<usize> = (0..kinds.len()).filter(free).filter(|&i| kinds[i] == Kind::Signal).collect();
    let all_but_first: Vec<usize> = (1..kinds.len()).filter(free).collect();
    let on_the_left = || errors.iter().map(|error| error.checked_sub(1).filter(free)).collect();
    let owners: Vec<Option<usize>> = match [signals, all_but_first].into_iter().find(|set| set.len() == errors.len()) {
        Some(set) if errors.iter().all(|&error| error != 1) => set.into_iter().map(Some).collect(),
        _ => on_the_left(),
    };
    for (&error, owner) in errors.iter().zip(owners) {
        if let Some(owner) = owner {
            columns[owner].sigma = Some(error);
        }
    }
}

/// The item, if there is exactly one.
pub fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

/// A table whose x, y and sigma are its first three columns, unless labels say otherwise or leave it in doubt.
pub fn settle(mut columns: Vec<Column>) -> Table {
    if columns.len() < 2 {
        return Table { y: (columns.len() == 1).then_some(0), columns, ..Table::default() };
    }
    let mut kinds = link_errors(&mut columns);
    let numeric = kinds.iter().filter(|&&kind| kind != Kind::Text).count();
    if numeric == 3 && !kinds[..3].contains(&Kind::Text) && columns[2].label.is_empty() {
        (columns[1].sigma, kinds[2]) = (Some(2), Kind::Error);
    }
    if columns[0].label.is_empty() && !columns[1].label.is_empty() && counts_rows(&columns[0].values) {
        kinds[0] = Kind::RowNumber;
    }
    let x = position(&columns, &kinds);
    let is_candidate = |i: &usize| *i != x.unwrap_or(0) && !matches!(kinds[*i], Kind::Error | Kind::RowNumber);
    let candidates: Vec<usize> = (0..columns.len()).filter(is_candidate).collect();
    let labelled = labelled_signal(&columns, &kinds, &candidates);
    let y = labelled.or(candidates.first().copied()).filter(|&y| kinds[y] != Kind::Text);
    // The second of three columns is y, unless the labels point elsewhere.
    let is_rivalled = |y: usize| {
        let is_monitor = kinds[y] == Kind::Monitor && columns[y].sigma.is_none();
        numeric > 2 && is_monitor
            || labelled.is_none() && kinds[y] != Kind::Signal && candidates.iter().any(|&i| kinds[i] == Kind::Signal)
    };
    let in_doubt = numeric > 3 && labelled.is_none() || y.is_some_and(is_rivalled);
    Table { columns, x, y, in_doubt, ..Table::default() }
}

/// Whether the values are 0, 1, 2, … or 1, 2, 3, …, as in the index that data frames are saved with.
pub fn counts_rows(values: &[f64]) -> bool {
    [0.0, 1.0].iter().any(|first| values.iter().enumerate().all(|(i, &value)| value == first + i as f64))
}

fn position(columns: &[Column], kinds: &[Kind]) -> Option<usize> {
    let labelled = only((0..kinds.len()).filter(|&i| kinds[i] == Kind::Position));
    let data = kinds.iter().filter(|kind| !matches!(kind, Kind::Error | Kind::Text)).count();
    match kinds[0] {
        Kind::RowNumber if data > 2 && labelled.is_some() => labelled,
        Kind::RowNumber if data > 2 && columns[0].label.is_empty() && kinds[1] != Kind::Signal => Some(1),
        Kind::Signal | Kind::Error | Kind::Text if labelled.is_some() => labelled,
        Kind::Error | Kind::Text => None,
        Kind::Position => Some(0),
        _ if columns[0].is_monotonic() => Some(0),
        Kind::Signal => None,
        _ => labelled.filter(|&i| columns[i].is_monotonic()).or(Some(0)),
    }
}

/// The candidate that the labels single out, if they do.
fn labelled_signal(columns: &[Column], kinds: &[Kind], candidates: &[usize]) -> Option<usize> {
    let &first = candidates.first()?;
    let single = |test: &dyn Fn(usize) -> bool| only(candidates.iter().copied().filter(|&i| test(i)));
    let is_first = |i: &usize| *i == first;
    // A signal further right is taken only if what precedes it is plainly something else.
    let is_unrivalled = |y: &usize| {
        candidates.iter().take_while(|&i| i != y).all(|&i| kinds[i] != Kind::Other) || (columns.len() == 3 && *y == 1)
    };
    (single(&|i| kinds[i] == Kind::Signal).filter(is_unrivalled))
        .or_else(|| single(&|i| columns[i].sigma.is_some()).filter(is_first))
        .or_else(|| single(&|i| kinds[i] != Kind::Text).filter(is_first))
}
