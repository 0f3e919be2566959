//! What the launcher is told about each kernel: its limits and how much memory it needs.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pisac_backend::shared::SharedLayout;
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Func, Module};

use super::abi::DEFAULT_STACK_BYTES;
use crate::code::{Depth, Entry, Item, Launcher, Target};
use crate::context::shared_params;
use crate::encode::Routine;
use crate::isa::{Inst, Opcode};

// The offsets of the 32-bit fields.
/// Zeros if any size will do.
pub(super) const REQUIRED_SIZE: u32 = 0;
pub(super) const SHARED_BYTES: u32 = 12;
pub(super) const SHARED_END: u32 = 16;
/// Of the workspace.
pub(super) const ALIGN: u32 = 20;
pub(super) const STACK_BYTES: u32 = 24;
pub(super) const STACK_VECTORS: u32 = 28;
/// Zero if the depth of calls has a bound.
pub(super) const EXTRA_STACK: u32 = 32;
/// The offset and the alignment of each shared parameter, then an alignment of zero.
pub(super) const SHARED_PARAMS: u32 = 36;

/// The most that a kernel takes of its caller's stack.
const MAX_IN_PLACE_BYTES: u64 = 32 << 10;

#[derive(Clone, Debug)]
pub struct Descriptor {
    pub kernel: Func,
    pub launcher: Launcher,
    /// Of the deepest chain of calls without recursion.
    pub depth: Depth,
    pub shared_bytes: u32,
    pub words: Vec<u32>,
}

pub fn descriptors(
    module: &Module,
    calls: &CallGraph,
    shared: &SharedLayout,
    routines: &PrimaryMap<Func, Routine>,
) -> Vec<Descriptor> {
    let mut depths = SecondaryMap::<Func, Depth>::new();
    let mut deepest_function = Depth::default();
    for &id in calls.callees_first().iter().flatten() {
        let callees = routines[id].encoded.references.iter().filter_map(|&(_, inst, target)| match target {
            Target::Body(callee, _) if inst.is_call() => Some(depths[callee]),
            _ => None,
        });
        depths[id] = callees.fold(Depth::default(), Depth::max).plus(Depth::of(routines[id].frame));
        if module.functions[id].kernel.is_none() {
            deepest_function = deepest_function.max(depths[id]);
        }
    }
    let has = |id: Func, wanted: fn(&Inst) -> bool| {
        routines[id].encoded.code.items.iter().filter_map(Item::inst).any(wanted)
    };
    let unbounded = calls.with_callers(
        routines.keys().filter(|&id| calls.is_recursive(id) || has(id, |inst| inst.op == Opcode::Blr)),
    );
    let variable_aligns = module.shared.values().map(|variable| variable.align);
    let align =
        routines.values().map(|routine| routine.frame.align).chain(variable_aligns).fold(64, u32::max);

    let describe = |(id, _, kernel): (Func, _, &pisac_ir::Kernel)| {
        let (routine, own, unbounded) = (&routines[id], shared.kernel(id), unbounded.contains(id));
        let depth = if unbounded { depths[id].plus(deepest_function) } else { depths[id] };
        let params: Vec<[u32; 2]> = shared_params(kernel)
            .map(|param| [param.offset, param.pointee_align.unwrap_or(0).max(16)])
            .collect();
        let in_place = !routine.needs_workspace
            && params.is_empty()
            && depth.at_vector_bits(2048) <= MAX_IN_PLACE_BYTES
            && !has(id, Inst::is_call);
        let saturated = |amount: u64| u32::try_from(amount).unwrap_or(u32::MAX);
        let mut words = kernel.required_size.unwrap_or_default().to_vec();
        words.extend([
            own.bytes,
            own.end,
            params.iter().map(|&[_, align]| align).fold(align, u32::max),
            saturated(depth.bytes),
            saturated(depth.vectors),
            if unbounded { DEFAULT_STACK_BYTES } else { 0 },
        ]);
        words.extend(params.into_iter().flatten().chain([0, 0]));
        let launcher = match routine.entry {
            Entry::Rows if in_place => Launcher::InPlace,
            Entry::Rows => Launcher::Rows,
            Entry::SubGroup => Launcher::SubGroups,
        };
        Descriptor { kernel: id, launcher, depth, shared_bytes: own.bytes, words }
    };
    module.kernels().map(describe).collect()
}
