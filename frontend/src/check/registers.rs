//! Reads a `%name`: a register, a special register, or a swizzle of either.

use pisac_ir::{Axis, Diagnostic, Op, SUBGROUP_SIZE, Span, Special, Type};

use super::{Checker, Operand, Part, Register};
use crate::report::{Failure, Fallible, Suggest, alternatives, fail, fail_with_help, quoted};
use crate::shape::Shape;
use crate::table::ptx;

/// A register operand, with the shape that it has after any swizzle.
#[derive(Clone, Copy)]
pub(super) struct Named {
    pub operand: Operand,
    pub shape: Shape,
    pub is_swizzled: bool,
}

impl Named {
    /// Whether the swizzle is `.xyzw`. The others stand for any register of their shape.
    pub fn is_only_for_mov(self) -> bool {
        self.is_swizzled && self.shape.count() > 2
    }
}

#[derive(Clone, Copy)]
pub(super) enum SpecialRegister {
    Scalar(Operand, Type),
    ByAxis(fn(Axis) -> Special),
}

const fn computed(op: Op, ty: Type) -> SpecialRegister {
    SpecialRegister::Scalar(Operand::Computed(op, ty), ty)
}

const SPECIAL_REGISTERS: [(&str, SpecialRegister); 12] = [
    ("%activemask", computed(Op::ActiveMask, Type::I32)),
    ("%enqueuedlocalsize", SpecialRegister::ByAxis(Special::EnqueuedLocalSize)),
    ("%globaloffset", SpecialRegister::ByAxis(Special::GlobalOffset)),
    ("%globalsize", SpecialRegister::ByAxis(Special::GlobalSize)),
    ("%groupcount", SpecialRegister::ByAxis(Special::GroupCount)),
    ("%groupid", SpecialRegister::ByAxis(Special::GroupId)),
    ("%laneid", computed(Op::Special(Special::LaneId), Type::I32)),
    ("%localid", SpecialRegister::ByAxis(Special::LocalId)),
    ("%localsize", SpecialRegister::ByAxis(Special::LocalSize)),
    ("%printfbuffer", computed(Op::Special(Special::PrintfBuffer), Type::I64)),
    (
        "%subgroupsize",
        SpecialRegister::Scalar(Operand::Immediate(Type::I32, SUBGROUP_SIZE as u64), Type::I32),
    ),
    ("%workdim", computed(Op::Special(Special::WorkDim), Type::I32)),
];

pub(super) fn special_register(name: &str) -> Option<SpecialRegister> {
    SPECIAL_REGISTERS.iter().find(|(known, _)| *known == name).map(|&(_, special)| special)
}

/// Each swizzle, with its first element and its number of elements.
const SWIZZLES: [(&str, u8, u8); 7] =
    [("x", 0, 1), ("y", 1, 1), ("z", 2, 1), ("w", 3, 1), ("xy", 0, 2), ("zw", 2, 2), ("xyzw", 0, 4)];

impl<'a> Checker<'a, '_> {
    pub(super) fn register(&mut self, span: Span) -> Fallible<Named> {
        // A name may itself hold dots, so the whole is tried first.
        let text = self.source.text(span);
        let (name, swizzle, binding) = match self.binding(text) {
            Some(binding) => (text, None, Some(binding)),
            None => match text.rsplit_once('.').filter(|(name, _)| name.len() > 1) {
                Some((name, swizzle)) => (name, Some(swizzle), self.binding(name)),
                None => (text, None, None),
            },
        };
        match (binding, swizzle) {
            (Some(register), None) => {
                let shape = self.out.registers[register].shape;
                let operand = Operand::Register(Part { register, first: 0, count: shape.count() });
                Ok(Named { operand, shape, is_swizzled: false })
            }
            (Some(register), Some(swizzle)) => self.swizzled(register, swizzle, span),
            (None, _) => match special_register(name) {
                Some(special) => read_special(special, name, swizzle, span),
                None => Err(self.undeclared(name, span)),
            },
        }
    }

    fn swizzled(&self, register: Register, swizzle: &str, span: Span) -> Fallible<Named> {
        let info = &self.out.registers[register];
        let Shape::Vector(length, element) = info.shape else {
            return fail(
                span,
                format!("{} is `{}`, and only a vector has a swizzle", quoted(info.name), info.shape),
            );
        };
        let mut fitting = SWIZZLES.iter().filter(|(_, first, count)| first + count <= length);
        let allowed = fitting.clone().map(|(word, ..)| format!("`.{word}`"));
        let Some(&(_, first, count)) = fitting.find(|(word, ..)| *word == swizzle) else {
            let message = format!("{} has no swizzle {}", quoted(info.name), quoted(&format!(".{swizzle}")));
            return fail_with_help(
                span,
                message,
                format!("a `{}` has {}", info.shape, alternatives(allowed)),
            );
        };
        let shape = if count == 1 { Shape::Scalar(element) } else { Shape::Vector(count, element) };
        Ok(Named { operand: Operand::Register(Part { register, first, count }), shape, is_swizzled: true })
    }

    #[cold]
    fn undeclared(&mut self, name: &'a str, span: Span) -> Failure {
        if self.names.kernel_params.contains_key(name) {
            let message = format!("{} is a kernel parameter, not a register", quoted(name));
            let help =
                format!("load it into a register with `ld.param`, from {}", quoted(&format!("[{name}]")));
            return Diagnostic::error(span, message).with_help(help).into();
        }
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        if self.body.damaged.contains(name)
            || self.body.damaged.contains(stem)
            || !self.names.reported.insert(name)
        {
            return Failure::CONSEQUENCE;
        }
        let error = Diagnostic::error(span, format!("{} is not declared", quoted(name)));
        if let Some(ours) = ptx::register(name) {
            return error.with_help(ptx::advice(ours)).into();
        }
        if ["%globalid", "%global_id"].contains(&name) {
            let formula =
                "PISA has no global id: compute `%groupid * %enqueuedlocalsize + %localid + %globaloffset`";
            return error.with_help(formula).into();
        }
        match self.near_declaration(name) {
            Some((declaration, reason)) => error.with_label(declaration, reason),
            None => {
                let declared = self.out.registers.values().map(|register| register.name);
                error.suggest(name, SPECIAL_REGISTERS.iter().map(|&(name, _)| name).chain(declared))
            }
        }
        .into()
    }
}

fn read_special(special: SpecialRegister, name: &str, swizzle: Option<&str>, span: Span) -> Fallible<Named> {
    let (operand, ty) = match (special, swizzle) {
        (SpecialRegister::Scalar(operand, ty), None) => (operand, ty),
        (SpecialRegister::Scalar(..), Some(_)) => {
            return fail(span, format!("`{name}` is a single value, and has no swizzle"));
        }
        (SpecialRegister::ByAxis(along), _) => match swizzle.and_then(Axis::from_word).map(along) {
            Some(special) => (Operand::Computed(Op::Special(special), special.ty()), special.ty()),
            None => {
                return fail(
                    span,
                    format!("`{name}` is read one element at a time, with `.x`, `.y` or `.z`"),
                );
            }
        },
    };
    Ok(Named { operand, shape: Shape::Scalar(ty), is_swizzled: false })
}
