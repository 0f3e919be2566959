//! Statements that work on registers.

use pisac_frontend::{DataType, Form, Kind, Role, Shape};
use pisac_ir::{Format, Type};

use super::features::Feature;
use super::generator::{Generator, INSTRUCTIONS, PREDICATE, WORD, emit, scratch_register, uniform_register};
use crate::forms::{immediate, is_approximate, is_member_mask, legal};
use crate::values;

const VARYING_REGISTERS: &[&str] =
    &["%localid.x", "%localid.x", "%localid.y", "%localid.z", "%laneid", "%id"];
const UNIFORM_REGISTERS: &[&str] = &[
    "%key",
    "%key",
    "%groupid.x",
    "%groupid.y",
    "%groupcount.x",
    "%localsize.x",
    "%localsize.y",
    "%workdim",
];
/// Those of both lists that tell one work-group from the next.
const UNFUSABLE_REGISTERS: &[&str] = &["%localid.x", "%laneid", "%groupid.x", "%localsize.x"];
const MEMBER_MASKS: &[&str] = &["0xffffffff", "0xffffffff", "0xfff0ff1e", "%key", "%activemask"];

fn float_format(kind: Kind) -> Option<Format> {
    match kind {
        Kind::Value(ty) => ty.format(),
        _ => None,
    }
}

fn shape_of(kind: Kind) -> Option<Shape> {
    match kind {
        Kind::Value(ty) => Some(ty.shape()),
        Kind::Bits(ty @ (DataType::B8 | DataType::B16 | DataType::B32 | DataType::B64)) => Some(ty.shape()),
        Kind::Predicate | Kind::Condition => Some(PREDICATE),
        _ => None,
    }
}

fn is_cross_lane(form: &Form) -> bool {
    is_member_mask(form, form.operands.len() - 1)
}

impl Generator {
    /// A form with exact results, whose operands all have registers here.
    fn form(&mut self, wanted: impl Fn(&Form) -> bool) -> Option<&'static Form> {
        (0..300).find_map(|_| {
            let forms = &INSTRUCTIONS[self.rng.usize(..INSTRUCTIONS.len())];
            let form = &forms[self.rng.usize(..forms.len())];
            let supplied = |kind| {
                shape_of(kind).is_some_and(|shape| self.has_registers(shape))
                    && (self.has(Feature::Floats) || float_format(kind).is_none())
            };
            (form.operands.iter().all(|operand| supplied(operand.kind))
                && !is_approximate(form)
                && wanted(form))
            .then_some(form)
        })
    }

    fn special(&mut self, registers: &[&'static str]) -> &'static str {
        let is_allowed =
            |register: &&str| !self.has(Feature::Fusable) || !UNFUSABLE_REGISTERS.contains(register);
        let allowed: Vec<_> = registers.iter().copied().filter(is_allowed).collect();
        self.pick(&allowed)
    }

    /// A register to read.
    pub fn source(&mut self, shape: Shape, uniform: bool) -> String {
        match (shape, self.rng.u8(..12)) {
            (WORD, 0) if !uniform => self.special(VARYING_REGISTERS).into(),
            (WORD, 1) => self.special(UNIFORM_REGISTERS).into(),
            (WORD, 2 | 3) if !self.place.counters.is_empty() => {
                values::pick(&mut self.rng, &self.place.counters)
            }
            _ if uniform => uniform_register(shape),
            _ => self.register(shape),
        }
    }

    fn destination(&mut self, shape: Shape, uniform: bool) -> String {
        if uniform { uniform_register(shape) } else { self.varying_register(shape) }
    }

    /// Writes `form`, and gives its first result. `input` is read where its kind fits.
    fn apply(&mut self, form: &Form, uniform: bool, mut input: Option<(Kind, &str)>) -> String {
        let mut words = Vec::new();
        for (index, operand) in form.operands.iter().enumerate() {
            let shape = shape_of(operand.kind).unwrap_or(WORD);
            let is_divisor = legal(form, index, 0) != 0;
            words.push(match (operand.role, shape) {
                (Role::Write, _) => self.destination(shape, uniform),
                _ if is_member_mask(form, index) => self.pick(MEMBER_MASKS).into(),
                _ if is_divisor && self.rng.bool() => {
                    let scratch = scratch_register(shape.element());
                    emit!(self, "umax{shape} {scratch}, {}, 1;", self.source(shape, uniform));
                    scratch.into()
                }
                (Role::ReadOrImmediate, Shape::Scalar(ty))
                    if is_divisor || self.one_in(if index > 1 { 3 } else { 12 }) =>
                {
                    immediate(
                        ty,
                        legal(form, index, values::operand(&mut self.rng, ty, float_format(operand.kind))),
                    )
                }
                _ => match input.take_if(|(kind, _)| *kind == operand.kind && !self.one_in(3)) {
                    Some((_, register)) => register.into(),
                    None if operand.kind == Kind::Condition => self.condition(uniform),
                    None => self.source(shape, uniform),
                },
            });
        }
        emit!(self, "{} {};", form.mnemonic, words.join(", "));
        words.swap_remove(0)
    }

    /// Replaces a NaN, whose payload may differ between targets.
    fn replace_nan(&mut self, kind: Kind, register: &str) {
        let Some(format) = float_format(kind) else { return };
        for half in if shape_of(kind).is_some_and(Shape::is_packed) { &[".x", ".y"][..] } else { &[""] } {
            emit!(self, "fcmp.eq.{format} %q, {register}{half}, {register}{half};");
            emit!(
                self,
                "sel.{}b {register}{half}, {register}{half}, {:#x}, %q;",
                format.ty().bits(),
                format.one() + 3
            );
        }
    }

    fn one_of(&mut self, wanted: impl Fn(&Form) -> bool) {
        let Some(form) = self.form(wanted) else { return };
        let (kind, uniform) = (form.operands[0].kind, self.one_in(4));
        let result = self.apply(form, uniform, None);
        self.replace_nan(kind, &result);
        self.maybe_observe(shape_of(kind).unwrap_or(WORD), &result);
    }

    pub fn instruction(&mut self) {
        self.one_of(|form| !is_cross_lane(form));
    }

    pub fn sub_group_operation(&mut self) {
        match self.rng.u8(..6) {
            0 => self.observe(WORD, "%activemask"),
            _ => self.one_of(is_cross_lane),
        }
    }

    /// Float instructions that feed each other, with nothing between to keep them from merging.
    pub fn float_chain(&mut self) {
        let gives_float = |form: &Form| {
            float_format(form.operands[0].kind).is_some() && !is_cross_lane(form) && form.name != "sel"
        };
        let Some(first) = self.form(gives_float) else { return };
        let uniform = self.one_in(5);
        let (kind, mut results) = (first.operands[0].kind, vec![self.apply(first, uniform, None)]);
        for _ in 0..self.rng.u8(1..4) {
            let most_qualifiers = self.pick(&[1, 2, 4]);
            let follows = |form: &Form| {
                gives_float(form)
                    && form.operands.iter().all(|operand| operand.kind == kind)
                    && form.mnemonic.matches('.').count() <= most_qualifiers
            };
            let Some(next) = self.form(follows) else { break };
            let input = results[results.len() - 1].clone();
            results.push(self.apply(next, uniform, Some((kind, &input))));
        }
        let last = results[results.len() - 1].clone();
        results.sort();
        results.dedup();
        results.iter().for_each(|result| self.replace_nan(kind, result));
        self.maybe_observe(shape_of(kind).unwrap_or(WORD), &last);
    }

    /// Integer instructions that feed each other, mostly with constants, which is what optimisers rewrite.
    pub fn idiom(&mut self) {
        let uniform = self.one_in(4);
        let mut ty = self.integer_type();
        let mut value = self.source(Shape::Scalar(ty), uniform);
        for _ in 0..self.rng.u8(2..7) {
            let (bits, next) = (ty.bits(), self.integer_type());
            let constant = match self.rng.u8(..3) {
                0 => ty.mask() >> self.rng.u32(..bits),
                _ => values::integer(&mut self.rng, ty),
            };
            let other = match self.rng.u8(..8) {
                0 | 1 => self.source(Shape::Scalar(ty), uniform),
                2 => value.clone(),
                _ => format!("{constant:#x}"),
            };
            let result = scratch_register(ty);
            match self.rng.u8(..14) {
                0..=2 if next != ty => {
                    let resize = if next < ty { "trunc" } else { self.pick(&["sext", "zext"]) };
                    emit!(self, "{resize}.{}b.{bits}b {}, {value};", next.bits(), scratch_register(next));
                    ty = next;
                }
                3..=5 => emit!(
                    self,
                    "{}.{bits}b {result}, {value}, {};",
                    self.pick(&["shl", "shr", "asr"]),
                    self.rng.u32(..bits + 2)
                ),
                6 => {
                    emit!(self, "{}.{bits}b %q, {value}, {other};", self.comparison());
                    let [a, b] = [(); 2].map(|()| self.pick(&[&value, &other, "0", "1", "-1"]));
                    emit!(self, "sel.{bits}b {result}, {a}, {b}, %q;");
                }
                7 => emit!(
                    self,
                    "{}.{bits}b {result}, {value}, {:#x};",
                    self.pick(&["udiv", "sdiv", "udiv.rem", "sdiv.rem"]),
                    constant.max(1)
                ),
                8 | 9 => {
                    emit!(
                        self,
                        "and.32b %u, {}, {};",
                        self.source(WORD, uniform),
                        self.pick(&[3, 7, bits - 1, 63])
                    );
                    emit!(self, "{}.{bits}b {result}, {value}, %u;", self.pick(&["shl", "shr", "asr"]));
                }
                _ => {
                    let op = self.pick(&[
                        "iadd", "iadd", "isub", "umul", "and", "and", "or", "xor", "umin", "smax", "umax",
                        "smin",
                    ]);
                    let [a, b] = if self.one_in(4) { [&other, &value] } else { [&value, &other] };
                    emit!(self, "{op}.{bits}b {result}, {a}, {b};");
                }
            }
            value = scratch_register(ty).into();
        }
        let result = self.destination(Shape::Scalar(ty), uniform);
        emit!(self, "{}.{}b {result}, {result}, {value};", self.pick(&["iadd", "xor"]), ty.bits());
        self.maybe_observe(Shape::Scalar(ty), &result);
    }

    fn integer_type(&mut self) -> Type {
        let ty = self.pick(&[Type::I16, Type::I32, Type::I64]);
        if self.has_registers(Shape::Scalar(ty)) { ty } else { Type::I32 }
    }

    fn comparison(&mut self) -> String {
        format!("{}.{}", self.pick(&["ucmp", "scmp"]), self.pick(&["eq", "ne", "lt", "le", "gt", "ge"]))
    }

    /// A predicate operand, after any code that sets it.
    pub fn condition(&mut self, uniform: bool) -> String {
        let negation = self.pick(&["", "!"]);
        if self.one_in(4) {
            return format!("{negation}{}", self.source(PREDICATE, uniform));
        }
        let value = if self.one_in(10) { self.rng.u8(..8).to_string() } else { self.source(WORD, uniform) };
        match self.rng.u8(..4) {
            0 if !uniform => emit!(
                self,
                "{}.32b %q, {}, {};",
                self.comparison(),
                self.special(VARYING_REGISTERS),
                self.rng.u8(..40)
            ),
            1 => emit!(self, "{}.32b %q, {value}, {};", self.comparison(), self.source(WORD, uniform)),
            _ => {
                emit!(self, "and.32b %u, {value}, {};", self.pick(&[1, 2, 3, 4, 7]));
                emit!(self, "ucmp.eq.32b %q, %u, 0;");
            }
        }
        format!("{negation}%q")
    }

    pub fn vector_operation(&mut self) {
        let Some(shape @ Shape::Vector(count, element)) =
            (0..20).map(|_| self.any_shape()).find(|shape| shape.count() > 1)
        else {
            return;
        };
        let (vector, scalar) = (self.varying_register(shape), self.varying_register(Shape::Scalar(element)));
        let whole = &"xyzw"[..count.min(4).into()];
        let (part, bits) = (self.pick(whole.as_bytes()) as char, element.bits());
        match self.rng.u8(..6) {
            choice @ 0..=2 if element == Type::I32 => {
                let uniform = self.one_in(3);
                emit!(self, "udiv.rem.32b %t, {}, {count};", self.source(WORD, uniform));
                match choice {
                    0 => emit!(self, "insert.dynamic{shape} {vector}, {scalar}, %t;"),
                    _ => emit!(self, "extract.dynamic{shape} {scalar}, {vector}, %t;"),
                }
            }
            0 if shape.is_packed() => emit!(self, "mov.32b {vector}.{whole}, {};", self.register(WORD)),
            1 if shape.is_packed() => {
                emit!(self, "mov.32b {}, {vector}.{whole};", self.varying_register(WORD))
            }
            3 | 4 => emit!(self, "mov.{bits}b {vector}.{part}, {scalar};"),
            _ => emit!(self, "mov.{bits}b {scalar}, {vector}.{part};"),
        }
        self.maybe_observe(Shape::Scalar(element), &scalar);
    }
}
