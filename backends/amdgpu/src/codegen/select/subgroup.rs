//! Operations across the lanes of a wave.

use pisac_ir::{
    BinaryOp, Condition, FloatMode, FloatOp, Format, Reduction, Segments, ShiftOp, ShuffleMode, Sign, Value,
};

use super::placement::reads_first_lane;
use super::{Selector, float, integer};
use crate::codegen::mir::{File, Inst, Op, Word};
use crate::cpu::Cpu;
use crate::isa::Opcode::{self, *};

/// The instruction that combines two values, and the value that it ignores.
pub fn reduction_step(reduction: Reduction, cpu: Cpu) -> Option<(Opcode, u32)> {
    match reduction {
        Reduction::Int(op) => {
            let identity = match op {
                BinaryOp::SMin => i32::MAX as u32,
                BinaryOp::SMax => i32::MIN as u32,
                BinaryOp::UMin | BinaryOp::And => u32::MAX,
                _ => 0,
            };
            Some((integer::opcodes(op)?.1, identity))
        }
        Reduction::Float(op @ (FloatOp::Min | FloatOp::Max), format @ Format::F32) => {
            Some((float::opcode(op, FloatMode::ieee(format), cpu)?, u32::MAX))
        }
        Reduction::Float(..) => None,
    }
}

impl Selector<'_> {
    pub(super) fn lane_id(&mut self) -> Word {
        self.alu(v_mbcnt_lo_u32_b32, [Word::ONES, Word::ZERO])
    }

    pub(super) fn active_mask(&mut self) -> Word {
        self.copy(Word::EXEC, File::Scalar)
    }

    /// The active lanes among `members`. This may be EXEC itself.
    fn participants(&mut self, members: Value) -> Word {
        let members = self.word(members);
        let members = if members.is_vector() { self.copy(members, File::Scalar) } else { members };
        self.apply(BinaryOp::And, Word::EXEC, members)
    }

    pub(super) fn first_lane(&mut self, members: Value) -> Word {
        let participants = self.participants(members);
        self.alu(s_ctz_i32_b32, [participants])
    }

    pub(super) fn reduce(&mut self, reduction: Reduction, value: Value, members: Value) -> Option<Word> {
        let (step, identity) = reduction_step(reduction, self.cpu)?;
        let participants = self.participants(members);
        let mut word = self.word(value);
        if let Reduction::Float(_, format) = reduction {
            self.keep_denormals(format);
            word = self.quieted(v_max_f32, value, word.into(), format).words[0];
        }
        let word = self.in_file(word, File::Vector);
        let rows = [(); 2].map(|()| self.new_word(File::Scalar));
        self.push(Inst::simple(
            Op::Reduce(step),
            &rows,
            &[word, participants, Word::constant(identity)],
            self.loc,
        ));
        Some(match reduction {
            Reduction::Int(op) => self.apply(op, rows[0], rows[1]),
            Reduction::Float(..) => self.alu(step, rows),
        })
    }

    pub(super) fn shuffle(&mut self, mode: ShuffleMode, segments: Segments, args: &[Value]) -> Word {
        let (value, control) = (self.word(args[0]), self.word(args[1]));
        if !value.is_vector() {
            return value;
        } else if reads_first_lane(self.func, pisac_ir::Op::Shuffle(mode, segments), args) {
            return match self.word(args[2]) {
                Word::ONES => self.copy(value, File::Scalar),
                _ => self.alu(v_readlane_b32, [value, control]),
            };
        }
        let participants = self.participants(args[2]);
        let lane = self.lane_id();
        let distance = self.apply_constant(BinaryOp::And, control, 31);
        let (source, valid) = match (segments, mode) {
            // Shifting the mask also drops the lanes whose source is out of bounds.
            (Segments::Whole, ShuffleMode::Up) if !distance.is_vector() => (
                self.apply(BinaryOp::Sub, lane, distance),
                self.shift_word(ShiftOp::Left, participants, control),
            ),
            (Segments::Whole, ShuffleMode::Down) if !distance.is_vector() => (
                self.apply(BinaryOp::Add, lane, distance),
                self.shift_word(ShiftOp::Right, participants, control),
            ),
            _ => {
                let (source, in_bounds) = self.source_lane(mode, segments, lane, control);
                let bit = self.variable_field(Sign::Unsigned, participants, source, Word::constant(1));
                let takes_part = self.compare_words(Condition::Ne, [bit, Word::ZERO]);
                (source, self.apply(BinaryOp::And, takes_part, in_bounds))
            }
        };
        let fetched = if source.is_vector() {
            let address = self.shift_by(ShiftOp::Left, source, 2);
            let fetched = self.new_word(File::Vector);
            self.push(Inst::machine(ds_bpermute_b32, fetched, &[address, value], self.loc));
            fetched
        } else {
            self.alu(v_readlane_b32, [value, source])
        };
        self.alu(v_cndmask_b32, [value, fetched, valid])
    }

    /// The lane that each lane reads, and the mask of those for which it is within bounds.
    fn source_lane(
        &mut self,
        mode: ShuffleMode,
        segments: Segments,
        lane: Word,
        control: Word,
    ) -> (Word, Word) {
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
            ShuffleMode::Xor | ShuffleMode::Index if bound == Word::constant(31) => Word::ONES,
            ShuffleMode::Up => self.compare_words(Condition::SGe, [source, bound]),
            _ => self.compare_words(Condition::SLe, [source, bound]),
        };
        (source, in_bounds)
    }
}
