//! The inspect job's reply.

use super::Report;
use crate::formats::Inventory;

impl Report for Inventory {}
