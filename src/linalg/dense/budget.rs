//! The memory that dense work holds, in the whole process.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::ThreadPoolBuilder;

use crate::error::{Code, Error, Result};
use crate::progress::Progress;

/// Room for two solves at the largest size. Work that needs more than this runs alone.
static SHARED: Budget = Budget::new(3 << 30);
/// Work that needs less never waits.
const SMALL: usize = 64 << 20;
/// How often waiting work looks for cancelling.
const POLL: Duration = Duration::from_millis(50);

thread_local! {
    static ADMITTED: Cell<bool> = const { Cell::new(false) };
}

/// Runs work that holds this many matrix entries at its peak, once there is room. Calls within it do not wait again.
pub fn within_budget<T: Send>(
    entries: usize,
    progress: &Progress,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let bytes = entries.saturating_mul(size_of::<f64>());
    if bytes < SMALL || ADMITTED.get() {
        return work();
    }
    let _claim = SHARED.claim(bytes, progress)?;
    // In the caller's pool, a thread of this work could take up another request, which would then wait for this one's
    // memory while this one waits for the thread. So the work gets as many threads again, and the caller only sleeps.
    let builder = ThreadPoolBuilder::new().num_threads(rayon::current_num_threads());
    let pool = builder.start_handler(|_| ADMITTED.set(true)).build();
    let pool = pool.map_err(|cause| Error::new(Code::Busy, format!("no thread could be started: {cause}")))?;
    let outcome = std::thread::scope(|scope| scope.spawn(|| pool.install(work)).join());
    outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

struct Budget {
    bytes: usize,
    /// The ticket and size of all work that runs or waits, by arrival.
    claims: Mutex<Vec<(u64, usize)>>,
    freed: Condvar,
}

struct Claim<'a>(&'a Budget, u64);

impl Budget {
    const fn new(bytes: usize) -> Self {
        Self { bytes, claims: Mutex::new(Vec::new()), freed: Condvar::new() }
    }

    fn claims(&self) -> MutexGuard<'_, Vec<(u64, usize)>> {
        self.claims.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until this and all earlier claims fit together.
    fn claim(&self, bytes: usize, progress: &Progress) -> Result<Claim<'_>> {
        let claim = {
            let mut claims = self.claims();
            let ticket = claims.last().map_or(0, |(ticket, _)| ticket + 1);
            claims.push((ticket, bytes.min(self.bytes)));
            Claim(self, ticket)
        };
        let mut claims = self.claims();
        while claims.iter().filter(|(ticket, _)| *ticket <= claim.1).map(|(_, bytes)| bytes).sum::<usize>() > self.bytes
        {
            progress.check()?;
            claims = self.freed.wait_timeout(claims, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(claim)
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.claims().retain(|(ticket, _)| *ticket != self.1);
        self.0.freed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_waits_for_room_and_can_be_cancelled_meanwhile() {
        let (budget, patient, cancelled) = (Budget::new(10), Progress::default(), Progress::default());
        cancelled.cancel();
        let first = budget.claim(6, &patient).unwrap();
        assert!(budget.claim(4, &cancelled).is_ok(), "what fits does not wait");
        assert_eq!(budget.claim(5, &cancelled).err().unwrap().code, Code::Cancelled);
        std::thread::scope(|scope| {
            let oversized = scope.spawn(|| budget.claim(99, &patient).is_ok());
            std::thread::sleep(POLL);
            assert!(!oversized.is_finished());
            drop(first);
            assert!(oversized.join().unwrap());
        });
    }
}
