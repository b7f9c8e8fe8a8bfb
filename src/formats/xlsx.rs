//! Excel workbooks. Each sheet is written out as tab-separated text, so that one reader finds tables and labels.

use std::fmt::Write;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, Xlsx};

use super::labels::only;
use super::table::{Contents, Table, check_size, damaged};
use super::{archive, text};
use crate::error::Result;
use crate::limits::BODY_BYTES;

/// Fewer rows of numbers than this make a sheet of notes.
const SCAN_ROWS: usize = 3;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub fn recognises(bytes: &[u8]) -> bool {
    archive::names(bytes).iter().any(|name| name == "xl/workbook.xml")
}

pub fn read(bytes: &[u8]) -> Result<Contents<'_>> {
    archive::open(bytes)?;
    let mut workbook = Workbook::new(Cursor::new(bytes)).map_err(damaged)?;
    let mut sheets = workbook.sheets_metadata().to_vec();
    sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
    let (mut contents, mut with_data, mut room) = (Contents::default(), Vec::new(), BODY_BYTES);
    for (index, sheet) in sheets.iter().enumerate() {
        let text = as_text(&mut workbook, &sheet.name, room)?;
        room = room.saturating_sub(text.len());
        let table = text::read_sheet(&text).unwrap_or_else(|| Ok(Table::default()));
        // A sheet that is refused for a fault in its table still counts, or another would be read in its place.
        if !table.as_ref().is_ok_and(|table| table.rows() < SCAN_ROWS) {
            with_data.push(index);
        }
        contents.add(&sheet.name, || table)?;
    }
    Ok(Contents { default: only(with_data), ..contents })
}

/// The cells come as a stream, because a sheet's declared extent can be far larger than what it holds.
fn as_text(workbook: &mut Workbook, sheet: &str, room: usize) -> Result<String> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
    let (mut rows, mut width, mut size) = (Vec::<(String, usize)>::new(), 0, 0);
    while let Some(cell) = cells.next_cell().map_err(damaged)? {
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        let (row, column) = (cell.get_position().0 as usize, cell.get_position().1 as usize);
        width = width.max(column);
        check_size(rows.len().max(row + 1), width + 1)?;
        rows.resize(rows.len().max(row + 1), Default::default());
        let (line, tabs) = &mut rows[row];
        if column < *tabs || (column == *tabs && !line.is_empty()) {
            return Err(damaged("a sheet's cells are out of order"));
        }
        let before = line.len();
        line.extend(std::iter::repeat_n('\t', column - std::mem::replace(tabs, column)));
        write_cell(line, cell.get_value()).map_err(damaged)?;
        size += line.len() - before;
        if size + rows.len() * (width + 1) > room {
            return Err(archive::too_large());
        }
    }
    Ok(rows.into_iter().map(|(line, tabs)| line + &"\t".repeat(width - tabs) + "\n").collect())
}

fn write_cell(line: &mut String, value: &DataRef) -> std::fmt::Result {
    let one_line = |text: &str| text.replace(['\t', '\n', '\r', '"'], " ");
    match value {
        DataRef::Int(number) => write!(line, "{number}"),
        // With an exponent, its point cannot be taken for a thousands separator.
        DataRef::Float(number) if number.fract() != 0.0 => write!(line, "{number:e}"),
        DataRef::Float(number) => write!(line, "{number}"),
        DataRef::DateTime(days) => write!(line, "{:e}", days.as_f64()),
        DataRef::Bool(truth) => write!(line, "{truth}"),
        DataRef::SharedString(text) => line.write_str(&one_line(text)),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            line.write_str(&one_line(text))
        }
        DataRef::Error(_) | DataRef::Empty => line.write_str("NaN"),
    }
}
