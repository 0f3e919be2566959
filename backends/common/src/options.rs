//! What a back end is told besides the program.

use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    O0,
    #[default]
    O2,
}

pisac_ir::keywords! {
    /// The ELF visibility of the symbols that an object for the host exports.
    #[derive(Default)]
    pub enum Visibility {
        #[default]
        Protected = "protected",
        Hidden = "hidden",
        Default = "default",
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub opt_level: OptLevel,
    /// Goes before the name of every symbol that the object exports.
    pub symbol_prefix: String,
    /// Sets the object apart from others that export the same names. Each exported symbol is then
    /// weak, and the Rust bindings use a second one that ends in this.
    pub symbol_tag: Option<String>,
    pub visibility: Visibility,
    /// The types of kernels' parameters, for headers and bindings.
    pub signatures: Vec<crate::host::Signature>,
    /// Whether the object and the assembly carry DWARF.
    pub line_tables: bool,
    /// Whether to spend time on finding out why code is slow. The code is the same.
    pub explains: bool,
    /// The private memory for recursive calls, on targets where the object fixes it.
    pub recursion_stack: Option<u32>,
    /// Whether to verify the IR between passes and run the register allocator's checker.
    pub verify: bool,
    pub stress: Stress,
    /// Every pass runs through this.
    pub trace: pisac_ir::passes::Trace,
}

/// Switches that make rare paths common, for tests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stress {
    pub few_registers: bool,
    pub short_branches: bool,
    pub all_divergent: bool,
    pub wait_always: bool,
    /// Chooses where a switch opens several paths.
    pub seed: u64,
}

impl Stress {
    /// One of `0..choices`, fixed by the seed and by `subject`, which names the decision and the
    /// function that it is taken for.
    pub fn draw(self, subject: impl Hash, choices: u64) -> u64 {
        let mut hasher = DefaultHasher::new();
        (self.seed, subject).hash(&mut hasher);
        hasher.finish() % choices
    }
}
