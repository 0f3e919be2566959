//! Where spill slots and objects lie in the frame, and the instructions that reach them.
//!
//! Predicates and then vectors lie below `x29`, so their offsets scale with the vector length. The
//! `x` registers lie just above `sp`, under the frame's objects, so theirs stay small.

use smallvec::{SmallVec, smallvec};

use crate::code::Frame;
use crate::isa::Opcode::{self, *};
use crate::isa::Size::{B, D};
use crate::isa::{Class, Inst, Reg, load_constant};

pub const SCRATCH: Reg = Reg::x(16);
const SECOND_SCRATCH: Reg = Reg::x(17);
const PREDICATES_IN_A_VECTOR: u32 = 8;

/// The instruction for each [`Class`].
pub const SPILL: [Opcode; 3] = [Str, ZStr, PStr];
pub const RELOAD: [Opcode; 3] = [Ldr, ZLdr, PLdr];

pub struct Slots {
    /// For each [`Class`].
    pub counts: [u32; 3],
    pub objects: Frame,
}

impl Slots {
    fn predicate_vectors(&self) -> u32 {
        self.counts[Class::P as usize].div_ceil(PREDICATES_IN_A_VECTOR)
    }

    fn objects_offset(&self) -> u64 {
        (8 * u64::from(self.counts[Class::X as usize])).next_multiple_of(self.objects.align.max(1).into())
    }

    pub fn frame(&self) -> Frame {
        Frame {
            vectors: self.predicate_vectors() + self.counts[Class::Z as usize],
            bytes: self.objects_offset() + self.objects.bytes,
            align: self.objects.align.max(16),
        }
    }

    pub fn address_objects(&self, reg: Reg) -> SmallVec<[Inst; 4]> {
        let offset = self.objects_offset();
        if let Some(add) = AddImm.of(D).holding(offset as i64) {
            return smallvec![add.with(&[reg, Reg::SP])];
        }
        let mut insts = load_constant(reg, D, offset);
        insts.push(Inst::new(AddSp, D, &[reg, Reg::SP, reg]));
        insts
    }

    /// A [`SPILL`] or a [`RELOAD`]. It leaves the flags alone.
    pub fn access(&self, opcodes: [Opcode; 3], reg: Reg, slot: u32) -> SmallVec<[Inst; 4]> {
        let form = opcodes[reg.class() as usize].of(D);
        let (base, offset) = match reg.class() {
            Class::X => (Reg::SP, 8 * i64::from(slot)),
            Class::Z => (Reg::FP, -i64::from(self.predicate_vectors() + slot + 1)),
            Class::P => (Reg::FP, -i64::from(slot + 1)),
        };
        if let Some(access) = form.holding(offset) {
            return smallvec![access.with(&[reg, base])];
        }
        let mut insts = load_constant(SCRATCH, D, offset as u64);
        if reg.class() == Class::X {
            insts.push(Inst::new(AddSp, D, &[SCRATCH, base, SCRATCH]));
        } else {
            // A predicate has as many bytes as a vector has 64-bit lanes.
            let lane = if reg.class() == Class::Z { B } else { D };
            insts.push(Inst::new(Cnt, lane, &[SECOND_SCRATCH]).with_imm(1));
            insts.push(Inst::new(Madd, D, &[SCRATCH, SCRATCH, SECOND_SCRATCH, base]));
        }
        insts.push(form.with(&[reg, SCRATCH]));
        insts
    }
}
