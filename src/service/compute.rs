//! The threads that compute. Work goes to a lane by its cost, and waits only behind work of its own lane.

use std::sync::Arc;

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use super::system;
use crate::error::{Code, Error, Result, contained};
use crate::progress::Progress;

/// The most seconds of one core that quick work takes. Raising it lets more work delay a live scan; lowering it
/// makes more work pay for starting its own threads.
pub const QUICK: f64 = 0.05;
/// Likewise for medium work, which a person waits for, and which must not queue behind fits that take minutes.
const MEDIUM: f64 = 2.0;

/// How far the system's scheduler favours other work, from 0 to 19. At 10, a thread gets a tenth of a contested core.
const LONG_NICENESS: i32 = 5;
const STORED_NICENESS: i32 = 10;

pub struct Compute {
    quick: Lane,
    medium: Lane,
    long: Lane,
    /// For stored jobs, whatever their cost.
    pub stored: Lane,
}

impl Compute {
    pub fn new(threads: usize, queue: usize) -> Result<Self> {
        let quick = Lane::new("quick", threads, queue, 0);
        Ok(Self {
            quick: Lane { standing: Some(quick.start_threads(threads)?), ..quick },
            medium: Lane::new("medium", threads, queue, 0),
            long: Lane::new("long", threads, queue, LONG_NICENESS),
            // The worker claims no more jobs than there are threads, but cancelled ones may still be stopping.
            stored: Lane::new("stored", threads, threads, STORED_NICENESS),
        })
    }

    pub fn lanes(&self) -> [&Lane; 4] {
        [&self.quick, &self.medium, &self.long, &self.stored]
    }

    /// Runs work that takes about `cost` seconds of one core. Dropping the future cancels it.
    pub async fn run<T: Send + 'static>(
        &self,
        cost: f64,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let lane = match cost {
            ..=QUICK => &self.quick,
            ..=MEDIUM => &self.medium,
            _ => &self.long,
        };
        lane.run(Progress::default(), work).await
    }
}

/// Runs as many pieces of work at once as there are threads, and lets a bounded number wait.
pub struct Lane {
    pub name: &'static str,
    pub threads: usize,
    queue: usize,
    niceness: i32,
    /// A permit for each piece of work that runs.
    turns: Arc<Semaphore>,
    /// A permit for each that runs or waits.
    places: Arc<Semaphore>,
    /// Without these, each piece of work gets threads of its own. In a shared pool, a thread that waits for a subtask
    /// takes up another request, and its first request stands still until that one ends.
    standing: Option<ThreadPool>,
}

impl Lane {
    fn new(name: &'static str, threads: usize, queue: usize, niceness: i32) -> Self {
        let permits = |count| Arc::new(Semaphore::new(count));
        Self {
            name,
            threads,
            queue,
            niceness,
            turns: permits(threads),
            places: permits(threads + queue),
            standing: None,
        }
    }

    /// Dropping the future cancels `progress`.
    pub async fn run<T: Send + 'static>(
        &self,
        progress: Progress,
        work: impl FnOnce(&Progress) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let admission = self.admit().await?;
        let _cancel = CancelOnDrop(progress.clone());
        let (sender, receiver) = oneshot::channel();
        let task = move || {
            let outcome = contained(|| work(&progress));
            // Cancelled work keeps its turn until it has really stopped.
            drop(admission);
            sender.send(outcome).ok();
        };
        match &self.standing {
            Some(pool) => pool.spawn(task),
            // Work that is alone gets all the threads. A pool that is dropped ends when its work does.
            None => self.start_threads(self.threads.div_ceil(self.running()))?.spawn(task),
        }
        receiver.await.unwrap_or_else(|_| Err(Error::panicked()))
    }

    pub fn running(&self) -> usize {
        self.threads - self.turns.available_permits()
    }

    pub fn waiting(&self) -> usize {
        (self.threads + self.queue - self.places.available_permits()).saturating_sub(self.running())
    }

    async fn admit(&self) -> Result<[OwnedSemaphorePermit; 2]> {
        let full = || Error::new(Code::Busy, "the queue is full; try again shortly, or send `Prefer: respond-async`");
        let place = self.places.clone().try_acquire_owned().map_err(|_| full())?;
        let turn = self.turns.clone().acquire_owned().await.map_err(|_| full())?;
        Ok([turn, place])
    }

    fn start_threads(&self, threads: usize) -> Result<ThreadPool> {
        let Self { name, niceness, .. } = *self;
        let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(move |i| format!("{name}-{i}"));
        let builder = builder.start_handler(move |_| system::lower_thread_priority(niceness));
        builder.build().map_err(|cause| Error::new(Code::Busy, format!("no thread could be started: {cause}")))
    }
}

struct CancelOnDrop(Progress);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use futures_util::FutureExt;

    use super::*;

    fn until_cancelled(progress: &Progress) -> Result<()> {
        loop {
            progress.check()?;
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[tokio::test]
    async fn a_panic_fails_its_own_work_alone() {
        let compute = Compute::new(1, 0).unwrap();
        for cost in [0.0, 100.0] {
            let outcome = compute.run(cost, |_| Ok(rayon::join(|| 7, || panic!("a bug")).0)).await;
            assert_eq!(outcome, Err(Error::panicked()));
            assert_eq!(compute.run(cost, |_| Ok(7)).await, Ok(7));
        }
    }

    #[tokio::test]
    async fn work_that_is_alone_gets_every_thread() {
        let compute = Compute::new(3, 0).unwrap();
        for cost in [0.0, 1.0, 100.0] {
            assert_eq!(compute.run(cost, |_| Ok(rayon::current_num_threads())).await, Ok(3));
        }
    }

    #[tokio::test]
    async fn a_full_lane_refuses_work_and_leaves_the_others_free() {
        let compute = Compute::new(1, 1).unwrap();
        let mut running = Box::pin(compute.run(100.0, until_cancelled));
        let mut waiting = Box::pin(compute.run(100.0, |_| Ok(())));
        assert!((&mut running).now_or_never().is_none() && (&mut waiting).now_or_never().is_none());

        assert_eq!(compute.run(100.0, |_| Ok(())).await.unwrap_err().code, Code::Busy);
        for cost in [0.0, 1.0] {
            assert_eq!(compute.run(cost, |_| Ok(())).await, Ok(()));
        }
        drop(running);
        assert_eq!(waiting.await, Ok(()));
    }
}
