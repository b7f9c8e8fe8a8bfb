//! Columns of text in any dialect: xy, xye, chi, dat, gr, csv.

mod blocks;
mod cells;
mod header;
mod layout;

use super::labels::{counts_rows, settle};
use super::table::{Column, Contents, Table};
use crate::error::{Code, Error, Result};
use blocks::Block;
use layout::Layout;

pub fn read(text: &str) -> Result<Contents<'_>> {
    let layout = Layout::of(text)?;
    let mut contents = Contents::default();
    for block in blocks::find(text, &layout)? {
        let (width, separator) = (layout.numeric.len(), layout.separator);
        contents.add("", move || table(block, width, separator))?;
    }
    Ok(contents)
}

/// Whether the text has any rows of numbers, be they sound or not.
pub fn has_rows(text: &str) -> bool {
    Layout::of(text).err() != Some(layout::no_table(text))
}

fn table(block: Block, width: usize, separator: u8) -> Result<Table> {
    let skipped = if starts_with_numeric_header(&block.values, width) { width } else { 0 };
    let mut columns = Column::from_rows(&block.values[skipped..], width);
    drop(block.values);
    header::label(&mut columns, block.header, separator)?;
    columns.retain(|column| column.has_numbers() || !column.label.is_empty());
    if separator == b',' && could_be_split_decimals(&columns) {
        return Err(Error::new(
            Code::Ambiguous,
            "these rows could be x,y or single numbers with a decimal comma; put the labels `x,y` above them, or \
             write decimal points",
        ));
    }
    Ok(settle(columns).titled(header::title(block.header)))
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
