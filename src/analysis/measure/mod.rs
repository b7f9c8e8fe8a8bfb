//! Peaks, edges and integrals, read off a fit.
