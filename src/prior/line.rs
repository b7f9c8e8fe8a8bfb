//! The shape that the lines of a pattern share.
