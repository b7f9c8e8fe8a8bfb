//! Splines that find their own length scale.
