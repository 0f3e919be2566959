//! Gives each shared variable an address.
//!
//! A function does not know which kernel called it, so a variable has one address in the whole
//! program: the lowest that is free in every kernel that can reach it.

use std::cmp::Reverse;

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, Function, MAX_SHARED_BYTES, Module, Op, SharedVar, Space};

/// A variable is aligned as far as its size allows, up to this, so that accesses can be wide.
const WIDEST_ACCESS: u32 = 16;

#[derive(Default)]
pub struct SharedLayout {
    addresses: SecondaryMap<SharedVar, u32>,
    ends: SecondaryMap<Func, u32>,
    /// With the padding of the variables, as far as there is room.
    padded_ends: SecondaryMap<Func, u32>,
}

impl SharedLayout {
    pub fn new(module: &Module) -> Result<Self, Diagnostic> {
        let mut users = SecondaryMap::<SharedVar, Vec<Func>>::new();
        for (id, func) in module.functions.iter().filter(|_| !module.shared.is_empty()) {
            for inst in func.live_insts() {
                if let Op::SharedAddress(variable) = func[inst].op
                    && users[variable].last() != Some(&id)
                {
                    users[variable].push(id);
                }
            }
        }
        let is_kernel = |&func: &Func| module.functions[func].kernel.is_some();
        let mut calls = None;
        for users in users.values_mut().filter(|users| !users.iter().all(is_kernel)) {
            let callers =
                calls.get_or_insert_with(|| CallGraph::compute(module)).with_callers(users.drain(..));
            users.extend(callers.iter().filter(is_kernel));
        }

        let alignment = |id: SharedVar| {
            let variable = &module.shared[id];
            variable.align.max(1 << variable.size.trailing_zeros().min(WIDEST_ACCESS.ilog2()))
        };
        let mut order: Vec<SharedVar> = module.shared.keys().collect();
        order.sort_by_key(|&id| (Reverse(users[id].len()), Reverse(alignment(id))));
        let mut layout = Self::default();
        for id in order {
            let Some(&fullest) = users[id].iter().max_by_key(|&&kernel| layout.ends[kernel]) else {
                continue;
            };
            let start = u64::from(layout.ends[fullest]).next_multiple_of(alignment(id).into());
            let end = start + u64::from(module.shared[id].size);
            if end > MAX_SHARED_BYTES.into() {
                let message = format!(
                    "this kernel uses at least {end} bytes of shared memory, and the limit is {MAX_SHARED_BYTES}"
                );
                return Err(Diagnostic::error(module.functions[fullest].loc, message));
            }
            layout.addresses[id] = start as u32;
            users[id].iter().for_each(|&kernel| layout.ends[kernel] = end as u32);
            let padded_end = (end as u32 + module.shared[id].padding).min(MAX_SHARED_BYTES);
            // The memory of shared parameters follows, and may need all that is left.
            for &kernel in users[id].iter().filter(|&&kernel| !has_shared_params(&module.functions[kernel])) {
                layout.padded_ends[kernel] = layout.padded_ends[kernel].max(padded_end);
            }
        }
        Ok(layout)
    }

    pub fn address(&self, variable: SharedVar) -> u32 {
        self.addresses[variable]
    }

    pub fn kernel_bytes(&self, kernel: Func) -> u32 {
        self.ends[kernel].max(self.padded_ends[kernel])
    }
}

fn has_shared_params(func: &Function) -> bool {
    func.kernel.iter().flat_map(|kernel| &kernel.params).any(|param| param.pointee == Some(Space::Shared))
}
