//! Models of known covariance: solved on the cheaper route, with their free parameters fitted or integrated over.

mod maximise;
mod route;
mod solved;
mod view;

pub use maximise::{Maximum, Stop, maximise};
pub use route::Route;
pub use solved::Solved;
pub use view::View;
