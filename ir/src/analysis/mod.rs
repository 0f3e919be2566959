//! Facts about a function or a module. None survives a change to what it describes.

mod affine;
mod alias;
mod bytes;
mod call_graph;
mod cfg;
mod dominators;
mod known_bits;
mod loops;
mod provenance;
mod uniformity;
mod uses;

pub use affine::*;
pub use alias::{Location, Locations};
pub use bytes::{ByteSource, byte_source};
pub use call_graph::CallGraph;
pub(crate) use cfg::Lists;
pub use cfg::{Cfg, EdgeRef};
pub use dominators::Dominators;
pub use known_bits::{Bits, KnownBits};
pub use loops::{Loop, Loops};
pub use provenance::{Object, Provenance};
pub use uniformity::{Uniformity, Variation};
pub use uses::{User, Uses};

/// The analyses of control flow that are nearly always wanted together.
pub struct Flow {
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
}

impl Flow {
    pub fn compute(func: &crate::Function) -> Self {
        Self::of(Cfg::compute(func))
    }

    pub fn of(cfg: Cfg) -> Self {
        Self { dominators: Dominators::compute(&cfg), loops: Loops::compute(&cfg), cfg }
    }
}
