//! Floating-point arithmetic and conversions.
//!
//! Rounding and the handling of denormals come from the MODE register, which has a field of each
//! kind for `f` and one shared by `hf` and `df`. Each instruction records what it needs there.

use pisac_backend::float_mode::Need;
use pisac_ir::{
    Arith, BinaryOp, Denormals, FloatMode, FloatOp, Format, Primitive, Rounding, Sign, Type, Value,
};

use super::bytes::Byte;
use super::operands::Source;
use super::{Selector, Words, constant, integer, low};
use crate::codegen::mir::{File, Mask, Word};
use crate::cpu::{Cpu, Feature};
use crate::isa::Opcode::{self, *};
use crate::isa::{Modifiers, Operand};

/// The place of a format in the tables of opcodes.
pub fn column(format: Format) -> Option<usize> {
    [Format::F16, Format::F32, Format::F64].iter().position(|&native| native == format)
}

/// The vector instruction at the heart of an operation, for each operation that is native.
pub fn opcode(op: FloatOp, mode: FloatMode, cpu: Cpu) -> Option<Opcode> {
    use FloatOp::*;
    let follows_mode = matches!(op, Add | Sub | Mul | Fma);
    if mode.rounding == Rounding::NearestAway || (mode.denormals == Denormals::Flush && !follows_mode) {
        return None;
    }
    let opcodes = match (op, mode.rounding) {
        (Add | Saturate, _) => [v_add_f16, v_add_f32, v_add_f64],
        (Sub, _) => [v_sub_f16, v_sub_f32, v_add_f64],
        (Mul, _) => [v_mul_f16, v_mul_f32, v_mul_f64],
        (Fma, _) => [v_fma_f16, v_fma_f32, v_fma_f64],
        (Round, Rounding::Down) => [v_floor_f16, v_floor_f32, v_floor_f64],
        (Round, Rounding::Up) => [v_ceil_f16, v_ceil_f32, v_ceil_f64],
        (Round, Rounding::Zero) => [v_trunc_f16, v_trunc_f32, v_trunc_f64],
        (Round, _) => [v_rndne_f16, v_rndne_f32, v_rndne_f64],
        (Min, _) => [v_min_f16, v_min_f32, v_min_f64],
        (Max, _) => [v_max_f16, v_max_f32, v_max_f64],
        (MinNan, _) => [v_minimum_f16, v_minimum_f32, v_minimum_f64],
        (MaxNan, _) => [v_maximum_f16, v_maximum_f32, v_maximum_f64],
        (Div, Rounding::NearestEven) if mode.format != Format::F16 => {
            [v_div_fixup_f16, v_div_fixup_f32, v_div_fixup_f64]
        }
        (Neg, _) => return Some(v_xor_b32),
        // On `hf` these keep denormals, and are within 0.51 ULP.
        _ if mode.format != Format::F16 => return None,
        (Rcp, _) => return Some(v_rcp_f16),
        (Rsqrt, _) => return Some(v_rsq_f16),
        (FastSqrt, _) => return Some(v_sqrt_f16),
        (Exp2, _) => return Some(v_exp_f16),
        (Log2, _) => return Some(v_log_f16),
        _ => return None,
    };
    Some(opcodes[column(mode.format)?]).filter(|opcode| opcode.exists_on(cpu))
}

pub fn packed_opcode(op: FloatOp, mode: FloatMode, cpu: Cpu) -> Option<Opcode> {
    Some(match opcode(op, mode, cpu).filter(|_| op != FloatOp::Saturate)? {
        v_add_f16 | v_sub_f16 => v_pk_add_f16,
        v_mul_f16 => v_pk_mul_f16,
        v_fma_f16 => v_pk_fma_f16,
        v_min_f16 => v_pk_min_f16,
        v_max_f16 => v_pk_max_f16,
        v_minimum_f16 => v_pk_minimum_f16,
        v_maximum_f16 => v_pk_maximum_f16,
        v_xor_b32 => v_xor_b32,
        _ => return None,
    })
}

pub fn primitive_opcode(op: Primitive, format: Format, cpu: Cpu) -> Option<Opcode> {
    use Primitive::*;
    let opcodes: &[Opcode] = match op {
        Magnitude => &[v_and_b32; 2],
        MinNum if cpu.has(Feature::IeeeModeBit) => &[v_min_f32, v_min_f64],
        MaxNum if cpu.has(Feature::IeeeModeBit) => &[v_max_f32, v_max_f64],
        Scale => &[v_ldexp_f32, v_ldexp_f64],
        Mantissa => &[v_frexp_mant_f32, v_frexp_mant_f64],
        Exponent => &[v_frexp_exp_i32_f32, v_frexp_exp_i32_f64],
        RcpEstimate => &[v_rcp_f32, v_rcp_f64],
        RsqrtEstimate => &[v_rsq_f32, v_rsq_f64],
        SqrtEstimate => &[v_sqrt_f32],
        Exp2Estimate => &[v_exp_f32],
        Log2Estimate => &[v_log_f32],
        MinNum | MaxNum | NarrowToOdd | RsqrtSeed => &[],
    };
    opcodes.get(column(format)?.checked_sub(1)?).copied()
}

/// The vector instruction for a conversion, and the scalar one that some processors have.
pub fn conversion_opcodes(
    op: Arith,
    operand: Type,
    result: Type,
    cpu: Cpu,
) -> Option<(Opcode, Option<Opcode>)> {
    use {Format::*, Rounding::*, Sign::*};
    let (vector, scalar) = match op {
        Arith::FloatToInt(format, sign, Zero) if result == Type::I32 => match (format, sign) {
            (F32, Signed) => (v_cvt_i32_f32, Some(s_cvt_i32_f32)),
            (F32, Unsigned) => (v_cvt_u32_f32, Some(s_cvt_u32_f32)),
            (F64, Signed) => (v_cvt_i32_f64, None),
            (F64, Unsigned) => (v_cvt_u32_f64, None),
            _ => return None,
        },
        Arith::IntToFloat(format, sign, NearestEven) if operand == Type::I32 => match (format, sign) {
            (F32, Signed) => (v_cvt_f32_i32, Some(s_cvt_f32_i32)),
            (F32, Unsigned) => (v_cvt_f32_u32, Some(s_cvt_f32_u32)),
            (F64, Signed) => (v_cvt_f64_i32, None),
            (F64, Unsigned) => (v_cvt_f64_u32, None),
            _ => return None,
        },
        Arith::FloatConvert { from, to, rounding } if rounding != NearestAway => match (from, to) {
            (F32, F16) => (v_cvt_f16_f32, Some(s_cvt_f16_f32)),
            (F16, F32) => (v_cvt_f32_f16, Some(s_cvt_f32_f16)),
            (F64, F32) => (v_cvt_f32_f64, None),
            (F32, F64) => (v_cvt_f64_f32, None),
            (F32, Bf16) if rounding == NearestEven => (v_cvt_pk_bf16_f32, None),
            _ => return None,
        },
        _ => return None,
    };
    vector.exists_on(cpu).then(|| (vector, scalar.filter(|scalar| scalar.exists_on(cpu))))
}

impl Selector<'_> {
    fn need_field(&mut self, format: Format, first_bit: u32, value: u32) {
        let shift = first_bit + if format == Format::F32 { 0 } else { 2 };
        self.mode = Need { mask: self.mode.mask | 3 << shift, value: self.mode.value | value << shift };
    }

    pub(super) fn keep_denormals(&mut self, format: Format) {
        self.need_field(format, 4, 3);
    }

    pub(super) fn need_mode(&mut self, mode: FloatMode) {
        self.need_field(mode.format, 4, if mode.denormals == Denormals::Keep { 3 } else { 0 });
        let rounding = match mode.rounding {
            Rounding::NearestEven | Rounding::NearestAway => 0,
            Rounding::Up => 1,
            Rounding::Down => 2,
            Rounding::Zero => 3,
        };
        self.need_field(mode.format, 0, rounding);
    }

    /// `value` with the changes of sign that made it as modifiers.
    pub(super) fn float_source(&self, value: Value, format: Format) -> Source {
        let (mut inner, mut neg, mut abs) = (value, false, false);
        if let Some((Arith::Float(FloatOp::Neg, mode), &[operand])) = self.func.as_arith(inner)
            && mode.format == format
        {
            (inner, neg) = (operand, true);
        }
        if let Some((Arith::Primitive(Primitive::Magnitude, own), &[operand])) = self.func.as_arith(inner)
            && own == format
        {
            (inner, abs) = (operand, true);
        }
        match self.words(inner) {
            words if words[0].as_const().is_none() => Source { words, neg, abs },
            _ => self.words(value).into(),
        }
    }

    /// Applies a bitwise operation to the word that holds the sign.
    fn change_sign(&mut self, op: BinaryOp, value: Value, format: Format) -> Words {
        let (mut words, top) = (self.words(value), self.width(value) - 1);
        let sign = (format.sign_bit() >> (32 * top)) as u32;
        words[top] = self.apply_constant(op, words[top], if op == BinaryOp::And { !sign } else { sign });
        words
    }

    pub(super) fn scalar_float_opcode(&self, op: FloatOp, mode: FloatMode) -> Option<Opcode> {
        let scalar = match opcode(op, mode, self.cpu).filter(|_| op != FloatOp::Saturate)? {
            v_xor_b32 => s_xor_b32,
            v_add_f32 => s_add_f32,
            v_sub_f32 => s_sub_f32,
            v_mul_f32 => s_mul_f32,
            v_min_f32 => s_min_f32,
            v_max_f32 => s_max_f32,
            v_minimum_f32 => s_minimum_f32,
            v_maximum_f32 => s_maximum_f32,
            v_floor_f32 => s_floor_f32,
            v_ceil_f32 => s_ceil_f32,
            v_trunc_f32 => s_trunc_f32,
            v_rndne_f32 => s_rndne_f32,
            v_add_f16 => s_add_f16,
            v_sub_f16 => s_sub_f16,
            v_mul_f16 => s_mul_f16,
            v_min_f16 => s_min_f16,
            v_max_f16 => s_max_f16,
            v_minimum_f16 => s_minimum_f16,
            v_maximum_f16 => s_maximum_f16,
            v_floor_f16 => s_floor_f16,
            v_ceil_f16 => s_ceil_f16,
            v_trunc_f16 => s_trunc_f16,
            v_rndne_f16 => s_rndne_f16,
            _ => return None,
        };
        scalar.exists_on(self.cpu).then_some(scalar)
    }

    pub(super) fn scalar_primitive_opcode(&self, op: Primitive, format: Format) -> Option<Opcode> {
        match op {
            Primitive::MinNum => self.scalar_float_opcode(FloatOp::Min, FloatMode::ieee(format)),
            Primitive::MaxNum => self.scalar_float_opcode(FloatOp::Max, FloatMode::ieee(format)),
            _ => None,
        }
    }

    pub(super) fn float(&mut self, op: FloatOp, mode: FloatMode, args: &[Value]) -> Option<Words> {
        use FloatOp::*;
        if op == Abs {
            // The maximum of a value and itself changes nothing, but makes a NaN quiet.
            self.keep_denormals(mode.format);
            let magnitude = Source { abs: true, ..self.words(args[0]).into() };
            return Some(self.alu_wide(self::opcode(Max, mode, self.cpu)?, &[magnitude; 2]));
        }
        let (format, mut opcode) = (mode.format, opcode(op, mode, self.cpu)?);
        match op {
            Neg => return Some(self.change_sign(BinaryOp::Xor, args[0], format)),
            Round | Min | Max | MinNan | MaxNan => self.keep_denormals(format),
            _ => self.need_mode(mode),
        }
        let mut sources = [Source::from(constant(0)); 3];
        sources.iter_mut().zip(args).for_each(|(source, &arg)| *source = self.float_source(arg, format));
        let mut maximum = self::opcode(Max, FloatMode::ieee(format), self.cpu)?;
        if args.iter().all(|&arg| self.is_scalar(arg))
            && let Some(scalar) = self.scalar_float_opcode(op, mode)
        {
            sources.iter_mut().zip(args).for_each(|(source, &arg)| *source = self.words(arg).into());
            (opcode, maximum) = (scalar, self.scalar_float_opcode(Max, FloatMode::ieee(format))?);
        }
        let fused = match op {
            _ if opcode.format().is_salu() => None,
            Min | Max => self.extremum_of_three(opcode, args),
            _ => self.mixed_precision(op, mode, args),
        };
        if let Some(word) = fused {
            return Some(low(word));
        }
        match op {
            Div => return Some(self.divide(format, self.words(args[0]), self.words(args[1]))),
            Sub if opcode == v_add_f64 => match sources[1].words[1].as_const() {
                // The assembler cannot negate a literal that is written as bits, as infinity is.
                Some(high) if sources[1].words[0].as_const().is_some() && !sources[1].abs => {
                    sources[1].words[1] = Word::constant(high ^ 1 << 31);
                }
                _ => sources[1].neg ^= true,
            },
            Min | Max => {
                (0..2).for_each(|at| sources[at] = self.quieted(maximum, args[at], sources[at], format))
            }
            _ => {}
        }
        // Adding zero turns `-0` into `+0`, which the clamp alone would keep.
        let mods = Modifiers { clamp: op == Saturate, ..Modifiers::default() };
        Some(self.alu_with(opcode, &sources[..opcode.row().sources().len()], mods))
    }

    /// Whether `value` cannot be a signalling NaN.
    fn is_quiet(&self, value: Value, format: Format) -> bool {
        match self.func.as_arith(value) {
            Some((Arith::Float(op, mode), _)) => op != FloatOp::Neg && mode.format == format,
            Some((Arith::Primitive(op, own), _)) => {
                own == format && (op.is_approximate() || matches!(op, Primitive::MinNum | Primitive::MaxNum))
            }
            Some((Arith::IntToFloat(to, ..) | Arith::FloatConvert { to, .. }, _)) => to == format,
            _ => self
                .func
                .as_const(value)
                .is_some_and(|bits| !format.is_nan(bits) || bits & format.quiet_bit() != 0),
        }
    }

    /// `source` as an operand of a minimum or maximum, where a signalling NaN would win.
    pub(super) fn quieted(
        &mut self,
        maximum: Opcode,
        value: Value,
        source: Source,
        format: Format,
    ) -> Source {
        if !self.cpu.has(Feature::IeeeModeBit)
            || (self.func.ty(value) == format.ty() && self.is_quiet(value, format))
        {
            return source;
        }
        self.alu_wide(maximum, &[source; 2]).into()
    }

    /// Newton's method on operands that are scaled to keep every step in range.
    fn divide(&mut self, format: Format, dividend: Words, divisor: Words) -> Words {
        let [scale, rcp, mul, fma, last_fma, fixup] = match format {
            Format::F32 => {
                [v_div_scale_f32, v_rcp_f32, v_mul_f32, v_fma_f32, v_div_fmas_f32, v_div_fixup_f32]
            }
            _ => [v_div_scale_f64, v_rcp_f64, v_mul_f64, v_fma_f64, v_div_fmas_f64, v_div_fixup_f64],
        };
        // The first operand of a scaling must be the same register as one of the others.
        let width = crate::codegen::convention::words_of(format.ty());
        let [dividend, divisor] = [dividend, divisor].map(|mut words| {
            if width == 2 || words[0].file().is_none() || self.cpu.generation().constant_bus == 1 {
                let tuple = self.tuple(&words[..width], File::Vector);
                words[..width].copy_from_slice(&tuple);
            }
            Source::from(words)
        });
        let denominator = self.alu_wide(scale, &[divisor, divisor, dividend]);
        let minus_denominator = Source { words: denominator, neg: true, abs: false };
        let mut inverse = self.alu_wide(rcp, &[denominator.into()]).into();
        for _ in 0..width {
            let error =
                self.alu_wide(fma, &[minus_denominator, inverse, constant(format.one()).into()]).into();
            inverse = self.alu_wide(fma, &[error, inverse, inverse]).into();
        }
        let vcc = Mask::fixed(self.cpu.wave(), Operand::VCC);
        let numerator =
            self.alu_with_carry(scale, &[dividend, divisor, dividend], Modifiers::default(), vcc).into();
        let mut quotient = self.alu_wide(mul, &[numerator, inverse]).into();
        let mut remainder = self.alu_wide(fma, &[minus_denominator, quotient, numerator]).into();
        if format == Format::F32 {
            quotient = self.alu_wide(fma, &[remainder, inverse, quotient]).into();
            remainder = self.alu_wide(fma, &[minus_denominator, quotient, numerator]).into();
        }
        let quotient = self.alu_wide(last_fma, &[remainder, inverse, quotient]).into();
        self.alu_wide(fixup, &[quotient, divisor, dividend])
    }

    pub(super) fn primitive(&mut self, op: Primitive, format: Format, args: &[Value]) -> Option<Words> {
        let opcode = primitive_opcode(op, format, self.cpu)?;
        match op {
            Primitive::Magnitude => return Some(self.change_sign(BinaryOp::And, args[0], format)),
            Primitive::MinNum | Primitive::MaxNum | Primitive::Mantissa | Primitive::Exponent => {
                self.keep_denormals(format)
            }
            _ => self.need_mode(FloatMode::ieee(format)),
        }
        if args.iter().all(|&arg| self.is_scalar(arg))
            && let Some(scalar) = self.scalar_primitive_opcode(op, format)
        {
            return Some(low(self.alu(scalar, [self.word(args[0]), self.word(args[1])])));
        } else if let Some(word) = self.extremum_of_three(opcode, args) {
            return Some(low(word));
        }
        let sources = [args[0], args[args.len() - 1]].map(|arg| self.float_source(arg, format));
        let second = if op == Primitive::Scale { self.words(args[1]).into() } else { sources[1] };
        Some(self.alu_wide(opcode, &[sources[0], second][..args.len()]))
    }

    pub(super) fn convert(&mut self, op: Arith, a: Value, result: Value) -> Option<Words> {
        let (vector, scalar) = conversion_opcodes(op, self.func.ty(a), self.func.ty(result), self.cpu)?;
        let source = match op {
            Arith::FloatToInt(from, ..) => self.float_source(a, from),
            Arith::IntToFloat(to, ..) => {
                self.need_mode(FloatMode::ieee(to));
                if let Some(Byte { word, index }) =
                    self.as_byte(a).filter(|_| to == Format::F32 && !self.is_scalar(a))
                {
                    let opcodes = [v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3];
                    return Some(low(self.alu(opcodes[index as usize], [word])));
                }
                self.words(a).into()
            }
            Arith::FloatConvert { from, to, rounding } => {
                for format in [from, to] {
                    if to.ty() < from.ty() {
                        self.need_mode(FloatMode { rounding, ..FloatMode::ieee(format) });
                    }
                    self.keep_denormals(format);
                }
                self.float_source(a, from)
            }
            _ => return None,
        };
        if let Some(scalar) = scalar.filter(|_| self.is_scalar(a)) {
            return Some(low(self.alu(scalar, [self.word(a)])));
        }
        if vector == v_cvt_f32_f16
            && let Some(word) = self.widen_upper_half(a)
        {
            return Some(low(word));
        }
        let words = self.alu_wide(vector, &[source, Word::ZERO.into()][..vector.row().sources().len()]);
        // What is done with a uniform integer is nearly always scalar work.
        let is_uniform_integer = matches!(op, Arith::FloatToInt(..)) && self.uniformity.is_uniform(result);
        Some(if is_uniform_integer { low(self.copy(words[0], File::Scalar)) } else { words })
    }

    /// The unsigned byte that an `i32` is.
    fn as_byte(&self, value: Value) -> Option<Byte> {
        self.fits(value, Sign::Unsigned, 8).then(|| self.byte(value, 0))
    }

    pub(super) fn packed(&mut self, op: Arith, args: &[Value]) -> Option<Word> {
        let (op, mode) = match op {
            Arith::Binary(op) => {
                let (opcode, clamp) = integer::packed_opcode(op)?;
                return Some(self.clamped(opcode, clamp, [self.word(args[0]), self.word(args[1])]));
            }
            Arith::Float(op, mode) => (op, mode),
            _ => return None,
        };
        let opcode = packed_opcode(op, mode, self.cpu)?;
        let mut sources = [Source::from(Word::ZERO); 3];
        sources.iter_mut().zip(args).for_each(|(source, &arg)| *source = self.word(arg).into());
        if op == FloatOp::Neg {
            return Some(self.apply_constant(BinaryOp::Xor, sources[0].words[0], 0x8000_8000));
        }
        self.need_mode(mode);
        match op {
            FloatOp::Sub => sources[1].neg = true,
            FloatOp::Min | FloatOp::Max => {
                (0..2).for_each(|at| {
                    sources[at] = self.quieted(v_pk_max_f16, args[at], sources[at], mode.format)
                });
            }
            _ => {}
        }
        Some(self.alu_wide(opcode, &sources[..args.len()])[0])
    }
}
