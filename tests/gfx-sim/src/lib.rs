//! A simulator of AMD GPU code objects that is stricter than a GPU.
//!
//! Hardware runs some wrong programs correctly most of the time: a wait is missing but the load happened to
//! be quick. This simulator stops instead, with a [`Fault`]. So as not to share a compiler's mistakes, it
//! reads instructions from `llvm-objdump-22` and starts waves from the descriptor and metadata alone.
//!
//! ```no_run
//! use gfx_sim::{Argument, CodeObject, Launch};
//!
//! let object = CodeObject::load(&std::fs::read("fill.hsaco")?)?;
//! let mut arguments = [Argument::Buffer(vec![0; 4096]), Argument::Value(7u32.to_le_bytes().to_vec())];
//! let stats = object.run(&Launch::new("fill", &[1024], &[64]), &mut arguments)?;
//! println!("{} instructions", stats.instructions);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod decode;
mod dispatch;
mod error;
mod execute;
mod float;
mod instruction;
mod launch;
mod memory;
mod object;
mod operations;
mod processor;
mod registers;
mod schedule;
mod wave;

pub use error::{Error, Fault, FaultKind, Hazard};
pub use launch::{Argument, Launch, Mapping, Packet, Stats};
pub use object::CodeObject;
