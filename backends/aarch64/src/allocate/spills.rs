//! Where spilled registers go, and the instructions that move them.
//!
//! Predicates and then vectors lie below `x29`, so their offsets scale with the vector length. The
//! `x` registers lie just above `sp`, under the frame's objects, so theirs stay small.

use regalloc2::{Allocation, Edit, Output};

use crate::code::{self, Item};
use crate::isa::Opcode::*;
use crate::isa::Size::D;
use crate::isa::{Class, Inst, Reg, load_constant};
use crate::regions;

pub const SCRATCH: Reg = Reg::x(16);
const SECOND_SCRATCH: Reg = Reg::x(17);
const PREDICATES_IN_A_VECTOR: u32 = 8;

pub struct Spills {
    /// For each slot of the allocator, its number among those of each class.
    numbers: Vec<[Option<u32>; 3]>,
    counts: [u32; 3],
    objects: regions::Frame,
}

impl Spills {
    /// The first places of each class, up to `counts`, are taken already.
    pub fn new(output: &Output, counts: [u32; 3], objects: regions::Frame) -> Self {
        let mut spills = Self { numbers: vec![[None; 3]; output.num_spillslots], counts, objects };
        for &(_, Edit::Move { from, to }) in &output.edits {
            if let Some((slot, reg)) = as_spill(from, to).or_else(|| as_spill(to, from)) {
                let count = &mut spills.counts[reg.class() as usize];
                spills.numbers[slot][reg.class() as usize]
                    .get_or_insert_with(|| std::mem::replace(count, *count + 1));
            }
        }
        spills
    }

    fn predicate_vectors(&self) -> u32 {
        self.counts[Class::P as usize].div_ceil(PREDICATES_IN_A_VECTOR)
    }

    fn objects_offset(&self) -> u64 {
        (8 * u64::from(self.counts[Class::X as usize])).next_multiple_of(self.objects.align.max(1).into())
    }

    pub fn frame(&self) -> code::Frame {
        let vectors = self.predicate_vectors() + self.counts[Class::Z as usize];
        code::Frame {
            vectors,
            bytes: self.objects_offset() + self.objects.bytes,
            align: self.objects.align.max(16),
        }
    }

    pub fn address_objects(&self, reg: Reg, out: &mut Vec<Item>) {
        let offset = self.objects_offset();
        if AddImm.accepts(D, offset as i64) {
            return out.push(Item::Inst(Inst::new(AddImm, D, &[reg, Reg::SP]).with_imm(offset as i64)));
        }
        out.extend(
            load_constant(reg, D, offset)
                .into_iter()
                .chain([Inst::new(AddSp, D, &[reg, Reg::SP, reg])])
                .map(Item::Inst),
        );
    }

    /// Returns whether the move was a spill or a reload. It leaves the flags alone.
    pub fn emit_move(&self, from: Allocation, to: Allocation, out: &mut Vec<Item>) -> bool {
        if let Some((from, to)) = from.as_reg().zip(to.as_reg()) {
            let (from, to) = (Reg::from(from), Reg::from(to));
            out.push(Item::Inst(Inst::new([Mov, ZMov, PMov][to.class() as usize], D, &[to, from])));
            return false;
        }
        let (slot, reg) =
            as_spill(from, to).or_else(|| as_spill(to, from)).expect("one side of a move is a register");
        let number = self.numbers[slot][reg.class() as usize].expect("every slot is numbered");
        self.access(reg, number, to.is_stack(), out);
        true
    }

    pub fn access(&self, reg: Reg, number: u32, is_store: bool, out: &mut Vec<Item>) {
        let op = [[Ldr, Str], [ZLdr, ZStr], [PLdr, PStr]][reg.class() as usize][usize::from(is_store)];
        let (base, offset) = match reg.class() {
            Class::X => (Reg::SP, 8 * i64::from(number)),
            Class::Z => (Reg::FP, -i64::from(self.predicate_vectors() + number + 1)),
            Class::P => (Reg::FP, -i64::from(number + 1)),
        };
        let access = Inst::new(op, D, &[reg, base]).with_imm(offset);
        if access.fits() {
            return out.push(Item::Inst(access));
        }
        let mut insts = load_constant(SCRATCH, D, offset as u64);
        match reg.class() {
            Class::X => insts.push(Inst::new(AddSp, D, &[SCRATCH, base, SCRATCH])),
            class => insts.extend([
                Inst::new(Cnt, if class == Class::Z { crate::isa::Size::B } else { D }, &[SECOND_SCRATCH])
                    .with_imm(1),
                Inst::new(Madd, D, &[SCRATCH, SCRATCH, SECOND_SCRATCH, base]),
            ]),
        }
        out.extend(insts.into_iter().chain([Inst::new(op, D, &[reg, SCRATCH])]).map(Item::Inst));
    }
}

/// The slot and the register, if the move is from a register to the stack.
fn as_spill(from: Allocation, to: Allocation) -> Option<(usize, Reg)> {
    Some((to.as_stack()?.index(), from.as_reg()?.into()))
}
