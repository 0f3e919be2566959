//! The waits and cache operations that order fences, atomics and barriers, as the memory-model
//! tables of LLVM's AMDGPUUsage give them. Each wait is a `drain`, which later goes where nothing
//! is in flight.

use pisac_ir::{Loc, Order, Scope};

use super::waits::Counter::{self, Load, Scalar, Shared, Store, Translation};
use super::waits::drain;
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Modifiers, Opcode, Operand, Ordering};

/// A scalar load must not see a store that another wave makes after it has synchronised with us.
const EVERY_ACCESS: &[Counter] = &[Load, Store, Shared, Scalar];

struct Sequence<'a> {
    cpu: Cpu,
    scope: Scope,
    loc: Loc,
    out: &'a mut Vec<Inst>,
}

impl Sequence<'_> {
    fn push(&mut self, op: Opcode, operands: &[Operand]) {
        self.out.push(Inst::new(op, operands, self.loc));
    }

    fn cache_operation(&mut self, op: Opcode) {
        let ordering = Some(Ordering { order: Order::Relaxed, scope: self.scope });
        self.out.push(Inst::new(op, &[], self.loc).with(Modifiers { ordering, ..Modifiers::default() }));
    }

    fn drain(&mut self, counters: &[Counter]) {
        self.out.push(drain(counters, self.loc));
    }

    /// Makes every earlier access visible in the scope.
    fn release(&mut self) {
        if self.cpu.generation().caches.write_back_from.is_some_and(|narrowest| self.scope >= narrowest) {
            if self.cpu.has(Feature::CacheOrderBug) {
                self.drain(&[Load, Store]);
            }
            let ops = [Opcode::global_wb, Opcode::buffer_wbl2];
            self.cache_operation(ops.into_iter().find(|op| op.exists_on(self.cpu)).expect("one writes back"));
        }
        self.complete_accesses();
    }

    /// Waits until no earlier access could be seen after a later one.
    fn complete_accesses(&mut self) {
        let stay_in_order = self.scope == Scope::WorkGroup && self.cpu.has(Feature::OrderedWorkGroup);
        self.drain(if stay_in_order { &[Shared, Scalar] } else { EVERY_ACCESS });
    }

    /// Keeps later loads from the caches that the scope does not share.
    fn invalidate(&mut self) {
        if self.scope == Scope::WorkGroup && !self.cpu.has(Feature::WorkGroupProcessor) {
            return;
        }
        // Outer caches go first, or an inner one could refill from their stale lines.
        let caches = [
            (Opcode::buffer_invl2, Scope::System),
            (Opcode::buffer_gl1_inv, Scope::Gpu),
            (Opcode::buffer_gl0_inv, Scope::WorkGroup),
            (Opcode::buffer_wbinvl1_vol, Scope::Gpu),
            (Opcode::buffer_inv, Scope::Gpu),
            (Opcode::global_inv, Scope::WorkGroup),
        ];
        for (op, narrowest) in caches {
            if op.exists_on(self.cpu) && self.scope >= narrowest {
                self.cache_operation(op);
            }
        }
        if self.cpu.has(Feature::CacheOrderBug) {
            self.push(Opcode::s_wait_loadcnt, &[Operand::Const(0)]);
        }
    }
}

pub fn barrier(inst: &Inst, cpu: Cpu, out: &mut Vec<Inst>) {
    let mut sequence = Sequence { cpu, scope: Scope::WorkGroup, loc: inst.loc, out };
    sequence.release();
    if cpu.has(Feature::BusyBarrierBug) {
        sequence.drain(EVERY_ACCESS);
    }
    if Opcode::s_barrier.exists_on(cpu) {
        sequence.push(Opcode::s_barrier, &[]);
    } else {
        let work_group = [Operand::Const(u32::MAX)];
        sequence.push(Opcode::s_barrier_signal, &work_group);
        sequence.push(Opcode::s_barrier_wait, &work_group);
    }
    if inst.op == Opcode::barrier {
        sequence.invalidate();
    }
}

/// Expands a fence or an atomic access.
pub fn ordered(inst: &Inst, Ordering { order, scope }: Ordering, cpu: Cpu, out: &mut Vec<Inst>) {
    let row = inst.op.row();
    let is_fence = row.format == Format::Pseudo;
    let scope = match row.format {
        Format::Scratch => Scope::SubGroup,
        // Only the work-group can see shared memory.
        _ if row.format.is_ds() || inst.op == Opcode::fence_shared => scope.min(Scope::WorkGroup),
        _ => scope,
    };
    // The accesses of one wave stay in order by themselves.
    let order = if scope == Scope::SubGroup { Order::Relaxed } else { order };
    let mut sequence = Sequence { cpu, scope, loc: inst.loc, out };

    if inst.op == Opcode::fence_shared {
        if order != Order::Relaxed {
            sequence.drain(&[Shared]);
        }
        return;
    }
    if order.releases() && (is_fence || row.stores) {
        sequence.release();
    } else if order == Order::SeqCst || is_fence && order.acquires() {
        sequence.complete_accesses();
    }
    if !is_fence {
        if row.stores && matches!(row.format, Format::Global | Format::Flat) {
            if cpu.has(Feature::TranslationCounter) {
                // A replay after a page fault must not repeat the access.
                sequence.drain(&[Translation]);
            } else if cpu.has(Feature::SystemStoreBug) && scope == Scope::System && !row.loads {
                sequence.drain(&[Load, Store, Scalar]);
            }
        }
        sequence.out.push(*inst);
    }
    if order.acquires() && (is_fence || row.loads) {
        let counters: Vec<Counter> =
            Counter::ALL.into_iter().filter(|counter| counter.counts(inst)).collect();
        sequence.drain(&counters);
        sequence.invalidate();
    }
}
