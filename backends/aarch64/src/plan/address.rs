//! Takes the address of an access apart, into what a scalar can hold and what each lane adds to that.

use pisac_ir::analysis::{Affine, Inductions, Lanes, Loop, Shape, Sum, Term};
use pisac_ir::{Arith, ShiftOp, Sign, Type, Value};
use smallvec::SmallVec;

use super::assumptions::MAX_STRIDE;

/// Every vector has a multiple of so many lanes.
pub const MIN_LANES: usize = 4;
/// Shared and private addresses are below 2^30. If the parts of one that are added in 64 bits each have
/// at most this many bits, the rest cannot wrap as a signed number.
const SMALL_BITS: u32 = 28;
/// The same for a stride. A run that touches such memory has at most 1024 lanes.
const SMALL_STRIDE: u64 = 1 << (SMALL_BITS - 10);
/// Two numbers of this width add up to one that is the same by either sign.
const MAX_SLIDING_WIDTH: u32 = 30;
/// With a larger scale, too few indices would pass the test.
const MIN_SLIDING_WIDTH: u32 = 26;
/// Up to this shift, a main loop holds a whole number of repeats, and so has the same pattern every time.
const MAX_REPEAT_SHIFT: u64 = 4;

/// A host address: the sum of all that follows.
#[derive(Clone, Debug)]
pub struct Address {
    /// Whether it counts from the context, as shared and private memory do.
    pub is_in_workspace: bool,
    /// Their terms are uniform or linear, and are taken at the first lane of the run.
    pub parts: SmallVec<[Part; 2]>,
    pub offset: i64,
    pub per_lane: PerLane,
}

/// A sum, extended to 64 bits, times a scale.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part {
    pub sum: Sum,
    pub sign: Sign,
    pub scale: u64,
}

#[derive(Clone, Debug)]
pub enum PerLane {
    /// So many bytes for each lane since the first of the run.
    Stride(i64),
    Index(Index),
    Repeated(Repetition),
}

/// A value that differs between lanes, extended to 64 bits, times a scale.
#[derive(Clone, Copy, Debug)]
pub struct Index {
    pub value: Value,
    pub sign: Sign,
    pub scale: u64,
    /// How many bits the value needs, with that sign.
    width: u32,
}

/// An index that is `rest + factor * (id >> shift)`, where `id` counts the lanes and `rest` is uniform.
#[derive(Clone, Debug)]
pub struct Repetition {
    pub index: Index,
    pub rest: Sum,
    pub factor: u64,
    pub id: Value,
    pub shift: u32,
}

/// The vector of offsets that a gather or a scatter takes: an index, as this type, times the factor.
#[derive(Clone, Copy)]
pub struct OffsetVector {
    pub ty: Type,
    pub factor: u64,
    /// Whether the offsets count elements rather than bytes.
    pub is_scaled: bool,
}

/// What must hold, all through a run, for a better form of an address to be the same address.
#[derive(Clone, Debug)]
pub enum Precondition {
    /// The linear index does not wrap.
    NoWrap(Index),
    /// Neither the id nor the index of the repetition wraps.
    RepeatsUnwrapped,
    /// No lane of `rows`, active or not, needs more than `width` bits, and nor does `column`.
    Narrow { rows: Value, column: Sum, width: u32 },
}

impl Repetition {
    /// The bytes from one repeat to the next.
    pub fn stride(&self) -> u64 {
        self.factor.wrapping_mul(self.index.scale)
    }

    /// After how many strips the pattern starts again, at any vector length.
    pub fn period(&self) -> usize {
        (1_usize << self.shift).div_ceil(MIN_LANES)
    }
}

impl Address {
    pub fn stride(&self) -> Option<i64> {
        match self.per_lane {
            PerLane::Stride(stride) => Some(stride),
            PerLane::Index(_) | PerLane::Repeated(_) => None,
        }
    }

    pub fn is_uniform(&self) -> bool {
        self.stride() == Some(0)
    }

    /// Offsets have 32 bits where they fit, since those of 64 need two instructions. They count bytes
    /// where that fits too, since a gather that scales may take twice as long.
    pub fn offset_vector(&self, element: Type) -> OffsetVector {
        /// Times the index of a lane, such a stride still has 32 bits.
        const NARROW_STRIDE: u64 = 1 << 24;
        let index = match &self.per_lane {
            &PerLane::Stride(stride) => {
                let ty = if stride.unsigned_abs() < NARROW_STRIDE { Type::I32 } else { Type::I64 };
                return OffsetVector { ty, factor: stride as u64, is_scaled: false };
            }
            PerLane::Index(index) | PerLane::Repeated(Repetition { index, .. }) => index,
        };
        let size = u64::from(element.bytes());
        let fits = |factor: u64| index.width <= widest_index(factor);
        if fits(index.scale) {
            OffsetVector { ty: Type::I32, factor: index.scale, is_scaled: false }
        } else if index.scale % size == 0 && fits(index.scale / size) {
            OffsetVector { ty: Type::I32, factor: index.scale / size, is_scaled: true }
        } else {
            OffsetVector { ty: Type::I64, factor: index.scale, is_scaled: false }
        }
    }

    #[must_use]
    fn with(&self, part: Option<Part>, per_lane: PerLane) -> Self {
        let mut changed = Self { per_lane, ..self.clone() };
        changed.parts.extend(part);
        changed
    }
}

/// The most bits of a value whose product with `factor` has 32.
fn widest_index(factor: u64) -> u32 {
    32u32.saturating_sub(u64::BITS - factor.wrapping_sub(1).leading_zeros())
}

#[derive(Clone, Copy)]
pub struct Addresses<'a> {
    pub affine: Affine<'a>,
    pub lanes: &'a Lanes,
}

impl Addresses<'_> {
    /// The form of `address` that is always right.
    pub fn decompose(self, address: Value) -> Address {
        let is_in_workspace = self.affine.func.ty(address) == Type::I32;
        let mut sum = self.sum_until(address, |_| false);
        let varying = sum.take_terms(|term| self.lanes[term.value] == Shape::Varying);
        let per_lane = match varying.terms[..] {
            [] => PerLane::Stride(self.lanes.stride(self.affine, &sum).expect("no term varies")),
            [term] => PerLane::Index(self.index(term.value, term.factor)),
            _ => unreachable!("only a sum with one term that is not uniform is opened"),
        };
        if is_in_workspace && !is_small(&per_lane) {
            let per_lane = PerLane::Index(self.index(address, 1));
            return Address { is_in_workspace, parts: SmallVec::new(), offset: 0, per_lane };
        }
        let is_apart = !is_in_workspace || sum.offset().unsigned_abs() < 1 << SMALL_BITS;
        let offset = if is_apart { sum.offset() } else { 0 };
        sum.add_constant(offset.wrapping_neg() as u64);
        let parts = SmallVec::from_iter([Part { sum, sign: Sign::Signed, scale: 1 }]);
        Address { is_in_workspace, parts, offset, per_lane }
    }

    /// A form that may be cheaper, and what it needs. `around` is the innermost loop of the access.
    pub fn improve(
        self,
        address: &Address,
        around: Option<(&Inductions, Loop)>,
    ) -> Option<(Address, Precondition)> {
        let PerLane::Index(index) = address.per_lane else { return None };
        if let Shape::Linear(stride) = self.lanes[index.value] {
            let part =
                Part { sum: self.sum_until(index.value, |_| true), sign: index.sign, scale: index.scale };
            let linear = address.with(Some(part), PerLane::Stride(stride.wrapping_mul(index.scale as i64)));
            return (stride.unsigned_abs() <= MAX_STRIDE).then_some((linear, Precondition::NoWrap(index)));
        }
        if let Some(repetition) = self.repetition(index) {
            return Some((address.with(None, PerLane::Repeated(repetition)), Precondition::RepeatsUnwrapped));
        }
        let (inductions, this) = around?;
        self.sliding(address, index, |value| inductions.is_invariant(this, value))
    }

    /// At most one term varies, and then all others are uniform. Only a uniform one is ever extended.
    fn sum_until(self, value: Value, is_opaque: impl Fn(Value) -> bool) -> Sum {
        let differs = |value: &Value| self.lanes[*value] != Shape::Uniform;
        self.affine.sum_until(value, |Term { value, .. }| match self.affine.func.as_arith(value) {
            _ if is_opaque(value) => true,
            Some((Arith::Extend(_), _)) => self.lanes[value] != Shape::Uniform,
            None | Some((Arith::Truncate, _)) => true,
            _ if self.lanes[value] != Shape::Varying => false,
            _ => self.affine.operands(value).is_none_or(|sum| sum.values().filter(differs).count() > 1),
        })
    }

    fn index(self, value: Value, scale: u64) -> Index {
        let func = self.affine.func;
        let (value, sign) = match func.as_arith(value) {
            Some((Arith::Extend(sign), &[narrow]))
                if func.ty(value) == Type::I64 && func.ty(narrow) != Type::Pred =>
            {
                (narrow, sign)
            }
            _ => (value, Sign::Signed),
        };
        Index { value, sign, scale, width: self.affine.bits.get(func, value).width(sign).max(1) }
    }

    /// `value` as one term that is not uniform, and the uniform rest.
    fn split(self, value: Value, is_opaque: impl Fn(Value) -> bool) -> Option<(Term, Sum)> {
        let mut rest = self.sum_until(value, is_opaque);
        let [only] = rest.take_terms(|term| self.lanes[term.value] != Shape::Uniform).terms[..] else {
            return None;
        };
        Some((only, rest))
    }

    fn repetition(self, index: Index) -> Option<Repetition> {
        let func = self.affine.func;
        let (Term { value: shifted, factor, .. }, rest) = self.split(index.value, |_| false)?;
        let (Arith::Shift(ShiftOp::Right), &[id, count]) = func.as_arith(shifted)? else { return None };
        let shift = func.as_const(count).filter(|count| (1..=MAX_REPEAT_SHIFT).contains(count))? as u32;
        (self.lanes[id] == Shape::Linear(1) && factor <= MAX_STRIDE).then_some(Repetition {
            index,
            rest,
            factor,
            id,
            shift,
        })
    }

    /// Each work-item may walk along a row of its own: the index is a vector that the loop keeps plus a
    /// scalar that it changes. While both are small their sum cannot wrap. The scalar then goes into the
    /// base, and the vector is scaled once, before the loop.
    fn sliding(
        self,
        address: &Address,
        index: Index,
        is_invariant: impl Fn(Value) -> bool,
    ) -> Option<(Address, Precondition)> {
        let width = widest_index(index.scale).min(MAX_SLIDING_WIDTH);
        if self.affine.func.ty(index.value) != Type::I32
            || width < MIN_SLIDING_WIDTH
            || is_invariant(index.value)
        {
            return None;
        }
        let (Term { value: rows, factor: 1, .. }, column) = self.split(index.value, &is_invariant)? else {
            return None;
        };
        if !is_invariant(rows) {
            return None;
        }
        let part = Part { sum: column.clone(), sign: Sign::Unsigned, scale: index.scale };
        let index = Index { value: rows, sign: Sign::Unsigned, width, ..index };
        Some((address.with(Some(part), PerLane::Index(index)), Precondition::Narrow { rows, column, width }))
    }
}

fn is_small(per_lane: &PerLane) -> bool {
    match per_lane {
        PerLane::Stride(stride) => stride.unsigned_abs() < SMALL_STRIDE,
        PerLane::Index(index) | PerLane::Repeated(Repetition { index, .. }) => {
            index.width + u64::BITS - index.scale.leading_zeros() <= SMALL_BITS
        }
    }
}
