//! What hardware leaves to software. Instructions take effect at once here, so these models of what would still
//! be in flight stand in for timing, and always assume the worst.

pub mod counters;
pub mod errata;
pub mod hazards;
mod rdna1;
pub mod visibility;
mod wait_states;
