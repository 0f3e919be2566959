//! Float instructions that also do the work of their operands, with exactly the same result.

use pisac_ir::{Arith, FloatMode, FloatOp, Format, Primitive, Rounding, Value};

use super::Selector;
use super::bytes::Byte;
use super::operands::Source;
use crate::codegen::mir::Word;
use crate::isa::Modifiers;
use crate::isa::Opcode::{self, *};

/// A source of `v_fma_mix_f32`.
#[derive(Clone, Copy)]
enum Mixed {
    Single(Source),
    LowerHalf(Source),
    UpperHalf(Source),
}

const ONE: Word = Word::constant(Format::F32.one() as u32);
/// Adding this changes nothing, unless the rounding is downwards.
const MINUS_ZERO: Mixed = Mixed::Single(Source { words: [Word::ZERO, Word::OFF], neg: true, abs: false });

impl Selector<'_> {
    /// A minimum or maximum of another one. `outer` is the instruction for the first alone.
    pub(super) fn extremum_of_three(&mut self, outer: Opcode, args: &[Value]) -> Option<Word> {
        let (true, &[a, b]) = (matches!(outer, v_min_f32 | v_max_f32), args) else { return None };
        let (opcode, values) = [(a, b), (b, a)].into_iter().find_map(|(inner, other)| {
            let (op, &[x, y]) = self.absorbable(inner).filter(|_| !self.is_scalar(inner))? else {
                return None;
            };
            let inner_opcode = match op {
                Arith::Float(op @ (FloatOp::Min | FloatOp::Max), mode) => {
                    super::float::opcode(op, mode, self.cpu)?
                }
                Arith::Primitive(op @ (Primitive::MinNum | Primitive::MaxNum), format) => {
                    super::float::primitive_opcode(op, format, self.cpu)?
                }
                _ => return None,
            };
            // The median does not order zeros by their sign.
            let bound = |value| {
                self.func
                    .as_const(value)
                    .map(|bits| f32::from_bits(bits as u32))
                    .filter(|&bound| bound != 0.0)
            };
            let opcode = match (outer, inner_opcode) {
                (v_min_f32, v_min_f32) => v_min3_f32,
                (v_max_f32, v_max_f32) => v_max3_f32,
                (v_min_f32, v_max_f32) if bound(y)? < bound(other)? => v_med3_f32,
                _ => return None,
            };
            Some((opcode, [x, y, other]))
                .filter(|(_, values)| self.fits_bus(values.map(|value| self.word(value))))
        })?;
        Some(self.alu_wide(opcode, &values.map(|value| self.float_source(value, Format::F32)))[0])
    }

    /// Arithmetic on `f` that widens its `hf` operands itself.
    pub(super) fn mixed_precision(&mut self, op: FloatOp, mode: FloatMode, args: &[Value]) -> Option<Word> {
        if mode.format != Format::F32 || args.iter().all(|&arg| self.widened_half(arg).is_none()) {
            return None;
        }
        let source = |index: usize| match self.widened_half(args[index]) {
            Some(half) => self.half_source(half),
            None => Mixed::Single(self.float_source(args[index], Format::F32)),
        };
        let sources = match op {
            FloatOp::Fma => [source(0), source(1), source(2)],
            FloatOp::Mul if mode.rounding != Rounding::Down => [source(0), source(1), MINUS_ZERO],
            FloatOp::Add => [source(1), Mixed::Single(ONE.into()), source(0)],
            FloatOp::Sub => [source(1), Mixed::Single(Source { neg: true, ..ONE.into() }), source(0)],
            _ => return None,
        };
        Some(self.mix(sources))
    }

    /// `half` as an `f`, if it lies in the upper half of a VGPR.
    pub(super) fn widen_upper_half(&mut self, half: Value) -> Option<Word> {
        let source @ Mixed::UpperHalf(_) = self.half_source(half) else { return None };
        self.need_mode(FloatMode::ieee(Format::F32));
        Some(self.mix([source, Mixed::Single(ONE.into()), MINUS_ZERO]))
    }

    /// The `hf` in a VGPR that `value` is widened from, if nothing else needs it as an `f`.
    fn widened_half(&self, value: Value) -> Option<Value> {
        match self.absorbable(value)? {
            (Arith::FloatConvert { from: Format::F16, .. }, &[half]) if !self.is_scalar(half) => Some(half),
            _ => None,
        }
    }

    fn half_source(&self, half: Value) -> Mixed {
        match self.field_of(half) {
            Some(Byte { word, index: 2 }) if word.is_vector() => Mixed::UpperHalf(word.into()),
            _ => Mixed::LowerHalf(self.float_source(half, Format::F16)),
        }
    }

    fn mix(&mut self, sources: [Mixed; 3]) -> Word {
        let mask = |is: fn(&Mixed) -> bool| {
            sources.iter().rev().fold(0, |mask, source| mask << 1 | u8::from(is(source)))
        };
        let (low, high) = (
            mask(|source| matches!(source, Mixed::Single(_))),
            mask(|source| matches!(source, Mixed::UpperHalf(_))),
        );
        let sources = sources
            .map(|(Mixed::Single(source) | Mixed::LowerHalf(source) | Mixed::UpperHalf(source))| source);
        self.keep_denormals(Format::F16);
        self.alu_with(v_fma_mix_f32, &sources, Modifiers { low, high, ..Modifiers::default() })[0]
    }

    /// Two halves that are each an `f` rounded to `bf`, joined.
    pub(super) fn narrow_pair(&mut self, op: Arith, halves: &[Value]) -> Option<Word> {
        if op != Arith::Concat {
            return None;
        }
        let [lower, upper] = [halves[0], halves[1]].map(|half| match self.absorbable(half)? {
            (Arith::FloatConvert { from: Format::F32, to: Format::Bf16, .. }, &[single]) => Some(single),
            _ => None,
        });
        let sources = [lower?, upper?].map(|single| self.float_source(single, Format::F32));
        self.need_mode(FloatMode::ieee(Format::F32));
        self.need_mode(FloatMode::ieee(Format::Bf16));
        Some(self.alu_wide(v_cvt_pk_bf16_f32, &sources)[0])
    }
}
