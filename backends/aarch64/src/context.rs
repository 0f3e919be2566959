//! The state of a launch, which compiled code finds at [`BASE`].
//!
//! The context opens the workspace. Shared memory follows it and then the stacks, so a shared or
//! private address is a 32-bit offset from the same register.

use pisac_backend::shared::SharedLayout;
use pisac_ir::{Diagnostic, Kernel, KernelParam, Loc, Module, Space};

use crate::isa::Reg;

pub const BASE: Reg = Reg::x(28);
/// Every shared and private address is less than this.
pub const MAX_WORKSPACE_BYTES: u32 = 1 << 30;

// 64-bit fields. An array has an element for each axis.
pub const ARGUMENTS: u32 = 0;
pub const PRINTF_BUFFER: u32 = 8;
pub const GLOBAL_SIZE: u32 = 16;
pub const GLOBAL_OFFSET: u32 = 40;
/// The lowest `sp` that the running stack allows.
pub const STACK_LIMIT: u32 = 64;
/// The launcher's `x29`.
pub const LAUNCHER_FRAME: u32 = 72;

// 32-bit fields.
pub const WORK_DIM: u32 = 80;
pub const ENQUEUED_SIZE: u32 = 84;
pub const LOCAL_SIZE: u32 = 96;
pub const GROUP_ID: u32 = 108;
pub const GROUP_COUNT: u32 = 120;
/// One past the x of the last work-group that this call of the kernel runs.
pub const GROUP_END: u32 = 132;
/// Where shared addresses end and private ones start.
pub const SHARED_END: u32 = 136;
pub const WORKSPACE_END: u32 = 140;
/// The distance from one stack to the next.
pub const STACK_STRIDE: u32 = 144;
/// The index of the sub-group that is running.
pub const CURRENT: u32 = 148;
/// A bit for each sub-group that has not returned.
pub const LIVE: u32 = 152;
/// A bit for each live sub-group that is not waiting at a barrier.
pub const RUNNABLE: u32 = 156;
/// For each sub-group, the private address of its `sp` and then that of its stack's limit.
pub const STACKS: u32 = 160;

/// The address of the memory of a kernel's shared parameter, counting only such parameters.
pub const fn shared_param(index: u32) -> u32 {
    STACKS + 8 * (pisac_ir::MAX_WORK_GROUP_SIZE / pisac_ir::SUBGROUP_SIZE) + 4 * index
}

pub fn shared_params(kernel: &Kernel) -> impl Iterator<Item = &KernelParam> {
    kernel.params.iter().filter(|param| param.pointee == Some(Space::Shared))
}

/// Shared variables follow the context. The workspace has room to give each of them one address.
pub fn shared_layout(module: &Module) -> Result<SharedLayout, Diagnostic> {
    const END: u32 = MAX_WORKSPACE_BYTES / 4;
    let params = module.kernels().map(|(.., kernel)| shared_params(kernel).count()).max().unwrap_or(0);
    let layout = SharedLayout::new(module, shared_param(params as u32)..END)?;
    if layout.varies_by_kernel() {
        let loc = module.shared.values().last().map_or(Loc::NONE, |variable| variable.loc);
        let message = format!("the program's shared variables take more than {} MiB", END >> 20);
        return Err(Diagnostic::error(loc, message));
    }
    Ok(layout)
}
