//! Symmetric matrices whose rows each start where they need to.
