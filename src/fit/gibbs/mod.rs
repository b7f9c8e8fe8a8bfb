//! The prior of Hogg, Mullen and Levin, fitted.
