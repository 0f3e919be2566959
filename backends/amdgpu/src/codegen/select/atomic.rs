//! Atomics, fences and barriers. Their waits and cache operations are added after allocation.

use pisac_backend::float_mode::Need;
use pisac_ir::{
    Atomic, AtomicOp, BinaryOp, Diagnostic, FloatMode, FloatOp, Format, Order, Scope, Space, Type, Value,
};

use super::Selector;
use crate::abi;
use crate::codegen::mir::{File, Inst, Op, Word};
use crate::codegen::turns::{Halves, Turn};
use crate::cpu::{Cpu, Feature};
use crate::isa::Opcode::{self, *};
use crate::isa::{Modifiers, Ordering};

/// The instructions for global, generic and shared memory, then for shared memory without a result.
fn opcodes(op: AtomicOp, ty: Type) -> Option<[Opcode; 4]> {
    use {AtomicOp::*, BinaryOp::*, Type::*};
    Some(match (op, ty) {
        (Exchange, I32) => {
            [global_atomic_swap_b32, flat_atomic_swap_b32, ds_storexchg_rtn_b32, ds_storexchg_rtn_b32]
        }
        (Exchange, I64) => {
            [global_atomic_swap_b64, flat_atomic_swap_b64, ds_storexchg_rtn_b64, ds_storexchg_rtn_b64]
        }
        (CompareExchange, I32) => {
            [global_atomic_cmpswap_b32, flat_atomic_cmpswap_b32, ds_cmpstore_rtn_b32, ds_cmpstore_rtn_b32]
        }
        (CompareExchange, I64) => {
            [global_atomic_cmpswap_b64, flat_atomic_cmpswap_b64, ds_cmpstore_rtn_b64, ds_cmpstore_rtn_b64]
        }
        (Int(Add), I32) => [global_atomic_add_u32, flat_atomic_add_u32, ds_add_rtn_u32, ds_add_u32],
        (Int(Add), I64) => [global_atomic_add_u64, flat_atomic_add_u64, ds_add_rtn_u64, ds_add_u64],
        (Int(Sub), I32) => [global_atomic_sub_u32, flat_atomic_sub_u32, ds_sub_rtn_u32, ds_sub_u32],
        (Int(Sub), I64) => [global_atomic_sub_u64, flat_atomic_sub_u64, ds_sub_rtn_u64, ds_sub_u64],
        (Int(SMin), I32) => [global_atomic_min_i32, flat_atomic_min_i32, ds_min_rtn_i32, ds_min_i32],
        (Int(SMin), I64) => [global_atomic_min_i64, flat_atomic_min_i64, ds_min_rtn_i64, ds_min_i64],
        (Int(UMin), I32) => [global_atomic_min_u32, flat_atomic_min_u32, ds_min_rtn_u32, ds_min_u32],
        (Int(UMin), I64) => [global_atomic_min_u64, flat_atomic_min_u64, ds_min_rtn_u64, ds_min_u64],
        (Int(SMax), I32) => [global_atomic_max_i32, flat_atomic_max_i32, ds_max_rtn_i32, ds_max_i32],
        (Int(SMax), I64) => [global_atomic_max_i64, flat_atomic_max_i64, ds_max_rtn_i64, ds_max_i64],
        (Int(UMax), I32) => [global_atomic_max_u32, flat_atomic_max_u32, ds_max_rtn_u32, ds_max_u32],
        (Int(UMax), I64) => [global_atomic_max_u64, flat_atomic_max_u64, ds_max_rtn_u64, ds_max_u64],
        (Int(And), I32) => [global_atomic_and_b32, flat_atomic_and_b32, ds_and_rtn_b32, ds_and_b32],
        (Int(And), I64) => [global_atomic_and_b64, flat_atomic_and_b64, ds_and_rtn_b64, ds_and_b64],
        (Int(Or), I32) => [global_atomic_or_b32, flat_atomic_or_b32, ds_or_rtn_b32, ds_or_b32],
        (Int(Or), I64) => [global_atomic_or_b64, flat_atomic_or_b64, ds_or_rtn_b64, ds_or_b64],
        (Int(Xor), I32) => [global_atomic_xor_b32, flat_atomic_xor_b32, ds_xor_rtn_b32, ds_xor_b32],
        (Int(Xor), I64) => [global_atomic_xor_b64, flat_atomic_xor_b64, ds_xor_rtn_b64, ds_xor_b64],
        (IncrementWrap, I32) => [global_atomic_inc_u32, flat_atomic_inc_u32, ds_inc_rtn_u32, ds_inc_u32],
        (IncrementWrap, I64) => [global_atomic_inc_u64, flat_atomic_inc_u64, ds_inc_rtn_u64, ds_inc_u64],
        (DecrementWrap, I32) => [global_atomic_dec_u32, flat_atomic_dec_u32, ds_dec_rtn_u32, ds_dec_u32],
        (DecrementWrap, I64) => [global_atomic_dec_u64, flat_atomic_dec_u64, ds_dec_rtn_u64, ds_dec_u64],
        (Float(FloatOp::Add, Format::F32), _) => {
            [global_atomic_add_f32, flat_atomic_add_f32, ds_add_rtn_f32, ds_add_f32]
        }
        (Float(FloatOp::Add, Format::F64), _) => {
            [global_atomic_add_f64, flat_atomic_add_f64, ds_add_rtn_f64, ds_add_f64]
        }
        _ => return None,
    })
}

fn opcode(atomic: Atomic, ty: Type, is_read: bool, cpu: Cpu) -> Option<Opcode> {
    // PCI Express carries only these three to the host's memory.
    let reaches_host = cpu.has(Feature::RemoteAtomics)
        || matches!(atomic.op, AtomicOp::Exchange | AtomicOp::CompareExchange | AtomicOp::Int(BinaryOp::Add));
    let [global, generic, shared, shared_unread] = opcodes(atomic.op, ty)?;
    Some(match atomic.space {
        Space::Shared if is_read => shared,
        Space::Shared => shared_unread,
        _ if atomic.scope == Scope::System && !reaches_host => return None,
        Space::Generic => generic,
        _ => global,
    })
}

pub fn is_native(atomic: Atomic, ty: Type, cpu: Cpu) -> bool {
    matches!(atomic.op, AtomicOp::Load | AtomicOp::Store)
        || opcode(atomic, ty, true, cpu).is_some_and(|op| op.exists_on(cpu))
}

impl Selector<'_> {
    pub(super) fn atomic(
        &mut self,
        atomic: Atomic,
        args: &[Value],
        results: &[Value],
    ) -> Result<(), Diagnostic> {
        let (space, ordering) = (atomic.space, Some(Ordering { order: atomic.order, scope: atomic.scope }));
        let (address, operands) = (args[0], &args[1..]);
        match (atomic.op, results) {
            (AtomicOp::Load, [_]) => self.load_vector(space, address, results, ordering),
            (AtomicOp::Store, []) if operands.len() == 1 => self.store(space, address, operands, ordering),
            (_, &[result]) => {
                let is_read = !self.uses.users(result).is_empty();
                let op = opcode(atomic, self.func.ty(result), is_read, self.cpu);
                let op = op.ok_or_else(|| self.unsupported(pisac_ir::Op::Atomic(atomic)))?;
                let address = self.address(space, op, address, 0);
                let old = self.define_data(results, File::Vector);
                let old = match op.row().results {
                    0 => &[][..],
                    _ if is_read || space == Space::Shared => &old,
                    _ => &[Word::OFF],
                };
                // The replacement comes before the expected value, except in some processors' shared memory.
                let mut data = self.data(operands);
                if operands.len() == 2
                    && (space != Space::Shared || !self.cpu.has(Feature::SharedCompareFirst))
                {
                    data.rotate_left(self.width(result));
                }
                let operand_words = if space == Space::Shared { self.width(result) } else { data.len() };
                let data: Vec<_> = data.chunks(operand_words).collect();
                if let AtomicOp::Float(_, format) = atomic.op {
                    self.need_mode(FloatMode::ieee(format));
                }
                self.access(op, old, &address, &data, Modifiers { ordering, ..Modifiers::default() });
            }
            _ => {
                let message = format!("{} has no 128-bit atomic instruction", self.cpu);
                return Err(Diagnostic::error(self.loc, message)
                    .with_help("AMD hardware is atomic on at most 64 bits"));
            }
        }
        let is_read = results.iter().any(|&result| !self.uses.users(result).is_empty());
        if is_read && self.linkage.halves == Halves::InTurns {
            self.mode = Need::default();
            self.take_turn(Turn::Yield);
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, space: Space, order: Order, scope: Scope) {
        let op = match space {
            Space::Shared => fence_shared,
            Space::Generic => fence_generic,
            _ => fence_global,
        };
        let mut inst = Inst::new(Op::Machine(op), self.loc);
        inst.mods.ordering = Some(Ordering { order, scope });
        self.push(inst);
    }

    pub(super) fn barrier(&mut self) {
        if self.linkage.halves == Halves::InTurns {
            return self.take_turn(Turn::Barrier);
        }
        // The accesses of one wave stay in order by themselves.
        if self
            .func
            .kernel
            .as_ref()
            .is_none_or(|kernel| abi::max_work_group_size(kernel) > self.cpu.wave_size())
        {
            let op = if self.is_global_unchanged() { barrier_shared } else { barrier };
            self.push(Inst::new(Op::Machine(op), self.loc));
        } else {
            self.fence(Space::Generic, Order::AcqRel, Scope::SubGroup);
        }
    }
}
