//! What the tests share.

pub mod job;
pub mod server;
pub mod signals;
