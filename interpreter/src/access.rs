//! Addresses, loads, stores and atomics.

use pisac_ir::eval::evaluate;
use pisac_ir::{
    Arith, Atomic, AtomicOp, BinaryOp, Condition, FloatCondition, FloatMode, InstData, Loc, Space, Type,
};

use crate::arith::partly_defined;
use crate::code::vector_element;
use crate::memory::{self, Memory, Region, Stack};
use crate::races::{self, AccessKind};
use crate::registers::{Scalar, lanes};
use crate::sub_group::Step;
use crate::{Fault, Stage};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Load,
    Store,
    AtomicLoad,
    AtomicUpdate,
}

/// What an instruction does to memory, the same in every lane.
#[derive(Clone, Copy)]
struct Access {
    kind: Kind,
    space: Space,
    size: usize,
    align: u64,
}

impl std::fmt::Display for Access {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let kind = match self.kind {
            Kind::Load => "load",
            Kind::Store => "store",
            Kind::AtomicLoad | Kind::AtomicUpdate => "atomic access",
        };
        write!(f, "{}-byte {kind}", self.size)
    }
}

impl Access {
    fn plain(kind: Kind, space: Space, element: Type, count: usize) -> Self {
        Self { kind, space, size: element.bytes() as usize * count, align: element.bytes().into() }
    }

    /// The region that `address` is meant for, and the index of the accessed bytes in it.
    #[inline]
    fn locate<'m, 'a>(
        self,
        memory: &'m mut Memory<'a>,
        private: &'m mut Stack<'a>,
        lane: usize,
        given: u64,
    ) -> Result<(&'m mut Region<'a>, usize), Fault> {
        let (space, address) = memory::resolve(self.space, given);
        let region = memory.near(private, space, address);
        let region = region.ok_or_else(|| self.stray(lane, given))?;
        let index = self.check(region, lane, address)?;
        Ok((region, index))
    }

    /// One work-item's share, for the race detector.
    fn by(self, item: u32, loc: Loc, offset: usize) -> races::Access {
        races::Access { item, loc, offset, size: self.size }
    }

    #[cold]
    fn stray(self, lane: usize, address: u64) -> Fault {
        let space = self.space;
        Fault::new(
            lane,
            if address == space.null() {
                format!("{self} through a null {space} address")
            } else {
                format!("out-of-bounds {self}: the {space} address {address:#x} is in no variable or buffer")
            },
        )
    }

    #[inline]
    fn check(self, region: &Region, lane: usize, address: u64) -> Result<usize, Fault> {
        let (owner, offset) = (region.owner, address.wrapping_sub(region.address) as i64);
        let index = region.index(lane, address, self.size).or_else(|| match self.kind {
            Kind::Load => region.index_with_padding(lane, address, self.size),
            _ => None,
        });
        let message = match (index, region.space, self.kind) {
            (None, ..) => {
                format!("out-of-bounds {self} at offset {offset} of {owner}, which has {} bytes", region.size)
            }
            _ if address & (self.align - 1) != 0 => {
                format!("misaligned {self}: offset {offset} of {owner} is not a multiple of {}", self.align)
            }
            (_, Space::Const, Kind::Store | Kind::AtomicUpdate) => {
                format!("{self} to {owner}, which is const")
            }
            (_, Space::Private, Kind::AtomicLoad | Kind::AtomicUpdate) => {
                format!("{self} to {owner}, which is private")
            }
            (Some(index), ..) => return Ok(index),
        };
        Err(Fault { declaration: owner.declaration(), ..Fault::new(lane, message) })
    }
}

impl Step<'_, '_> {
    pub(crate) fn cast_to_generic(&mut self, space: Space) -> Result<(), Fault> {
        self.write_each(|step, lane| {
            let Scalar { bits: address, undefined, origin } = step.operand(0).get(lane);
            if undefined != 0 {
                return Ok(Scalar::undefined(Type::I64, origin));
            }
            let actual = match space {
                Space::Private if step.machine.memory.shared.near(address).is_some() => Space::Shared,
                Space::Shared if step.private.near(address).is_some() => Space::Private,
                Space::Private | Space::Shared => space,
                _ => memory::from_generic(address).0,
            };
            step.checked_cast(lane, space, actual, memory::to_generic(space, address))
        })
    }

    pub(crate) fn cast_from_generic(&mut self, space: Space) -> Result<(), Fault> {
        self.write_each(|step, lane| match step.operand(0).get(lane) {
            Scalar { undefined: 1.., origin, .. } => Ok(Scalar::undefined(space.address_type(), origin)),
            Scalar { bits: 0, .. } => Ok(Scalar::defined(space.null())),
            Scalar { bits, .. } => {
                let (actual, address) = memory::from_generic(bits);
                step.checked_cast(lane, space, actual, address)
            }
        })
    }

    fn checked_cast(&self, lane: usize, claimed: Space, actual: Space, result: u64) -> Result<Scalar, Fault> {
        if claimed == actual || (claimed, actual) == (Space::Const, Space::Global) {
            return Ok(Scalar::defined(result));
        }
        let message = format!("wrong address cast: the address is {actual}, not {claimed}");
        self.refuse(Fault::new(lane, message), self.ty(self.inst.results[0]))
    }

    pub(crate) fn is_space(&mut self, space: Space) -> Result<(), Fault> {
        self.write_each(|step, lane| {
            let address = step.operand(0).get(lane);
            let bits = (memory::from_generic(address.bits).0 == space).into();
            Ok(Scalar { bits, undefined: (address.undefined != 0).into(), ..address })
        })
    }

    pub(crate) fn load_param(&mut self, index: u32) -> Result<(), Fault> {
        let (results, ty) = (&self.inst.results, self.ty(self.inst.results[0]));
        let access = Access { align: 1, ..Access::plain(Kind::Load, Space::Const, ty, results.len()) };
        let offsets = *self.operand(0).require(self.active, "the address")?;
        let region = &self.machine.parameters[index as usize];
        for lane in lanes(self.active) {
            let start = access.check(region, lane, Type::I32.signed(offsets[lane]) as u64)?;
            for (index, &result) in (start..).step_by(ty.bytes() as usize).zip(results) {
                self.registers[result].set(lane, region.read(index, ty));
            }
        }
        Ok(())
    }

    pub(crate) fn load(&mut self, space: Space) -> Result<(), Fault> {
        let (results, ty) = (&self.inst.results[..], self.ty(self.inst.results[0]));
        let access = Access::plain(Kind::Load, space, ty, results.len());
        self.check_vector_index()?;
        let addresses = *self.operand(0).require(self.active, "the address")?;
        for lane in lanes(self.active) {
            let (region, start) =
                access.locate(&mut self.machine.memory, self.private, lane, addresses[lane])?;
            if let Some(races) = &mut self.machine.races {
                races.access(
                    region,
                    access.by(self.first_item + lane as u32, self.inst.loc, start),
                    AccessKind::LOAD,
                );
            }
            for (element, &result) in results.iter().enumerate() {
                let value = region.read_to_end(lane, start + element * ty.bytes() as usize, ty);
                self.registers[result].set(lane, value);
            }
        }
        Ok(())
    }

    pub(crate) fn store(&mut self, space: Space) -> Result<(), Fault> {
        let (values, ty) = (&self.inst.args[1..], self.ty(self.inst.args[1]));
        let access = Access::plain(Kind::Store, space, ty, values.len());
        self.check_vector_index()?;
        let addresses = self.registers[self.inst.args[0]].require(self.active, "the address")?;
        for lane in lanes(self.active) {
            let (region, start) =
                access.locate(&mut self.machine.memory, self.private, lane, addresses[lane])?;
            if let Some(races) = &mut self.machine.races {
                races.access(
                    region,
                    access.by(self.first_item + lane as u32, self.inst.loc, start),
                    AccessKind::STORE,
                );
            }
            for (element, &value) in values.iter().enumerate() {
                region.write(
                    start + element * ty.bytes() as usize,
                    ty,
                    self.registers[value].get(lane),
                    self.inst.loc,
                );
            }
        }
        Ok(())
    }

    /// Checks the index of an access to a vector register itself, since its address may have wrapped.
    fn check_vector_index(&self) -> Result<(), Fault> {
        let function = self.registers.code.function;
        let (Stage::Source, Some((variable, index))) =
            (self.machine.options.stage, vector_element(function, self.inst.args[0]))
        else {
            return Ok(());
        };
        let length = variable.size / Type::I32.bytes();
        let indices = self.registers[index].require(self.active, "the dynamic index")?;
        lanes(self.active).find(|&lane| indices[lane] >= length.into()).map_or(Ok(()), |lane| {
            let message = format!(
                "dynamic index {} is out of range for `{}`, which has {length} elements",
                indices[lane], variable.name
            );
            Err(Fault { declaration: variable.loc, ..Fault::new(lane, message) })
        })
    }

    pub(crate) fn atomic(&mut self, atomic: Atomic) -> Result<(), Fault> {
        let Atomic { op, space, .. } = atomic;
        let InstData { args, results, .. } = self.inst;
        // One value, or the two halves of 128 bits.
        let datum = if op == AtomicOp::Store { &args[1..] } else { &results[..] };
        let (ty, parts) = (self.ty(datum[0]), datum.len());
        let kind = if op == AtomicOp::Load { Kind::AtomicLoad } else { Kind::AtomicUpdate };
        let access = Access::plain(kind, space, ty, parts);
        let access = Access { align: access.size as u64, ..access };
        let addresses = *self.operand(0).require(self.active, "the address")?;
        for lane in lanes(self.active) {
            let (region, start) =
                access.locate(&mut self.machine.memory, self.private, lane, addresses[lane])?;
            let index = |part: usize| start + part * ty.bytes() as usize;
            let old = [0, parts - 1].map(|part| region.read(index(part), ty));
            let operand = |index: usize| self.registers[args[1 + index]].get(lane);
            if op != AtomicOp::Load {
                for part in 0..parts {
                    region.write(
                        index(part),
                        ty,
                        updated(op, ty, &old[..parts], part, operand),
                        self.inst.loc,
                    );
                }
            }
            if let Some(races) = &mut self.machine.races {
                let access = access.by(self.first_item + lane as u32, self.inst.loc, start);
                races.atomic(region, access, atomic, writes(op, ty, &old[..parts], operand));
            }
            results.iter().zip(old).for_each(|(&result, old)| self.registers[result].set(lane, old));
        }
        if let Some(races) = &mut self.machine.races {
            races.end_atomic();
        }
        Ok(())
    }
}

/// Whether an atomic writes a datum that holds `old`.
fn writes(op: AtomicOp, ty: Type, old: &[Scalar], operand: impl Fn(usize) -> Scalar) -> bool {
    let equal = match op {
        AtomicOp::CompareExchange => Arith::Compare(Condition::Eq),
        AtomicOp::FloatCompareExchange(format) => Arith::FloatCompare(FloatCondition::Eq, format),
        _ => return op != AtomicOp::Load,
    };
    (0..old.len()).all(|part| evaluate(equal, &[old[part].bits, operand(part).bits], ty, Type::Pred) != 0)
}

/// What an atomic leaves in one part of a datum that held `old`.
fn updated(op: AtomicOp, ty: Type, old: &[Scalar], part: usize, operand: impl Fn(usize) -> Scalar) -> Scalar {
    let compute = |op, a, b| partly_defined(op, &[a, b], ty, ty);
    let test = |op, a, b| partly_defined(op, &[a, b], ty, Type::Pred);
    let select = |condition, a, b| partly_defined(Arith::Select, &[condition, a, b], Type::Pred, ty);
    let replace_if = |equal| {
        (0..old.len()).fold(operand(old.len() + part), |new, index| {
            select(test(equal, old[index], operand(index)), new, old[part])
        })
    };
    let (zero, one) = (Scalar::defined(0), Scalar::defined(1));
    match op {
        AtomicOp::Load => old[part],
        AtomicOp::Store | AtomicOp::Exchange => operand(part),
        AtomicOp::CompareExchange => replace_if(Arith::Compare(Condition::Eq)),
        AtomicOp::FloatCompareExchange(format) => replace_if(Arith::FloatCompare(FloatCondition::Eq, format)),
        AtomicOp::Int(op) => compute(Arith::Binary(op), old[0], operand(0)),
        AtomicOp::Float(op, format) => compute(Arith::Float(op, FloatMode::ieee(format)), old[0], operand(0)),
        AtomicOp::IncrementWrap => {
            let next = compute(Arith::Binary(BinaryOp::Add), old[0], one);
            select(test(Arith::Compare(Condition::UGe), old[0], operand(0)), zero, next)
        }
        // Zero wraps to the largest value, so one minimum covers both reasons to start over.
        AtomicOp::DecrementWrap => compute(
            Arith::Binary(BinaryOp::UMin),
            compute(Arith::Binary(BinaryOp::Sub), old[0], one),
            operand(0),
        ),
    }
}
