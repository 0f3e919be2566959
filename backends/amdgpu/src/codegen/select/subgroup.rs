//! Reductions, and what a lane knows of its sub-group.
//!
//! In a wave32 their results are scalar. A wave64 has two of each, so there they lie in VGPRs.

use pisac_ir::{BinaryOp, Condition, FloatMode, FloatOp, Format, Reduction, SUBGROUP_SIZE, ShiftOp, Value};

use super::{Selector, float, integer};
use crate::codegen::mir::{File, Inst, Mask, Op, Word};
use crate::cpu::{Cpu, WaveSize};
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

#[derive(Clone, Copy)]
pub struct LaneWords {
    /// The lane's number in its sub-group.
    pub id: Word,
    /// The number in the wave of the sub-group's first lane.
    pub first: Word,
    /// Four times the lane's number in the wave.
    pub address: Word,
}

impl Selector<'_> {
    pub(super) fn lane_words(&mut self) -> LaneWords {
        if let Some(words) = self.lane_words {
            return words;
        }
        let lower = self.alu(v_mbcnt_lo_u32_b32, [Word::ONES, Word::ZERO]);
        let (in_wave, id, first) = match self.cpu.wave() {
            WaveSize::Wave32 => (lower, lower, Word::ZERO),
            WaveSize::Wave64 => {
                let in_wave = self.alu(v_mbcnt_hi_u32_b32, [Word::ONES, lower]);
                let id = self.apply_constant(BinaryOp::And, in_wave, SUBGROUP_SIZE - 1);
                (in_wave, id, self.apply_constant(BinaryOp::And, lower, SUBGROUP_SIZE))
            }
        };
        let address = self.shift_by(ShiftOp::Left, in_wave, 2);
        *self.lane_words.insert(LaneWords { id, first, address })
    }

    pub(super) fn lane_id(&mut self) -> Word {
        self.lane_words().id
    }

    /// The bits of `mask` for the lane's own sub-group.
    pub(super) fn own_bits(&mut self, mask: Mask) -> Word {
        if self.cpu.wave() == WaveSize::Wave32 {
            return mask[0];
        }
        let first = self.lane_words().first;
        self.shift_pair(ShiftOp::Right, mask.words(), first)[0]
    }

    pub(super) fn active_mask(&mut self) -> Word {
        match self.own_bits(self.exec()) {
            Word::EXEC => self.copy(Word::EXEC, File::Scalar),
            word => word,
        }
    }

    /// The active lanes among `members`, on which each sub-group agrees. This may be EXEC itself.
    pub(super) fn participants(&mut self, members: Value) -> Mask {
        let is_all_active =
            self.func.producer(members).is_some_and(|inst| inst.op == pisac_ir::Op::ActiveMask)
                && self.uses.block_of(members) == Some(self.block);
        let members = match self.word(members) {
            _ if is_all_active => Word::ONES,
            word if !word.is_vector() => word,
            word if self.cpu.wave() == WaveSize::Wave32 => self.copy(word, File::Scalar),
            word => {
                let id = self.lane_id();
                let bit = self.alu(v_bfe_u32, [word, id, Word::constant(1)]);
                return self.compare_words(Condition::Ne, [bit, Word::ZERO]);
            }
        };
        match self.combine(BinaryOp::And, self.exec(), self.repeated(members)) {
            // A mask cannot be a constant.
            none if none.is_all(Word::ZERO) => self.mask_in_sgprs(none),
            participants => participants,
        }
    }

    pub(super) fn first_lane(&mut self, members: Value) -> Word {
        let participants = self.participants(members);
        let own = self.own_bits(participants);
        self.either(s_ctz_i32_b32, v_ctz_i32_b32, [own])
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
        let wave = self.cpu.wave();
        let mut inst = Inst::new(Op::Reduce(step), self.loc);
        if wave == WaveSize::Wave32 {
            inst.push_result(&[self.new_word(File::Scalar)]);
        } else {
            inst.push_result(&[self.new_word(File::Vector)]);
            inst.early_clobber = true;
        }
        inst.push_result(&self.new_mask());
        inst.push_source(&[word]);
        inst.push_source(&participants);
        inst.push_source(&[Word::constant(identity)]);
        let results = [inst.words[0], inst.words[1]];
        self.push(inst);
        Some(match reduction {
            _ if wave == WaveSize::Wave64 => results[0],
            Reduction::Int(op) => self.apply(op, results[0], results[1]),
            Reduction::Float(..) => self.alu(step, results),
        })
    }
}
