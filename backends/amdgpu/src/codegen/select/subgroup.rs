//! Reductions, and what a lane knows of its wave.

use pisac_ir::{BinaryOp, FloatMode, FloatOp, Format, Reduction, ShiftOp, Value};

use super::{Selector, Words, float, integer};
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
    fn lane_words(&mut self) -> Words {
        if let Some(words) = self.lane_words {
            return words;
        }
        let id = self.alu(v_mbcnt_lo_u32_b32, [Word::ONES, Word::ZERO]);
        let address = self.shift_by(ShiftOp::Left, id, 2);
        *self.lane_words.insert([id, address])
    }

    pub(super) fn lane_id(&mut self) -> Word {
        self.lane_words()[0]
    }

    /// Four times the lane's number.
    pub(super) fn lane_address(&mut self) -> Word {
        self.lane_words()[1]
    }

    pub(super) fn active_mask(&mut self) -> Word {
        self.copy(Word::EXEC, File::Scalar)
    }

    /// The active lanes among `members`. This may be EXEC itself.
    pub(super) fn participants(&mut self, members: Value) -> Word {
        let members = self.word(members);
        let members = if members.is_vector() { self.copy(members, File::Scalar) } else { members };
        match self.apply(BinaryOp::And, Word::EXEC, members) {
            // A mask cannot be a constant.
            Word::ZERO => self.in_file(Word::ZERO, File::Scalar),
            participants => participants,
        }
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
}
