//! Measures pisac against LLVM, on the kernels in `examples/`.
//!
//! There is no hardware in the loop: [`sve`] models cycles from an emulator's trace, and [`amd`]
//! from a simulator's. Only [`compile_time`], [`scale`] and [`races`] are timed.

pub mod amd;
pub mod chart;
pub mod compile_time;
pub mod estimates;
pub mod examples;
pub mod races;
pub mod report;
pub mod scale;
pub mod sve;
pub mod usage;
mod wave_model;

use std::path::Path;

pub type Result<T> = std::result::Result<T, String>;

/// One figure for each compiler.
#[derive(Clone, Copy, Debug)]
pub struct Pair<T> {
    pub pisac: T,
    pub llvm: T,
}

impl<T> Pair<T> {
    pub fn map<U>(&self, figure: impl Fn(&T) -> U) -> Pair<U> {
        Pair { pisac: figure(&self.pisac), llvm: figure(&self.llvm) }
    }

    /// pisac's figure over LLVM's.
    pub fn ratio(&self, figure: impl Fn(&T) -> f64) -> f64 {
        figure(&self.pisac) / figure(&self.llvm)
    }
}

/// The top of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("a package inside the workspace")
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}
