//! Tests through the public interface. They are one binary, so that they link once.

mod cli;
mod denoise;
mod docs;
mod formats;
mod gibbs;
mod lines;
mod measure;
mod noise;
mod operation;
mod plots;
mod repeats;
mod requests;
mod service;
mod support;
mod toolbox;
