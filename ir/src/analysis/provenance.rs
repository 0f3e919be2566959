//! Finds what each address points into: a variable, or for a generic address a space.
//!
//! PISA has no pointer type. Any integer may be an address, or the difference of two, and
//! `p + (q - p)` is `q`. So a sum stays in the object of one operand only if the other is a plain
//! *number*: one that no address can have gone into. A program cannot know where objects lie, so no
//! number takes it from one to another. Whatever comes from memory or from a caller may hold an
//! address, and is no number.
//!
//! The analysis is optimistic round loops, and gives up whole if it does not settle.

use cranelift_entity::SecondaryMap;

use super::{Cfg, KnownBits};
use crate::{Arith, BinaryOp, Def, Function, InstData, Op, SharedVar, Sign, Slot, Space, Type, Value};

/// Each sweep carries a fact round one more level of loops.
const MAX_SWEEPS: usize = 8;
/// The distance between two spaces need not fit in this many bits, so such an offset is not one.
/// It leaves room for a 32-bit index times the size of an element.
const SHORT_OFFSET_BITS: u32 = 40;

/// A piece of private or shared memory that overlaps no other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    Slot(Slot),
    Shared(SharedVar),
    /// The memory of the kernel parameter with this index.
    SharedParam(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Origin {
    /// Zero, undefined, or not yet reached. It agrees with anything, since zero is the null address.
    #[default]
    Any,
    Number,
    /// A 32-bit address.
    Object(Object),
    /// A generic address. Const counts as global.
    Space(Space),
    Unknown,
}

impl Origin {
    fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, only) | (only, Self::Any) => only,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Any | Self::Number)
    }
}

pub struct Provenance {
    origins: SecondaryMap<Value, Origin>,
}

impl Provenance {
    /// Without `bits`, a generic address loses its space at every offset that came from memory.
    pub fn compute(func: &Function, cfg: &Cfg, bits: Option<&KnownBits>) -> Self {
        let mut this = Self { origins: crate::sized_map(func.values.len()) };
        let has_loop = func.has_backward_edge();
        for _ in 0..MAX_SWEEPS {
            let changed = this.sweep(func, cfg, bits);
            if !(changed && has_loop) {
                return this;
            }
        }
        Self { origins: SecondaryMap::with_default(Origin::Unknown) }
    }

    /// The variable that a private or shared address points into.
    pub fn object(&self, address: Value) -> Option<Object> {
        match self.origins[address] {
            Origin::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The space that a generic address points into, unless it is null.
    pub fn space(&self, address: Value) -> Option<Space> {
        match self.origins[address] {
            Origin::Space(space) => Some(space),
            _ => None,
        }
    }

    fn origin(&self, func: &Function, value: Value) -> Origin {
        match func.def(value) {
            Def::Const(1..) => Origin::Number,
            _ => self.origins[value],
        }
    }

    /// Returns whether any parameter changed.
    fn sweep(&mut self, func: &Function, cfg: &Cfg, bits: Option<&KnownBits>) -> bool {
        let mut changed = false;
        for &block in &func.layout {
            for (index, &param) in func[block].params.iter().enumerate() {
                let arriving =
                    cfg.incoming(block).iter().map(|edge| self.origin(func, edge.get(func).args[index]));
                let origin = arriving.reduce(Origin::either).unwrap_or(Origin::Unknown);
                changed |= std::mem::replace(&mut self.origins[param], origin) != origin;
            }
            for &inst in &func[block].insts {
                for &result in &func[inst].results {
                    self.origins[result] = self.of_result(func, &func[inst], bits);
                }
            }
        }
        changed
    }

    fn of_result(&self, func: &Function, inst: &InstData, bits: Option<&KnownBits>) -> Origin {
        let ty = func.ty(inst.results[0]);
        let arg = |index: usize| self.origin(func, inst.args[index]);
        let is_offset = |index: usize| {
            let is_short =
                |bits: &KnownBits| bits.get(func, inst.args[index]).fits(Sign::Signed, SHORT_OFFSET_BITS);
            arg(index).is_number()
                || ty == Type::I64 && arg(index) == Origin::Unknown && bits.is_some_and(is_short)
        };
        let is_address = |index: usize| matches!(arg(index), Origin::Object(_) | Origin::Space(_));
        match inst.op {
            _ if ty == Type::Pred => Origin::Number,
            Op::SlotAddress(slot) => Origin::Object(Object::Slot(slot)),
            Op::SharedAddress(variable) => Origin::Object(Object::Shared(variable)),
            Op::ToGeneric(Space::Const) | Op::GlobalAddress(_) => Origin::Space(Space::Global),
            Op::ToGeneric(space) => Origin::Space(space),
            Op::LoadParam(index) => of_kernel_param(func, inst, index),
            Op::Special(_) | Op::ActiveMask | Op::FirstLane => Origin::Number,
            Op::Arith(Arith::Select) => arg(1).either(arg(2)),
            Op::Arith(Arith::Binary(BinaryOp::Add | BinaryOp::Sub)) if is_address(0) && is_offset(1) => {
                arg(0)
            }
            Op::Arith(Arith::Binary(BinaryOp::Add)) if is_address(1) && is_offset(0) => arg(1),
            Op::Arith(_) | Op::Packed(_) if (0..inst.args.len()).all(|index| arg(index).is_number()) => {
                Origin::Number
            }
            _ => Origin::Unknown,
        }
    }
}

/// The host knows no private or shared address, so what it passes is a number or a global address.
fn of_kernel_param(func: &Function, inst: &InstData, index: u32) -> Origin {
    let kernel = func.kernel.as_ref().expect("only a kernel has parameters to load");
    let param = &kernel.params[index as usize];
    let is_whole = inst.results.len() == 1 && func.ty(inst.results[0]).bytes() == param.size;
    match param.pointee {
        Some(Space::Shared) if is_whole => Origin::Object(Object::SharedParam(index)),
        Some(Space::Shared) => Origin::Unknown,
        Some(Space::Global | Space::Const) if is_whole && param.size == 8 => Origin::Space(Space::Global),
        _ => Origin::Number,
    }
}
