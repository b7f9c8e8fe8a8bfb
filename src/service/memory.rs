//! The caps on the memory that bodies in flight hold between them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;

use crate::error::{Code, Error, Result};
use crate::limits::BODY_BYTES;

/// Bodies up to this size may draw on a reserve beyond the cap, so that large uploads cannot shut out live scans.
const SMALL: usize = 1 << 20;
const RESERVE: usize = 64 << 20;
/// The most that is allocated on a client's word, before the bytes have come.
const TRUSTED: usize = 8 << 20;

#[derive(Clone)]
pub struct Memory {
    cap: usize,
    held: Arc<AtomicUsize>,
}

impl Memory {
    pub fn new(cap: usize) -> Self {
        Self { cap, held: Arc::default() }
    }

    pub fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    pub fn buffer(&self, expected: usize) -> Result<Buffer> {
        self.check_size(expected)?;
        Ok(Buffer { bytes: Vec::with_capacity(expected.min(TRUSTED)), memory: self.clone() })
    }

    /// Counts bytes that exist already, whatever the cap.
    pub fn adopt(&self, bytes: Vec<u8>) -> Bytes {
        self.held.fetch_add(bytes.len(), Relaxed);
        Buffer { bytes, memory: self.clone() }.freeze()
    }

    pub fn is_full(&self) -> bool {
        self.held() > self.cap
    }

    /// Fails for a body that would not fit even alone.
    pub fn check_size(&self, size: usize) -> Result<()> {
        let limit = self.cap.clamp(SMALL, BODY_BYTES);
        if size > limit {
            let mib = limit >> 20;
            return Err(Error::too_large(format!(
                "a request may hold {mib} MiB, decompressed and with its datasets, and this holds more; bin or split it"
            )));
        }
        Ok(())
    }
}

/// Bytes that count against the cap for as long as they live.
pub struct Buffer {
    bytes: Vec<u8>,
    memory: Memory,
}

impl Buffer {
    pub fn push(&mut self, more: &[u8]) -> Result<()> {
        let size = self.bytes.len() + more.len();
        self.memory.check_size(size)?;
        let cap = self.memory.cap + if size <= SMALL { RESERVE } else { 0 };
        let grown = |held| Some(held + more.len()).filter(|&held| held <= cap);
        if self.memory.held.fetch_update(Relaxed, Relaxed, grown).is_err() {
            return Err(Error::new(Code::Busy, "too many large requests are in hand; try again shortly"));
        }
        self.bytes.extend_from_slice(more);
        Ok(())
    }

    pub fn freeze(self) -> Bytes {
        Bytes::from_owner(self)
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        self.memory.held.fetch_sub(self.bytes.len(), Relaxed);
    }
}
