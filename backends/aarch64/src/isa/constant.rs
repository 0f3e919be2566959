//! Builds a scalar constant in few instructions.

use smallvec::{SmallVec, smallvec};

use super::{Inst, Opcode, Reg, Size};

/// The instructions that put `value` in `reg`, which is `w` unless the size is `D`. Each after the
/// first is a `movk` that names `reg` as both its result and its tied operand.
pub fn load_constant(reg: Reg, size: Size, value: u64) -> SmallVec<[Inst; 4]> {
    let value = if size == Size::D { value } else { value & u64::from(u32::MAX) };
    let size = if value >> 32 == 0 { Size::S } else { Size::D };
    let halfword = |shift: u32| value >> shift & 0xffff;
    let differing = |fill: u64| (0..size.bits()).step_by(16).filter(move |&shift| halfword(shift) != fill);
    let (op, fill) = match differing(0xffff).count() < differing(0).count() {
        true => (Opcode::Movn, 0xffff),
        false => (Opcode::Movz, 0),
    };
    if differing(fill).count() > 1 && Opcode::OrrImm.accepts(size, value as i64) {
        return smallvec![Inst::new(Opcode::OrrImm, size, &[reg, Reg::ZR]).with_imm(value as i64)];
    }
    let mut shifts = differing(fill);
    let first = shifts.next().map_or(0, |shift| (halfword(shift) ^ fill) << shift);
    let keep = |shift: u32| {
        Inst::new(Opcode::Movk, size, &[reg, reg]).with_imm(halfword(shift) as i64).with_imm2(shift as i32)
    };
    std::iter::once(Inst::new(op, size, &[reg]).with_imm(first as i64)).chain(shifts.map(keep)).collect()
}
