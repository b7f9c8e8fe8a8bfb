//! Models of known covariance: solved on the cheaper route, with their free parameters fitted or integrated over.

mod curvature;
mod integrate;
mod landscape;
mod maximise;
mod route;
mod scales;
mod search;
mod solved;
mod view;

pub use integrate::Integral;
pub use landscape::{Fitted, Landscape};
pub use maximise::{Maximum, Stop, maximise};
pub use route::{PRODUCT, Route};
pub use solved::Solved;
pub use view::View;
