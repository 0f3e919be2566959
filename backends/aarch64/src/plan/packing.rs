//! Finds whether a region can run on lanes of 8 or 16 bits, so that a vector holds two or four times the
//! work-items.
//!
//! Such a lane holds the low bits of its value. That is enough for an operation whose low bits follow from
//! those of its operands, and for any other whose operands are known to fit. All accesses must be contiguous.

use pisac_ir::BinaryOp::{Add, And, Mul, Or, SMax, SMin, Sub, UMax, UMin, Xor};
use pisac_ir::analysis::Shape;
use pisac_ir::{Arith, Block, FloatMode, Format, Inst, InstData, Op, ShiftOp, Sign, Type, UnaryOp, Value};

use super::body::{Body, MAX_FIELDS};

/// What an operation needs of the lanes of its operands.
#[derive(Clone, Copy)]
pub enum Need {
    LowBits,
    /// The whole value, extended by this sign.
    Exact(Sign),
}

impl Body {
    /// The narrowest lanes that the region can run on, if they have fewer than 32 bits.
    pub(super) fn packed_lane(&self) -> Option<Type> {
        let func = &self.func;
        let can_carry = |&value: &Value| match self.lanes[value] {
            Shape::Uniform => true,
            Shape::Linear(_) => false,
            Shape::Varying => func.ty(value) != Type::Pred,
        };
        let has_suitable_flow = |&block: &Block| {
            let mut passed = func[block].terminator.edges().iter().flat_map(|edge| &edge.args);
            func[block].params.iter().all(can_carry) && passed.all(can_carry)
        };
        let suits = |&lane: &Type| func.live_insts().all(|inst| self.can_pack(inst, lane));
        let lane = [Type::I8, Type::I16].into_iter().find(suits)?;
        (!self.accesses.is_empty() && func.layout.iter().all(has_suitable_flow)).then_some(lane)
    }

    fn can_pack(&self, inst: Inst, lane: Type) -> bool {
        let data = &self.func[inst];
        let is_linear = |&value: &Value| matches!(self.lanes[value], Shape::Linear(_));
        match self.access_index(inst).filter(|_| data.is_plain_access()).map(|index| &self.accesses[index]) {
            Some(access) if access.address.is_uniform() => {
                data.elements().iter().all(|&value| self.is_uniform(value))
            }
            // No value this narrow is linear. A structure is moved with no mask.
            Some(access) => {
                access.element <= lane
                    && access.address.stride() == Some(access.bytes())
                    && (access.fields == 1
                        || access.fields <= MAX_FIELDS && !self.wave[access.block].is_partial)
            }
            None if data.op.has_effects() => false,
            None if !self.runs(inst) || data.results.iter().all(|&result| !self.is_varying(result)) => true,
            None => !data.args.iter().any(is_linear) && self.need(data, lane).is_some(),
        }
    }

    fn fits(&self, value: Value, sign: Sign, bits: u32) -> bool {
        self.func.ty(value).bits() <= bits || self.bits.get(&self.func, value).fits(sign, bits)
    }

    /// `None` if these lanes cannot do the operation.
    pub fn need(&self, data: &InstData, lane: Type) -> Option<Need> {
        let func = &self.func;
        let Op::Arith(arith) = data.op else { return None };
        let exact = |sign: Sign, operands: &[Value]| {
            operands.iter().all(|&arg| self.fits(arg, sign, lane.bits())).then_some(Need::Exact(sign))
        };
        let is_on_masks = func.ty(data.args[0]) == Type::Pred;
        let has_fixed_count = || func.as_const(data.args[1]).is_some();
        match arith {
            Arith::Select if func.ty(data.args[1]) != Type::Pred => Some(Need::LowBits),
            Arith::Binary(And | Or | Xor) | Arith::Unary(UnaryOp::Not) | Arith::Extend(_) if is_on_masks => {
                data.args.iter().all(|&arg| self.is_varying(arg)).then_some(Need::LowBits)
            }
            _ if is_on_masks => None,
            Arith::Binary(Add | Sub | Mul | And | Or | Xor) | Arith::Unary(UnaryOp::Neg | UnaryOp::Not) => {
                Some(Need::LowBits)
            }
            Arith::Truncate if func.ty(data.results[0]) != Type::Pred => Some(Need::LowBits),
            Arith::Extend(sign) => Some(Need::Exact(sign)),
            Arith::Shift(ShiftOp::Left) if has_fixed_count() => Some(Need::LowBits),
            Arith::Shift(ShiftOp::Right) if has_fixed_count() => exact(Sign::Unsigned, &data.args[..1]),
            Arith::Shift(ShiftOp::RightSigned) if has_fixed_count() => exact(Sign::Signed, &data.args[..1]),
            Arith::Binary(UMin | UMax) => exact(Sign::Unsigned, &data.args),
            Arith::Binary(SMin | SMax) | Arith::Unary(UnaryOp::Abs) => exact(Sign::Signed, &data.args),
            Arith::Compare(condition) => exact(condition.sign().unwrap_or(Sign::Unsigned), &data.args),
            Arith::Float(_, FloatMode { format, .. }) | Arith::FloatCompare(_, format) => {
                (format == Format::F16 && lane == Type::I16).then_some(Need::LowBits)
            }
            _ => None,
        }
    }

    /// The factors of `value`, if it is a varying product of two unsigned bytes.
    pub fn byte_factors(&self, value: Value) -> Option<[Value; 2]> {
        let (Arith::Binary(Mul), &[a, b]) = self.func.as_arith(value)? else { return None };
        let are_bytes = [a, b].iter().all(|&factor| self.fits(factor, Sign::Unsigned, 8));
        (are_bytes && self.is_varying(value)).then_some([a, b])
    }
}
