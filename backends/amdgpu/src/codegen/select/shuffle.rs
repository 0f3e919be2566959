//! Shuffles, in which a lane whose source is inactive or out of bounds keeps its own value.
//!
//! DPP and `v_permlane*` behave just so, and take every constant pattern that repeats in each row
//! of 16 lanes, where the processor has `v_permlane*`.
//! The rest go through the crossbar of shared memory, with a selection afterwards.

use pisac_ir::eval::source_lane;
use pisac_ir::{
    BinaryOp, Condition, InstData, Op, SUBGROUP_SIZE, Segments, ShiftOp, ShuffleMode, Sign, Value,
};

use super::Selector;

use crate::codegen::mir::{File, Inst, Mask, Word};
use crate::cpu::{Cpu, WaveSize};
use crate::isa::Opcode::{self, *};
use crate::isa::{Dpp, Modifiers, Slot};

const LANES: u8 = SUBGROUP_SIZE as u8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Permutation {
    Dpp(Dpp),
    /// Four bits for each lane of a row: what it reads in its own row, or in the other one.
    Table(Opcode, u64),
}

impl Permutation {
    /// The one that gives each member the value of its lane in `sources`.
    fn find(sources: [u8; LANES as usize], members: u32, cpu: Cpu) -> Option<Self> {
        let members = || (0..LANES).filter(move |lane| members >> lane & 1 != 0);
        let matches =
            |source: &dyn Fn(u8) -> u8| members().all(|lane| source(lane) == sources[usize::from(lane)]);
        // Bits for each place in a group of lanes, taken from the first member that has that place.
        let table = |group: u8| {
            let entry = |place| {
                members()
                    .find(|lane| lane % group == place)
                    .map_or(0, |lane| sources[usize::from(lane)] % group)
            };
            (0..group).rev().fold(0, |table, place| table << group.ilog2() | u64::from(entry(place)))
        };
        let forms = [Dpp::RowXor, Dpp::RowShiftLeft, Dpp::RowShiftRight];
        let shifts = forms.into_iter().flat_map(|form| (1..Dpp::ROW).map(form));
        let others =
            [Dpp::QuadPermute(table(4) as u8), Dpp::RowMirror, Dpp::HalfMirror, Dpp::RowRotate(Dpp::ROW / 2)];
        let mut candidates = shifts.chain((0..Dpp::ROW).map(Dpp::RowShare)).chain(others);
        if let Some(dpp) = candidates.find(|dpp| dpp.exists_on(cpu) && matches(&|lane| dpp.source(lane))) {
            return Some(Self::Dpp(dpp));
        }
        let table = table(Dpp::ROW);
        let within_row =
            |lane: u8| lane & Dpp::ROW | (table >> (4 * (lane % Dpp::ROW))) as u8 & (Dpp::ROW - 1);
        let mut rows = [(v_permlane16_b32, 0), (v_permlanex16_b32, Dpp::ROW)].into_iter();
        rows.find(|(op, other_row)| op.exists_on(cpu) && matches(&|lane| within_row(lane) ^ other_row))
            .map(|(op, _)| Self::Table(op, table))
    }
}

impl Selector<'_> {
    pub(super) fn shuffle(&mut self, mode: ShuffleMode, segments: Segments, inst: &InstData) -> Word {
        let args = &inst.args[..];
        let (value, control) = (self.word(args[0]), self.word(args[1]));
        if !value.is_vector() {
            return value;
        } else if self.broadcasts.includes(inst) {
            return match self.word(args[2]) {
                Word::ONES => self.copy(value, File::Scalar),
                _ => self.alu(v_readlane_b32, [value, control]),
            };
        }
        match self.permutation(mode, segments, args) {
            Some(Permutation::Dpp(dpp)) => {
                let mods = Modifiers { dpp: Some(dpp), ..Modifiers::default() };
                self.alu_with(v_mov_b32, &[value.into()], mods)[0]
            }
            Some(Permutation::Table(op, table)) => {
                self.alu(op, [value, Word::constant(table as u32), Word::constant((table >> 32) as u32)])
            }
            None => self.general_shuffle(mode, segments, args),
        }
    }

    fn permutation(&self, mode: ShuffleMode, segments: Segments, args: &[Value]) -> Option<Permutation> {
        let (control, members) = (self.func.as_const(args[1])?, self.func.as_const(args[2])? as u32);
        let sources = std::array::from_fn(|lane| {
            let source = source_lane(mode, segments, lane, control);
            source.filter(|source| members >> source & 1 != 0).unwrap_or(lane) as u8
        });
        Permutation::find(sources, members, self.cpu)
    }

    /// Lets the instruction that has just given `result` do the shuffle of one of its operands.
    pub(super) fn absorb_shuffle(&mut self, args: &[Value], result: Value) {
        let shuffled = args.iter().find_map(|&arg| {
            let shuffle = self.func.producer(arg)?;
            let Op::Shuffle(mode, segments) = shuffle.op else { return None };
            let is_private = self.uses.users(arg).len() == 1 && self.uses.block_of(arg) == Some(self.block);
            match self.permutation(mode, segments, &shuffle.args).filter(|_| is_private)? {
                Permutation::Dpp(dpp) => Some((self.word(arg), self.word(shuffle.args[0]), dpp)),
                Permutation::Table(..) => None,
            }
        });
        let (Some((shuffled, value, dpp)), result) = (shuffled, self.word(result)) else { return };
        let Some(inst) = self.insts().last_mut().filter(|inst| inst.mods == Modifiers::default()) else {
            return;
        };
        let (Some(op), &[written, a, b]) = (inst.opcode(), &inst.words[..]) else { return };
        // The shuffled operand must come first. It cannot get there by a reversed opcode, since the
        // hardware permutes the second source of `v_subrev_nc_u32` (LLVM's pull request 216835).
        let other = match op.swapped() {
            Some(_) if a == shuffled => b,
            Some(swapped) if b == shuffled && swapped == op => a,
            _ => return,
        };
        if written == result && op.row().slots[0] == Slot::V1 && value.is_vector() && other.is_vector() {
            let keeps_equal_operands =
                matches!(op, v_and_b32 | v_or_b32 | v_min_i32 | v_min_u32 | v_max_i32 | v_max_u32);
            inst.mods.dpp = Some(dpp);
            inst.sources_mut().copy_from_slice(&[value, other]);
            inst.early_clobber = !(keeps_equal_operands && other == value);
        }
    }

    fn general_shuffle(&mut self, mode: ShuffleMode, segments: Segments, args: &[Value]) -> Word {
        let (value, control) = (self.word(args[0]), self.word(args[1]));
        let participants = self.participants(args[2]);
        let distance = self.apply_constant(BinaryOp::And, control, SUBGROUP_SIZE - 1);
        let shift = match (segments, mode) {
            (Segments::Whole, ShuffleMode::Up) => Some((BinaryOp::Sub, ShiftOp::Left)),
            (Segments::Whole, ShuffleMode::Down) => Some((BinaryOp::Add, ShiftOp::Right)),
            _ => None,
        };
        let (fetched, valid) = if let Some((step, shift)) = shift.filter(|_| !distance.is_vector()) {
            // The crossbar wraps around. Shifting the mask drops the lanes for which it does.
            let (own, bytes) = (self.lane_words().address, self.shift_by(ShiftOp::Left, distance, 2));
            let fetched = match bytes.as_const() {
                Some(bytes) if step == BinaryOp::Add => self.permute(own, bytes, value),
                Some(bytes) => self.permute(own, 4 * self.cpu.wave_size() - bytes, value),
                None => {
                    let address = self.apply(step, own, bytes);
                    self.permute(address, 0, value)
                }
            };
            let mut halves = participants.iter();
            let valid = Mask::from_fn(self.cpu.wave(), || {
                self.shift_word(shift, *halves.next().expect("one for each sub-group"), control)
            });
            (fetched, valid)
        } else {
            let (source, in_bounds) = self.source_lane(mode, segments, control);
            let own = self.own_bits(participants);
            let bit = self.variable_field(Sign::Unsigned, own, source, Word::constant(1));
            let takes_part = self.compare_words(Condition::Ne, [bit, Word::ZERO]);
            let fetched = if self.cpu.wave() == WaveSize::Wave64 {
                let first = self.lane_words().first;
                let address = self.alu(v_add_lshl_u32, [source, first, Word::constant(2)]);
                self.permute(address, 0, value)
            } else if source.is_vector() {
                let address = self.shift_by(ShiftOp::Left, source, 2);
                self.permute(address, 0, value)
            } else {
                self.alu(v_readlane_b32, [value, source])
            };
            (fetched, self.combine(BinaryOp::And, takes_part, in_bounds))
        };
        self.blend(valid, fetched, value)
    }

    /// Each lane reads `value` in the lane whose number is a quarter of `address + offset`.
    fn permute(&mut self, address: Word, offset: u32, value: Word) -> Word {
        let fetched = self.new_word(File::Vector);
        let mut inst = Inst::machine(ds_bpermute_b32, fetched, &[address, value], self.loc);
        inst.mods.offset = offset as i32;
        self.push(inst);
        fetched
    }

    /// The lane that each lane reads, and the mask of those for which it is within bounds.
    fn source_lane(&mut self, mode: ShuffleMode, segments: Segments, control: Word) -> (Word, Mask) {
        let lane = self.lane_id();
        let distance = self.apply_constant(BinaryOp::And, control, 31);
        let (clamp, segment_mask) = match segments {
            Segments::Whole => (Word::constant(if mode == ShuffleMode::Up { 0 } else { 31 }), Word::ZERO),
            Segments::FromControl => {
                (self.field(Sign::Unsigned, control, 8, 5), self.field(Sign::Unsigned, control, 16, 5))
            }
        };
        let mut within_segment = |index| match segment_mask {
            Word::ZERO => index,
            _ => self.alu(v_bfi_b32, [segment_mask, lane, index]),
        };
        let (bound, indexed) = (within_segment(clamp), within_segment(distance));
        let source = match mode {
            ShuffleMode::Up => self.apply(BinaryOp::Sub, lane, distance),
            ShuffleMode::Down => self.apply(BinaryOp::Add, lane, distance),
            ShuffleMode::Xor => self.apply(BinaryOp::Xor, lane, distance),
            ShuffleMode::Index => indexed,
        };
        let in_bounds = match mode {
            ShuffleMode::Xor | ShuffleMode::Index if bound == Word::constant(31) => self.repeated(Word::ONES),
            ShuffleMode::Up => self.compare_words(Condition::SGe, [source, bound]),
            _ => self.compare_words(Condition::SLe, [source, bound]),
        };
        (source, in_bounds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_take_the_cheapest_instruction() {
        let find = |source: fn(u8) -> u8, members| {
            Permutation::find(std::array::from_fn(|lane| source(lane as u8)), members, Cpu::Gfx1100)
        };
        assert_eq!(find(|lane| lane ^ 5, !0), Some(Permutation::Dpp(Dpp::RowXor(5))));
        assert_eq!(find(|lane| lane | 1, !0), Some(Permutation::Dpp(Dpp::QuadPermute(0b11_11_01_01))));
        assert_eq!(
            find(|lane| lane & !7, !0),
            Some(Permutation::Table(v_permlane16_b32, 0x8888_8888_0000_0000))
        );
        assert_eq!(
            find(|lane| lane ^ 16, !0),
            Some(Permutation::Table(v_permlanex16_b32, 0xfedc_ba98_7654_3210))
        );
        assert_eq!(
            find(|lane| lane.saturating_sub(1), 0xffff),
            Some(Permutation::Dpp(Dpp::RowShiftRight(1)))
        );
        assert_eq!(find(|lane| lane.saturating_sub(1), !0), None);
    }
}
