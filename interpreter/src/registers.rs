//! Values across a sub-group, with a record of the bits that nothing has written.

use pisac_ir::{SUBGROUP_SIZE, Type, Value};

use crate::Fault;
use crate::code::{Code, Home};
use crate::unwritten::Origin;

pub(crate) const LANES: usize = SUBGROUP_SIZE as usize;

/// A set of lanes.
pub(crate) type Mask = u32;

#[inline]
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}

/// One work-item's value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Scalar {
    pub bits: u64,
    /// Which of the bits are undefined.
    pub undefined: u64,
    /// Where some of those began.
    pub origin: Origin,
}

impl Scalar {
    pub fn defined(bits: u64) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn undefined(ty: Type, origin: Origin) -> Self {
        Self { bits: 0, undefined: ty.mask(), origin }
    }

    /// The origin of the first of `operands` that has undefined bits.
    pub fn origin_among(operands: &[Self]) -> Origin {
        operands
            .iter()
            .find(|operand| operand.undefined != 0)
            .map_or(Origin::UNKNOWN, |operand| operand.origin)
    }
}

#[derive(Clone, Default)]
pub(crate) struct Register {
    pub bits: [u64; LANES],
    /// The lanes that have an undefined bit.
    pub tainted: Mask,
    /// Those bits and their origin, in those lanes.
    undefined: Option<Box<[(u64, Origin); LANES]>>,
}

impl Register {
    pub fn splat(bits: u64) -> Self {
        Self { bits: [bits; LANES], ..Self::default() }
    }

    pub fn undefined(ty: Type, origin: Origin) -> Self {
        Self { bits: [0; LANES], tainted: Mask::MAX, undefined: Some(Box::new([(ty.mask(), origin); LANES])) }
    }

    #[inline]
    pub fn get(&self, lane: usize) -> Scalar {
        let (undefined, origin) = match &self.undefined {
            Some(undefined) if self.tainted >> lane & 1 != 0 => undefined[lane],
            _ => (0, Origin::UNKNOWN),
        };
        Scalar { bits: self.bits[lane], undefined, origin }
    }

    #[inline]
    pub fn set(&mut self, lane: usize, value: Scalar) {
        self.bits[lane] = value.bits;
        self.tainted &= !(1 << lane);
        if value.undefined != 0 {
            self.tainted |= 1 << lane;
            self.undefined.get_or_insert_default()[lane] = (value.undefined, value.origin);
        }
    }

    /// Copies the `active` lanes of `from`.
    #[inline]
    pub fn merge(&mut self, active: Mask, from: &Self) {
        if active == Mask::MAX {
            self.bits = from.bits;
        } else {
            lanes(active).for_each(|lane| self.bits[lane] = from.bits[lane]);
        }
        self.tainted &= !active;
        lanes(from.tainted & active).for_each(|lane| self.set(lane, from.get(lane)));
    }

    /// The bits, if they are defined in every active lane. `role` says what they were needed as.
    pub fn require(&self, active: Mask, role: &str) -> Result<&[u64; LANES], Fault> {
        match lanes(self.tainted & active).next() {
            Some(lane) => Err(Fault {
                origin: self.get(lane).origin,
                ..Fault::new(lane, format!("{role} depends on a value that was never written"))
            }),
            None => Ok(&self.bits),
        }
    }
}

/// The registers of one call.
pub(crate) struct Registers<'a> {
    pub code: &'a Code<'a>,
    file: Vec<Register>,
}

impl<'a> Registers<'a> {
    /// Reuses `file`. What it holds is never read, since every value is defined before its uses.
    pub fn new(code: &'a Code<'a>, mut file: Vec<Register>) -> Self {
        file.resize_with(file.len().max(code.register_count as usize), Register::default);
        Self { code, file }
    }

    pub fn into_file(self) -> Vec<Register> {
        self.file
    }
}

impl std::ops::Index<Value> for Registers<'_> {
    type Output = Register;

    #[inline]
    fn index(&self, value: Value) -> &Register {
        match self.code.homes[value] {
            Some(Home::Register(index)) => &self.file[index as usize],
            Some(Home::Constant(index)) => &self.code.constants[index as usize],
            None => unreachable!("{value} is used, but no live block defines it"),
        }
    }
}

impl std::ops::IndexMut<Value> for Registers<'_> {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Register {
        match self.code.homes[value] {
            Some(Home::Register(index)) => &mut self.file[index as usize],
            _ => unreachable!("{value} is neither a result nor a parameter"),
        }
    }
}
