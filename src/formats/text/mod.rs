//! Columns of text in any dialect: xy, xye, chi, dat, gr, csv.

mod blocks;
mod cells;
mod header;
mod layout;

use std::rc::Rc;

use super::labels::{counts_rows, only, settle};
use super::table::{Column, Contents, Table};
use crate::error::{Code, Error, Result};
use blocks::{Block, Piece};
use layout::{Layout, SEPARATORS};

/// How many widths of table are looked for in one file. Each costs a pass over it.
const MAX_WIDTHS: usize = 3;

pub fn read(text: &str) -> Result<Contents<'_>> {
    read_as(text, Layout::of(text, &SEPARATORS)?)
}

/// The one table of a spreadsheet whose cells are parted by tabs, or `None` if it has no rows of numbers.
pub fn read_sheet(text: &str) -> Option<Result<Table>> {
    // Text that was pasted into a single column has yet to be split.
    let layout = Layout::of(text, if text.contains('\t') { b"\t" } else { &SEPARATORS });
    let several =
        || Error::new(Code::Ambiguous, "the sheet has tables one below another; give each a sheet of its own");
    let has_rows = layout.as_ref().err() != Some(&layout::no_table(text));
    has_rows.then(|| only(read_as(text, layout?)?.entries).ok_or_else(several)?.load())
}

fn read_as(text: &str, layout: Layout) -> Result<Contents<'_>> {
    let mut contents = Contents::default();
    add_tables(&mut contents, text, layout, MAX_WIDTHS)?;
    Ok(contents)
}

fn add_tables<'a>(contents: &mut Contents<'a>, text: &'a str, layout: Layout, widths: usize) -> Result<()> {
    let layout = Rc::new(layout);
    for piece in blocks::find(text, &layout)? {
        match piece {
            Piece::Block(block) => {
                let layout = layout.clone();
                contents.add("", move || table(block, &layout))?;
            }
            Piece::OtherTable(other) => {
                let add = |layout| add_tables(contents, other, layout, widths - 1);
                // It is listed even if it cannot be read, so that its neighbour is not taken for the only scan.
                if widths == 1 || Layout::of(other, &SEPARATORS).and_then(add).is_err() {
                    let detail = "the rows of this table are uneven; save it as a file of its own";
                    contents.add("", move || Err(Error::malformed(detail)))?;
                }
            }
        }
    }
    Ok(())
}

fn table(block: Block, layout: &Layout) -> Result<Table> {
    let width = layout.numeric.len();
    let is_data_frame = starts_as_data_frame(&block.values, width);
    let skipped = if is_data_frame || starts_with_numeric_header(&block.values, width) { width } else { 0 };
    let mut columns = Column::from_rows(&block.values[skipped..], width);
    drop(block.values);
    header::label(&mut columns, block.header, layout.separator)?;
    if is_data_frame {
        columns.iter_mut().skip(1).zip(0..).for_each(|(column, name)| column.label = format!("[{name}]"));
    }
    let mut columns = without_margins(columns, layout);
    if let [only] = &columns[..] {
        columns.splice(..0, header::positions(block.header, only.values.len()));
    }
    if layout.separator != b',' && columns.iter().any(|column| has_points_for_thousands(&column.values)) {
        let detail = "a column drops from whole numbers to ones such as 1.234, whose point may part thousands; save the \
                      file with no thousands separators";
        return Err(Error::new(Code::Ambiguous, detail));
    }
    if matches!(&columns[..], [column] if width > 1 && column.moves() && column.is_monotonic()) {
        return Err(Error::invalid(
            "y_column",
            "the rows have positions, and the column beside them is empty; export it again",
        ));
    }
    if layout.separator == b',' && could_be_split_decimals(&columns) {
        return Err(Error::new(
            Code::Ambiguous,
            "these rows could be x,y or single numbers with a decimal comma; put the labels `x,y` above them, or \
             write decimal points",
        ));
    }
    Ok(settle(columns).titled(header::title(block.header)))
}

/// Drops the unused columns on either side. Those in between keep their numbers, unless tabs were doubled for looks.
fn without_margins(columns: Vec<Column>, layout: &Layout) -> Vec<Column> {
    let is_used = |i: &usize| layout.filled[*i] || !columns[*i].label.is_empty() || columns[*i].has_numbers();
    let used: Vec<usize> = (0..columns.len()).filter(is_used).collect();
    let (first, last) = (used[0], used[used.len() - 1]);
    let is_doubled = layout.separator == b'\t' && used.windows(2).all(|pair| pair[1] - pair[0] == 2);
    columns.into_iter().take(last + 1).skip(first).step_by(if is_doubled { 2 } else { 1 }).collect()
}

/// Whether the first row is the labels 0, 1, … or the count of the rows, and is out of step with the rest.
fn starts_with_numeric_header(values: &[f64], width: usize) -> bool {
    let rows = values.len() / width;
    if width < 2 || rows < 4 {
        return false;
    }
    let first_column = Column::new("", "", values[width..].iter().step_by(width).copied().collect());
    let could_be_header = (values[0] == 0.0 && counts_rows(&values[..width])) || values[0] == (rows - 1) as f64;
    let (x, step) = (values[width], values[2 * width] - values[width]);
    could_be_header && step != 0.0 && first_column.is_monotonic() && !blocks::follows(x - values[0], step)
}

/// Whether the first row is `,0,1`, as a data frame with an index and unnamed columns is saved.
fn starts_as_data_frame(values: &[f64], width: usize) -> bool {
    let index = || values[width..].iter().step_by(width).copied().collect::<Vec<_>>();
    width > 1
        && values.len() > width
        && values[0].is_nan()
        && values[1] == 0.0
        && counts_rows(&values[1..width])
        && counts_rows(&index())
}

/// Whether whole numbers in the hundreds fall to small fractions and back, as 987 does to 1.034, and only so.
fn has_points_for_thousands(values: &[f64]) -> bool {
    let is_whole = |value: f64| value == value as i32 as f64;
    let borders = || values.array_windows().filter(|&&[a, b]| (a + b).is_finite() && is_whole(a) != is_whole(b));
    let falls = |&[a, b]: &[f64; 2]| {
        let (whole, fraction) = if is_whole(a) { (a, b) } else { (b, a) };
        (100.0..1000.0).contains(&whole) && (1.0..whole / 2.0).contains(&fraction)
    };
    // A dummy value among fractions is always the same.
    let varies = || values.array_windows().any(|&[a, b]| is_whole(a) && is_whole(b) && a != b);
    borders().all(falls) && borders().next().is_some() && varies()
}

/// Whether these are two unlabelled columns of whole numbers, of which the first makes no sense as positions.
fn could_be_split_decimals(columns: &[Column]) -> bool {
    let [whole, fraction] = columns else { return false };
    let is_bare = |column: &Column| column.label.is_empty() && column.values.iter().all(|value| value.fract() == 0.0);
    if !is_bare(whole) || !is_bare(fraction) {
        return false;
    }
    let (rising, falling) = whole.values.windows(2).fold((0, 0), |(rising, falling), pair| {
        (rising + usize::from(pair[1] > pair[0]), falling + usize::from(pair[1] < pair[0]))
    });
    // Positions, even over several sweeps, mostly move one way.
    4 * rising.max(falling) < 3 * (whole.values.len() - 1)
}
