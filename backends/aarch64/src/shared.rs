//! Gives each shared variable an address.
//!
//! A function does not know which kernel called it, so a variable has one address in the whole
//! module. Those that only one kernel names come last, and overlay those of the other kernels.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use pisac_ir::analysis::CallGraph;
use pisac_ir::{
    Diagnostic, Func, Function, Kernel, KernelParam, MAX_SHARED_BYTES, Module, Op, SharedVar, Space,
};

use crate::context;

#[derive(Clone, Debug, Default)]
pub struct SharedLayout {
    offsets: SecondaryMap<SharedVar, u32>,
    kernels: SecondaryMap<Func, KernelShared>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct KernelShared {
    /// The size of the variables that the kernel can reach.
    pub bytes: u32,
    /// The address at which the memory of its parameters may start.
    pub end: u32,
}

pub fn shared_params(kernel: &Kernel) -> impl Iterator<Item = &KernelParam> {
    kernel.params.iter().filter(|param| param.pointee == Some(Space::Shared))
}

impl SharedLayout {
    pub fn new(module: &Module) -> Result<Self, Diagnostic> {
        let uses: PrimaryMap<Func, _> = module.functions.values().map(named_by).collect();
        let mut users = SecondaryMap::<SharedVar, u32>::new();
        let mut functions_use_shared = false;
        for (id, function) in &module.functions {
            for &variable in &uses[id] {
                users[variable] += if function.kernel.is_some() { 1 } else { 2 };
                functions_use_shared |= function.kernel.is_none();
            }
        }

        let calls = functions_use_shared.then(|| CallGraph::compute(module));
        let mut layout = Self::default();
        let params = module.kernels().map(|(.., kernel)| shared_params(kernel).count()).max().unwrap_or(0);
        let common = module.shared.keys().filter(|&variable| users[variable] > 1);
        let common_end = layout.place(module, common, context::shared_param(params as u32))?;
        for (id, function, _) in module.kernels() {
            let own = uses[id].iter().copied().filter(|&variable| users[variable] == 1);
            let end = layout.place(module, own, common_end)?;
            let reached = match &calls {
                Some(calls) => &distinct(calls.reachable(id).flat_map(|function| &uses[function]).copied()),
                None => &uses[id],
            };
            let bytes: u64 = reached.iter().map(|&variable| u64::from(module.shared[variable].size)).sum();
            if bytes > MAX_SHARED_BYTES.into() {
                let message = format!(
                    "this kernel uses {bytes} bytes of shared memory, and the limit is {MAX_SHARED_BYTES}"
                );
                return Err(Diagnostic::error(function.loc, message));
            }
            layout.kernels[id] = KernelShared { bytes: bytes as u32, end };
        }
        Ok(layout)
    }

    pub fn offset(&self, variable: SharedVar) -> u32 {
        self.offsets[variable]
    }

    pub fn kernel(&self, kernel: Func) -> KernelShared {
        self.kernels[kernel]
    }

    fn place(
        &mut self,
        module: &Module,
        variables: impl Iterator<Item = SharedVar>,
        mut end: u32,
    ) -> Result<u32, Diagnostic> {
        const LIMIT: u32 = context::MAX_WORKSPACE_BYTES / 4;
        for id in variables {
            let variable = &module.shared[id];
            let start = u64::from(end).next_multiple_of(variable.align.max(16).into());
            if start + u64::from(variable.size) > LIMIT.into() {
                let message = format!("the program's shared variables take more than {} MiB", LIMIT >> 20);
                return Err(Diagnostic::error(variable.loc, message));
            }
            self.offsets[id] = start as u32;
            end = start as u32 + variable.size;
        }
        Ok(end)
    }
}

fn distinct(variables: impl Iterator<Item = SharedVar>) -> Vec<SharedVar> {
    let mut variables: Vec<_> = variables.collect();
    variables.sort_unstable();
    variables.dedup();
    variables
}

fn named_by(function: &Function) -> Vec<SharedVar> {
    distinct(function.live_insts().filter_map(|inst| match function[inst].op {
        Op::SharedAddress(variable) => Some(variable),
        _ => None,
    }))
}
