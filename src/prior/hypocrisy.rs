//! The prior on how fast a length scale may change.
