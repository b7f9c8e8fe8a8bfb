//! Symmetric band matrices whose width is known at compile time.
