//! Vector instructions, chosen at run time.

/// Runs `kernel` compiled for the widest vector instructions that this processor has.
///
/// Only code inlined into the closure gains, so mark it and what it calls `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}
