//! The forms of a report on repeated scans.

use super::Report;
use crate::analysis::repeats::RepeatsReply;
use crate::warning::Warning;

impl Report for RepeatsReply {
    fn warnings(&self) -> Vec<Warning> {
        self.record.warnings.clone()
    }
}
