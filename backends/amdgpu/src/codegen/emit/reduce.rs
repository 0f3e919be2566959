//! Reductions. They fill the lanes that take no part with the identity, in the whole-wave temporary, and
//! combine lanes ever further apart.

use pisac_ir::SUBGROUP_SIZE;

use super::Emitter;
use crate::cpu::{Feature, WaveSize};
use crate::isa::Opcode::{self, *};
use crate::isa::{Dpp, Inst, Modifiers, Operand, Slot};

/// After these steps, every lane of a row has the result of the row.
const BY_MASKS: [Dpp; 4] = [Dpp::RowXor(1), Dpp::RowXor(2), Dpp::RowXor(4), Dpp::RowXor(8)];
const BY_MIRRORS: [Dpp; 4] =
    [Dpp::QuadPermute(0b10_11_00_01), Dpp::QuadPermute(0b01_00_11_10), Dpp::HalfMirror, Dpp::RowMirror];
/// The pattern of `ds_swizzle_b32` with which every lane reads the last of its sub-group.
const FROM_LAST_LANE: i32 = (SUBGROUP_SIZE as i32 - 1) << 5;

impl Emitter<'_> {
    pub(super) fn reduce(&mut self, op: Opcode, operands: &[Operand]) {
        let &[first, second, value, members, mut identity] = operands else {
            unreachable!("the operands of a reduction")
        };
        let wave = self.cpu.wave();
        let partial = self.temporary();
        let saved_exec = if wave == WaveSize::Wave64 { second } else { self.sgprs.saved_exec };
        self.push_on_masks(s_or_saveexec_b32, &[saved_exec, self.own_lanes()]);
        if !identity.is_inline(Slot::B32) && !v_cndmask_b32.takes_long_literal(self.cpu) {
            self.push(v_mov_b32, &[partial, identity]);
            identity = partial;
        }
        let members = if members == Operand::EXEC { saved_exec } else { members };
        self.push(v_cndmask_b32, &[partial, identity, value, members]);
        for dpp in if self.cpu.has(Feature::RowXor) { BY_MASKS } else { BY_MIRRORS } {
            self.combine(op, dpp);
        }
        match wave {
            WaveSize::Wave32 => {
                self.push(s_mov_b32, &[Operand::EXEC, saved_exec]);
                self.push(v_readlane_b32, &[first, partial, Operand::Const(0)]);
                self.push(v_readlane_b32, &[second, partial, Operand::Const(Dpp::ROW.into())]);
            }
            WaveSize::Wave64 => {
                // This spoils the first row of the upper sub-group, but only after the second has read it.
                self.combine(op, Dpp::RowBroadcast);
                self.code
                    .insts
                    .push(Inst::new(ds_swizzle_b32, &[partial; 2], self.loc).with_offset(FROM_LAST_LANE));
                self.push(s_mov_b64, &[Operand::EXEC, saved_exec]);
                self.push(v_mov_b32, &[first, partial]);
            }
        }
    }

    fn combine(&mut self, op: Opcode, dpp: Dpp) {
        let mods = Modifiers { dpp: Some(dpp), ..Modifiers::default() };
        self.code.insts.push(Inst::new(op, &[self.temporary(); 3], self.loc).with(mods));
    }
}
