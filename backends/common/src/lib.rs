//! What the back ends of pisac share.

mod options;
mod output;

pub use options::*;
pub use output::*;
