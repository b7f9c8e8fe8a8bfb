//! The runs of rows in a text, told apart from headers, footers, damaged rows and one another.

use std::ops::Range;

use super::cells::{BLANKS, Splitter};
use super::layout::{Layout, is_comment, no_table};
use crate::error::{Error, Result};
use crate::formats::syntax::{bad_line, lines, offset};
use crate::formats::table::{check_scans, check_size};

/// A run this short, and under a tenth of the longest, is a table of settings in a header or footer.
const SETTINGS_ROWS: usize = 20;
/// So many rows in order show which way x runs. Fewer would split tables whose rows are shuffled.
const TREND_ROWS: usize = 6;

pub enum Piece<'a> {
    Block(Block<'a>),
    /// Text with too many rows of another width to be a mere header or footer.
    OtherTable(&'a str),
}

pub struct Block<'a> {
    /// The text between the previous rows and these.
    pub header: &'a str,
    /// Row by row.
    pub values: Vec<f64>,
}

enum Line {
    Row,
    /// Every cell says that it is missing. Among rows it is one; above them, it is dashes or units.
    Void,
    Blank,
    Comment,
    Words,
    /// Partly a row, with its x if that can be read.
    Damaged {
        x: Option<f64>,
        cells: usize,
    },
}

/// What lies between two rows.
#[derive(Default)]
struct Gap<'a> {
    /// The row that follows.
    row: usize,
    bytes: Range<usize>,
    comments: usize,
    words: usize,
    /// How many lines are partly rows, and the first of them.
    partial_rows: usize,
    damaged: Option<&'a str>,
    /// The x and text of its first line and of its last, if they are damaged rows.
    opening: Option<(f64, &'a str)>,
    closing: Option<(f64, &'a str)>,
}

struct Rows<'a> {
    text: &'a str,
    layout: &'a Layout,
    splitter: Splitter,
    /// The first numeric column, whose order shows where a scan ends.
    key: usize,
    values: Vec<f64>,
    count: usize,
}

pub fn find<'a>(text: &'a str, layout: &Layout) -> Result<Vec<Piece<'a>>> {
    let key = layout.numeric.iter().position(|&numeric| numeric).unwrap_or(0);
    let mut rows = Rows { text, layout, splitter: Splitter::new(layout.separator), key, values: Vec::new(), count: 0 };
    let gaps = rows.read()?;
    if rows.count == 0 {
        return Err(no_table(text));
    }
    let borders = rows.borders(&gaps)?;
    let longest = borders.windows(2).map(|pair| pair[1].row - pair[0].row).max().unwrap_or(0);
    let is_minor = |length: usize| length <= SETTINGS_ROWS && 10 * length < longest;
    let other_table = |gap: &Gap| {
        let is_major = gap.partial_rows > SETTINGS_ROWS && 4 * gap.partial_rows > longest;
        is_major.then(|| Piece::OtherTable(&text[gap.bytes.clone()]))
    };
    // From the end, so that each block can be split off the values.
    let mut pieces = Vec::new();
    for pair in borders.windows(2).rev() {
        let (above, below) = (pair[0], pair[1]);
        pieces.extend(other_table(below));
        let border = if below.row == rows.count { above } else { below };
        if !is_minor(below.row - above.row) || (border.words == 0 && border.damaged.is_none()) {
            rows.check_ends(above, below)?;
            pieces.push(Piece::Block(Block {
                header: &text[above.bytes.clone()],
                values: rows.take(above.row..below.row),
            }));
        }
    }
    pieces.extend(other_table(borders[0]));
    pieces.reverse();
    Ok(pieces)
}

/// Whether a move in x carries on a scan that has this step, with at most a row or two missing.
pub fn follows(moved: f64, step: f64) -> bool {
    moved / step > 0.0 && moved / step < 3.5
}

impl<'a> Rows<'a> {
    /// Reads every row. The gaps include one before the first row and one after the last.
    fn read(&mut self) -> Result<Vec<Gap<'a>>> {
        let width = self.layout.numeric.len();
        let (mut gaps, mut open) = (Vec::new(), Some(Gap::default()));
        for line in lines(self.text) {
            let at = offset(self.text, line);
            match self.parse(line) {
                Line::Row => gaps.extend(open.take().map(|gap| Gap { bytes: gap.bytes.start..at, ..gap })),
                Line::Void if open.is_none() => {}
                other => {
                    self.values.truncate(self.count * width);
                    open.get_or_insert_with(|| Gap { row: self.count, bytes: at..at, ..Gap::default() })
                        .add(line, other);
                    continue;
                }
            }
            self.count += 1;
            check_size(self.count, width)?;
        }
        let end = self.text.len();
        let last = open.unwrap_or(Gap { row: self.count, bytes: end..end, ..Gap::default() });
        gaps.push(Gap { bytes: last.bytes.start..end, ..last });
        Ok(gaps)
    }

    /// Appends the line's values, and says whether they make a row.
    #[inline]
    fn parse(&mut self, line: &str) -> Line {
        if is_comment(line) {
            return if line.contains(|c: char| c.is_alphabetic() && !"eE".contains(c)) {
                Line::Comment
            } else {
                Line::Blank
            };
        }
        let Layout { separator, mark, numeric, .. } = self.layout;
        let (mut cells, mut filled, mut numbers, mut faults) = (0, 0, 0, 0);
        let (values, start) = (&mut self.values, self.count * numeric.len());
        self.splitter.split(line.trim_end_matches(['\0', '\x1a']), |cell| {
            let value = mark.parse(cell);
            let is_number = value.is_some_and(f64::is_finite);
            match numeric.get(cells) {
                Some(&must_parse) => {
                    values.push(value.unwrap_or(f64::NAN));
                    filled += usize::from(must_parse && !cell.is_empty());
                    numbers += usize::from(must_parse && is_number);
                    faults += usize::from(must_parse && value.is_none());
                }
                None => faults += usize::from(is_number || *separator == BLANKS),
            }
            cells += 1;
        });
        let is_whole = faults == 0 && !numeric.iter().skip(cells).any(|&must_parse| must_parse);
        values.resize(start + numeric.len(), f64::NAN);
        let x = Some(values[start + self.key]).filter(|x| x.is_finite());
        match (is_whole, numbers) {
            _ if filled + faults == 0 => Line::Blank,
            (true, 0) => Line::Void,
            (true, _) => Line::Row,
            (false, 1..) if x.is_some() => Line::Damaged { x, cells },
            (false, 1..) if cells == numeric.len() => Line::Damaged { x: self.garbled_x(line), cells },
            (false, _) => Line::Words,
        }
    }

    /// The number among other marks in a line's x, as in `about 10`. Brackets and dashes make it negative.
    fn garbled_x(&mut self, line: &str) -> Option<f64> {
        let cell = self.splitter.cells(line).into_iter().nth(self.key)?;
        let size =
            self.layout.mark.parse(cell.trim_matches(|c: char| !c.is_ascii_digit())).filter(|x| x.is_finite())?;
        Some(if cell.contains(['(', '-']) { -size } else { size })
    }

    /// NaN past either end, and in a table that has no positions.
    fn x(&self, row: Option<usize>) -> f64 {
        let width = self.layout.numeric.len();
        row.filter(|_| width > 1).and_then(|row| self.values.get(row * width + self.key)).copied().unwrap_or(f64::NAN)
    }

    /// The move in x from the row before to this one.
    fn step_to(&self, row: usize) -> f64 {
        self.x(Some(row)) - self.x(row.checked_sub(1))
    }

    /// The values of these rows. Later rows are dropped.
    fn take(&mut self, rows: Range<usize>) -> Vec<f64> {
        let width = self.layout.numeric.len();
        self.values.truncate(rows.end * width);
        if rows.start == 0 { std::mem::take(&mut self.values) } else { self.values.split_off(rows.start * width) }
    }

    /// The gaps that blocks lie between.
    fn borders<'g>(&self, gaps: &'g [Gap<'a>]) -> Result<Vec<&'g Gap<'a>>> {
        let mut borders = vec![&gaps[0]];
        for gap in &gaps[1..] {
            if gap.row == self.count || self.ends_block(borders[borders.len() - 1].row, gap)? {
                borders.push(gap);
                check_scans(borders.len())?;
            }
        }
        Ok(borders)
    }

    /// Whether a gap parts the block that starts at row `start` from another, rather than interrupting it.
    fn ends_block(&self, start: usize, gap: &Gap) -> Result<bool> {
        let (length, moved) = (gap.row - start, self.step_to(gap.row));
        let carries_on =
            (length > 1 && follows(moved, self.step_to(gap.row - 1))) || follows(moved, self.step_to(gap.row + 1));
        let turns_back =
            length >= TREND_ROWS && (gap.row + 1 - TREND_ROWS..gap.row).all(|row| self.step_to(row) * moved < 0.0);
        match gap.damaged {
            Some(line) if carries_on || (gap.words == 0 && !turns_back && length > 2) => Err(self.bad_row(line)),
            Some(_) => Ok(true),
            None if gap.words > 0 => Ok(gap.words > 1 || !carries_on),
            None => Ok(turns_back || (gap.comments > 1 && length >= TREND_ROWS && !carries_on)),
        }
    }

    /// Fails if the line above or below a block is really its first or last row.
    fn check_ends(&self, above: &Gap, below: &Gap) -> Result<()> {
        let (first, last) = (above.row, below.row - 1);
        let before = above.closing.filter(|(x, _)| follows(self.x(Some(first)) - x, self.step_to(first + 1)));
        let is_cut = |line: &str| offset(self.text, line) + line.len() == self.text.len();
        let after =
            below.opening.filter(|(x, line)| follows(x - self.x(Some(last)), self.step_to(last)) || is_cut(line));
        before.or(after).map_or(Ok(()), |(_, line)| Err(self.bad_row(line)))
    }

    fn bad_row(&self, line: &str) -> Error {
        let numbers = self.layout.numeric.iter().filter(|&&numeric| numeric).count();
        bad_line(self.text, line, &format!("is not a row of {numbers} numbers, as its neighbours are"))
    }
}

impl<'a> Gap<'a> {
    fn add(&mut self, text: &'a str, line: Line) {
        match line {
            Line::Row | Line::Void | Line::Blank => {}
            Line::Comment => (self.comments, self.closing) = (self.comments + 1, None),
            Line::Words => (self.words, self.closing) = (self.words + 1, None),
            Line::Damaged { x, cells } => {
                let row = x.map(|x| (x, text));
                if self.words + self.comments == 0 && self.damaged.is_none() {
                    self.opening = row;
                }
                // A number alone above a table is its length or its name.
                self.closing = row.filter(|_| cells > 1);
                self.damaged.get_or_insert(text);
                self.partial_rows += usize::from(x.is_some() && cells > 1);
            }
        }
    }
}
