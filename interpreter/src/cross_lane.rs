//! Sub-group operations.

use pisac_ir::eval::source_lane;
use pisac_ir::{Arith, FloatMode, Reduction, Segments, ShuffleMode, Type};

use crate::Fault;
use crate::arith::partly_defined;
use crate::registers::{Mask, Register, Scalar, lanes};
use crate::sub_group::Step;
use crate::unwritten::{Beginning, Origin};

impl Step<'_, '_> {
    /// The active lanes among those that the last operand names.
    fn participants(&self) -> Result<Mask, Fault> {
        let members = self.operand(self.inst.args.len() - 1).require(self.active, "the member mask")?;
        let first = members[self.active.trailing_zeros() as usize];
        match lanes(self.active).find(|&lane| members[lane] != first) {
            Some(lane) => Err(Fault::new(
                lane,
                format!("the member mask differs within the sub-group: {:#x} and {first:#x}", members[lane]),
            )),
            None => Ok(first as Mask & self.active),
        }
    }

    /// The origin of what a work-item gets that takes no part.
    fn own_origin(&self) -> Origin {
        self.machine.code.origins.intern(Beginning::Instruction(self.inst.loc))
    }

    pub(crate) fn first_lane(&mut self) -> Result<(), Fault> {
        let first = lanes(self.participants()?).next();
        self.write(&Register::splat(first.map_or(Type::I32.mask(), |lane| lane as u64)));
        Ok(())
    }

    pub(crate) fn shuffle(&mut self, mode: ShuffleMode, segments: Segments) -> Result<(), Fault> {
        let participants = self.participants()?;
        let (values, controls) = (self.operand(0), self.operand(1));
        let used_bits = match segments {
            Segments::Whole => 0x1f,
            Segments::FromControl => 0x1f_1f1f,
        };
        let mut result = Register::undefined(Type::I32, self.own_origin());
        for lane in lanes(participants) {
            let control = controls.get(lane);
            if control.undefined & used_bits != 0 {
                result.set(lane, Scalar::undefined(Type::I32, control.origin));
                continue;
            }
            let source = source_lane(mode, segments, lane, control.bits);
            result.set(
                lane,
                values.get(source.filter(|source| participants >> source & 1 != 0).unwrap_or(lane)),
            );
        }
        self.write(&result);
        Ok(())
    }

    pub(crate) fn reduce(&mut self, reduction: Reduction) -> Result<(), Fault> {
        let ty = self.ty(self.inst.results[0]);
        let op = match reduction {
            Reduction::Int(op) => Arith::Binary(op),
            Reduction::Float(op, format) => Arith::Float(op, FloatMode::ieee(format)),
        };
        let combine = |a, b| partly_defined(op, &[a, b], ty, ty);
        let values = lanes(self.participants()?).map(|lane| self.operand(0).get(lane));
        let total = match (values.reduce(combine), reduction) {
            (None, _) => Scalar::undefined(ty, self.own_origin()),
            (Some(total), Reduction::Int(_)) => total,
            // This makes a lone signalling NaN quiet.
            (Some(total), Reduction::Float(..)) => combine(total, total),
        };
        self.write_each(|_, _| Ok(total))
    }
}
