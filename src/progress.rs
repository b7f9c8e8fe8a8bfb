//! The link between a running job and whoever waits for it: progress one way, cancelling the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use crate::error::{Code, Error, Result};

/// Clones share their state.
#[derive(Clone, Debug)]
pub struct Progress {
    shared: Arc<Shared>,
    /// The stretch of the whole job that this handle reports on.
    start: f64,
    length: f64,
}

#[derive(Debug, Default)]
struct Shared {
    cancelled: AtomicBool,
    /// The bits of a non-negative float, which order as the float does.
    done: AtomicU64,
}

impl Default for Progress {
    fn default() -> Self {
        Self { shared: Arc::default(), start: 0.0, length: 1.0 }
    }
}

impl Progress {
    /// A handle for the step that runs from `from` to `to` of this one's work.
    pub fn part(&self, from: f64, to: f64) -> Self {
        Self { shared: self.shared.clone(), start: self.start + from * self.length, length: (to - from) * self.length }
    }

    /// Records the share of this step that is done. Fails once the job is cancelled.
    pub fn reach(&self, share: f64) -> Result<()> {
        self.shared.done.fetch_max((self.start + share * self.length).to_bits(), Relaxed);
        self.check()
    }

    /// Fails once the job is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.shared.cancelled.load(Relaxed) {
            return Err(Error::new(Code::Cancelled, "the job was cancelled"));
        }
        Ok(())
    }

    pub fn cancel(&self) {
        self.shared.cancelled.store(true, Relaxed);
    }

    /// The share of the whole job that is done.
    pub fn done(&self) -> f64 {
        f64::from_bits(self.shared.done.load(Relaxed))
    }
}
