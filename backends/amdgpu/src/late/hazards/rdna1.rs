//! The hazards that only RDNA 1 has. Two more concern `v_cmpx`, which is not used there.

use super::{Hazard, is_valu, wait_for};
use crate::cpu::{Cpu, Feature};
use crate::isa::{Format, Inst, Opcode, Operand, Registers, WaitCount, dependency};

/// A scalar instruction may overwrite an SGPR, or `EXEC`, before a vector or shared access has read it.
/// Any VALU instruction between them prevents that.
#[derive(Clone, Default, PartialEq)]
pub struct ScalarWriteAfterAccess {
    unread: Registers,
}

impl Hazard for ScalarWriteAfterAccess {
    const FEATURE: Feature = Feature::ScalarWriteAfterAccess;

    fn concerns(inst: &Inst) -> bool {
        inst.op.format().is_vector_memory() || inst.op.format().is_ds()
    }

    fn worst() -> Self {
        Self { unread: Registers::SCALAR }
    }

    fn merge(&mut self, other: &Self) {
        self.unread |= other.unread;
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        let overwritten = if inst.leaves_function() { Registers::ALL } else { inst.writes(cpu.wave()) };
        if Self::concerns(inst) {
            // LLVM takes a cache operation to read `EXEC` too.
            self.unread |= inst.reads(cpu.wave()) & Registers::SCALAR;
            self.unread |= Registers::of(Operand::EXEC, cpu.wave().mask_words());
        } else if is_valu(inst) {
            *self = Self::default();
        } else if overwritten.meets(&self.unread) {
            before.push(wait_for([dependency::MEMORY_SOURCES], inst.loc));
            *self = Self::default();
        }
    }
}

/// A VALU instruction may overwrite an SGPR before a scalar load has read it. Any scalar computation
/// between them prevents that, and so does a wait for the load.
#[derive(Clone, Default, PartialEq)]
pub struct VectorWriteAfterScalarLoad {
    unread: Registers,
}

impl Hazard for VectorWriteAfterScalarLoad {
    const FEATURE: Feature = Feature::VectorWriteAfterScalarLoad;

    fn concerns(inst: &Inst) -> bool {
        inst.op.format() == Format::Smem
    }

    fn worst() -> Self {
        Self { unread: Registers::SCALAR }
    }

    fn merge(&mut self, other: &Self) {
        self.unread |= other.unread;
    }

    fn step(&mut self, issue: &[Inst], cpu: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        let is_prevented = match (inst.op, inst.operands[0]) {
            (Opcode::s_waitcnt, Operand::Const(bits)) => WaitCount::from_bits(bits, cpu).lgkm == 0,
            (op, _) => op.format().is_salu() && op != Opcode::s_waitcnt_vscnt,
        };
        if Self::concerns(inst) {
            self.unread |= inst.reads(cpu.wave());
        } else if is_prevented {
            *self = Self::default();
        } else if is_valu(inst) && inst.writes(cpu.wave()).meets(&self.unread) {
            before.push(Inst::new(Opcode::s_mov_b32, &[Operand::NULL, Operand::Const(0)], inst.loc));
            *self = Self::default();
        }
    }
}

/// An access of shared memory and one of global or private memory, in either order, may race for their
/// registers if a branch lies between them. Each field has an entry for those two kinds.
#[derive(Clone, Default, PartialEq)]
pub struct BranchBetweenMemories {
    came_last: [bool; 2],
    came_before_branch: [bool; 2],
}

impl Hazard for BranchBetweenMemories {
    const FEATURE: Feature = Feature::BranchBetweenMemories;

    fn concerns(inst: &Inst) -> bool {
        let format = inst.op.format();
        format.is_ds() || format.is_vector_memory() && format != Format::Flat
    }

    fn worst() -> Self {
        Self { came_last: [true; 2], came_before_branch: [true; 2] }
    }

    fn unknown() -> Self {
        Self::worst()
    }

    fn merge(&mut self, other: &Self) {
        for kind in 0..2 {
            self.came_last[kind] |= other.came_last[kind];
            self.came_before_branch[kind] |= other.came_before_branch[kind];
        }
    }

    fn step(&mut self, issue: &[Inst], _: Cpu, before: &mut Vec<Inst>) {
        let inst = &issue[0];
        let cure = Inst::new(Opcode::s_waitcnt_vscnt, &[Operand::NULL, Operand::Const(0)], inst.loc);
        if Self::concerns(inst) {
            let kind = usize::from(inst.op.format().is_ds());
            if std::mem::take(self).came_before_branch[1 - kind] {
                before.push(cure);
            }
            self.came_last[kind] = true;
        } else if inst.branch_target().is_some() {
            self.came_before_branch = self.came_last;
        } else if *inst == cure {
            *self = Self::default();
        }
    }
}
