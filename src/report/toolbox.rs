//! The forms of the replies of the jobs on a known covariance.

use super::Report;
use crate::analysis::compare::CompareReply;
use crate::analysis::deblend::DeblendReply;
use crate::analysis::simulate::SimulateReply;
use crate::analysis::wiener::WienerReply;
use crate::warning::Warning;

impl Report for WienerReply {
    fn warnings(&self) -> Vec<Warning> {
        self.summary.record.warnings.clone()
    }
}

impl Report for DeblendReply {
    fn warnings(&self) -> Vec<Warning> {
        self.summary.record.warnings.clone()
    }
}

impl Report for CompareReply {
    fn warnings(&self) -> Vec<Warning> {
        self.record.warnings.clone()
    }
}

impl Report for SimulateReply {}
