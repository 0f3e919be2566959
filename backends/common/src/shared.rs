//! Gives each shared variable an address.
//!
//! A function does not know which kernel called it, so a variable should have one address in the
//! whole program: the lowest that is free in every kernel that can reach it. That can leave holes.
//! Three kernels that each reach two of three variables need room for all three, for instance. If
//! the holes push a kernel past the target's limit, each kernel packs its own variables instead,
//! and a function must find out which kernel is running.

use std::cmp::Reverse;
use std::ops::Range;

use cranelift_entity::SecondaryMap;
use pisac_ir::analysis::CallGraph;
use pisac_ir::{Diagnostic, Func, MAX_SHARED_BYTES, Module, Op, SharedVar, Variable};

/// A variable is aligned as far as its size allows, up to this, so that accesses can be wide.
const WIDEST_ACCESS: u32 = 16;

#[derive(Clone, Debug, Default)]
pub struct SharedLayout {
    /// For each variable, the kernels that reach it, in order, and its address in each.
    addresses: SecondaryMap<SharedVar, Vec<(Func, u32)>>,
    kernels: SecondaryMap<Func, KernelShared>,
    varies_by_kernel: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct KernelShared {
    /// The total size of the variables that the kernel can reach.
    pub bytes: u32,
    /// The address past the last of them, where the memory of its parameters may start.
    pub end: u32,
    /// The same with the padding that a widened load may read, as far as there is room.
    pub padded_end: u32,
}

impl SharedLayout {
    /// Lays the variables out within `space`, which has room for those of any one kernel.
    pub fn new(module: &Module, space: Range<u32>) -> Result<Self, Diagnostic> {
        let users = kernels_reaching(module);
        let mut variables: Vec<SharedVar> = module.shared.keys().collect();
        variables.sort_by_key(|&id| (Reverse(users[id].len()), Reverse(alignment(&module.shared[id]))));
        let everywhere = variables.iter().map(|&id| (id, &users[id][..]));
        if let Ok(layout) = Self::place(module, everywhere, &space) {
            return Ok(layout);
        }

        // In order of falling alignment, no padding comes between the variables of one kernel.
        variables.sort_by_key(|&id| Reverse(alignment(&module.shared[id])));
        let kernel_by_kernel = variables.iter().flat_map(|&id| users[id].chunks(1).map(move |one| (id, one)));
        match Self::place(module, kernel_by_kernel, &space) {
            Ok(layout) => Ok(Self { varies_by_kernel: true, ..layout }),
            Err(kernel) => {
                let message = format!("this kernel uses more than {MAX_SHARED_BYTES} bytes of shared memory");
                Err(Diagnostic::error(module.functions[kernel].loc, message))
            }
        }
    }

    /// Gives each variable the lowest address that is free in all the kernels that come with it.
    /// The error is a kernel that has no room.
    fn place<'a>(
        module: &Module,
        requests: impl Iterator<Item = (SharedVar, &'a [Func])>,
        space: &Range<u32>,
    ) -> Result<Self, Func> {
        let mut layout = Self::default();
        let mut taken = SecondaryMap::<Func, Taken>::new();
        for (id, _, _) in module.kernels() {
            layout.kernels[id].end = space.start;
        }
        for (id, kernels) in requests {
            let variable = &module.shared[id];
            let align = u64::from(alignment(variable));
            let size = u64::from(variable.size).next_multiple_of(align);
            let mut start = u64::from(space.start).next_multiple_of(align);
            while let Some(end) =
                kernels.iter().filter_map(|&kernel| taken[kernel].end_of_overlap(start..start + size)).max()
            {
                start = end.next_multiple_of(align);
            }
            for &kernel in kernels {
                let own = &mut layout.kernels[kernel];
                own.bytes += variable.size;
                if start + size > space.end.into() || own.bytes > MAX_SHARED_BYTES {
                    return Err(kernel);
                }
                own.end = own.end.max(start as u32 + variable.size);
                let padded_end = start as u32 + variable.size + variable.padding;
                own.padded_end = own.padded_end.max(padded_end.min(space.end));
                taken[kernel].insert(start..start + size);
                layout.addresses[id].push((kernel, start as u32));
            }
        }
        Ok(layout)
    }

    /// Whether a variable may have different addresses in different kernels.
    pub fn varies_by_kernel(&self) -> bool {
        self.varies_by_kernel
    }

    /// The kernels that reach `variable`, and its address in each.
    pub fn addresses(&self, variable: SharedVar) -> &[(Func, u32)] {
        &self.addresses[variable]
    }

    /// The address of `variable` in the first kernel that reaches it. Code that none reaches never runs.
    pub fn first_address(&self, variable: SharedVar) -> u32 {
        self.addresses[variable].first().map_or(0, |&(_, address)| address)
    }

    pub fn kernel(&self, kernel: Func) -> KernelShared {
        self.kernels[kernel]
    }
}

fn alignment(variable: &Variable) -> u32 {
    variable.align.max(1 << variable.size.trailing_zeros().min(WIDEST_ACCESS.ilog2()))
}

fn kernels_reaching(module: &Module) -> SecondaryMap<SharedVar, Vec<Func>> {
    let mut users = SecondaryMap::<SharedVar, Vec<Func>>::new();
    if module.shared.is_empty() {
        return users;
    }
    for (id, func) in &module.functions {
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
        let calls = calls.get_or_insert_with(|| CallGraph::compute(module));
        let callers = calls.with_callers(users.drain(..));
        users.extend(callers.iter().filter(is_kernel));
    }
    users
}

/// The addresses that one kernel has given out, in order.
#[derive(Clone, Default)]
struct Taken(Vec<Range<u64>>);

impl Taken {
    fn end_of_overlap(&self, wanted: Range<u64>) -> Option<u64> {
        let next = self.0.get(self.0.partition_point(|range| range.end <= wanted.start))?;
        (next.start < wanted.end).then_some(next.end)
    }

    /// A range joins the one that it follows, which keeps the list short.
    fn insert(&mut self, new: Range<u64>) {
        let index = self.0.partition_point(|range| range.end <= new.start);
        match self.0[..index].last_mut() {
            Some(before) if before.end == new.start => before.end = new.end,
            _ => self.0.insert(index, new),
        }
    }
}
