//! Whether the store is working, as its latest calls show.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// How long calls must succeed before the store counts as up again. On a full disk, reads succeed between the writes
/// that fail; and after an outage, living workers need time to renew their leases.
const CONVALESCENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Up,
    Down,
    RecoveringSince(Instant),
}

/// Logs only the changes between up and down.
#[derive(Default)]
pub struct Health(Mutex<State>);

impl Health {
    pub fn is_up(&self) -> bool {
        *self.state() == State::Up
    }

    pub fn failed(&self, cause: &dyn std::error::Error) {
        if std::mem::replace(&mut *self.state(), State::Down) == State::Up {
            tracing::error!(%cause, "the store is down");
        }
    }

    pub fn succeeded(&self) {
        let mut state = self.state();
        match *state {
            State::Down => *state = State::RecoveringSince(Instant::now()),
            State::RecoveringSince(start) if start.elapsed() > CONVALESCENCE => {
                *state = State::Up;
                tracing::info!("the store is up again");
            }
            _ => {}
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
