//! Bayesian denoising of one-dimensional scans.
//!
//! Data flows one way, from bytes to a scan, a posterior and a reply. Each module uses only those
//! in the groups above it.

pub mod error;
pub mod limits;
pub mod numbers;
pub mod progress;
pub mod random;
pub mod warning;

pub mod linalg;

pub mod scan;

pub mod formats;
pub mod noise;
pub mod prior;

pub mod posterior;

pub mod fit;
pub mod request;

pub mod analysis;

pub mod report;

pub mod jobs;

pub mod service;

pub mod cli;
