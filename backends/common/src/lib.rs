//! What the back ends of pisac share.

pub mod data;
pub mod dwarf;
pub mod estimate;
pub mod expand;
pub mod float_mode;
pub mod host;
pub mod indirect;
pub mod machine;
pub mod names;
mod options;
mod output;
pub mod remarks;
pub mod shared;
pub mod wave;

pub use options::*;
pub use output::*;
pub use remarks::{Cause, Remark, RemarkKind};
