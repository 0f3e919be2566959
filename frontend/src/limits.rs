//! The limits that keep every accepted program within reach of every target, in bounded time.
//! `docs/limits.md` gives the reasons.

/// Errors in one run, after which the rest go unreported.
pub const ERRORS: usize = 100;
/// Warnings in one run.
pub const WARNINGS: usize = 100;
/// Scopes inside one another, the body included.
pub const SCOPE_DEPTH: usize = 1024;
/// The end of a register range.
pub const REGISTER_RANGE: u32 = 1 << 24;
/// Bytes in all global and const variables together.
pub const GLOBAL_BYTES: u32 = 512 << 20;
/// Bytes of private variables in one function and, short of recursion, in one chain of calls.
pub const PRIVATE_BYTES: u32 = 192 << 10;
/// Bytes of shared variables in all the functions that one kernel can reach.
pub const SHARED_BYTES: u32 = pisac_ir::MAX_SHARED_BYTES;
/// Bytes in the parameters of one kernel, padding included.
pub const KERNEL_ARGUMENT_BYTES: u32 = 32 << 10;
/// Registers and vector elements passed to one function.
pub const CALL_ARGUMENTS: usize = 1024;
/// The alignment of a global, const or shared variable, or of what a parameter points to.
pub const ALIGNMENT: u32 = 64 << 10;
/// The alignment of a private variable or a kernel parameter.
pub const FRAME_ALIGNMENT: u32 = 1024;
/// In a function that has a loop with several entries: the blocks of all its loops, added up.
pub const IRREDUCIBLE_BLOCKS: usize = 1 << 25;
