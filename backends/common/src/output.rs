//! What a back end hands back.

use pisac_ir::{Diagnostic, Loc, SourceMap};

use crate::Remark;
use crate::estimate::Routine;

/// A compiled program. Each form of output is made only when asked for.
pub trait Program: std::any::Any + Send + Sync {
    /// The bytes of the ELF file.
    fn object(&self, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic>;
    /// The same program as lines that `llvm-mc` assembles.
    fn listing(&self, sources: &SourceMap) -> Listing;
    /// A header for C and C++.
    fn header(&self, sources: &SourceMap) -> Result<String, Diagnostic>;
    /// Rust that launches the kernels, or lays out their arguments for a GPU runtime.
    fn bindings(&self) -> Result<Option<String>, Diagnostic> {
        Ok(None)
    }
    fn reports(&self) -> Vec<KernelReport>;
    /// The program's own functions, without the run time.
    fn routines(&self) -> Vec<Routine>;
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// What starts a comment in this assembly language.
    pub comment_marker: &'static str,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: LineKind,
    /// Without indentation, the colon of a label or the marker of a comment.
    pub text: String,
    /// The source that an instruction came from.
    pub loc: Loc,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Directive,
    Label,
    Instruction,
    /// A remark for the reader, such as the start of a loop or of a divergent region.
    Comment,
    /// Text that must reach the assembler exactly as it is.
    Verbatim,
}

#[derive(Clone, Debug, Default)]
pub struct KernelReport {
    pub name: String,
    /// Which version of the kernel this is about, in a program that may have several.
    pub processor: Option<&'static str>,
    /// How many registers of each file are used, such as `("vgpr", 24)`.
    pub registers: Vec<(&'static str, u32)>,
    /// The number of spill and reload instructions.
    pub spills: u32,
    /// Scratch for each work-item, or the stack frame at 128-bit vectors.
    pub stack_bytes: u32,
    pub shared_bytes: u32,
    /// Waves for each SIMD, where the target has such a thing.
    pub occupancy: Option<u32>,
    pub code_bytes: u32,
    /// The symbols of the kernel and then of all that it may call.
    pub symbols: Vec<String>,
    /// Complete only with [`Options::explains`](crate::Options::explains).
    pub remarks: Vec<Remark>,
}
