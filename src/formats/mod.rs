//! Files as instruments write them, read into tables of labelled columns.
