//! Takes an address apart, to find the cheapest way in which a vector can reach it.

use pisac_ir::BinaryOp::{Add, Mul, Sub};
use pisac_ir::{Arith, ShiftOp, Sign, Space, Type, Value};
use smallvec::SmallVec;

use super::body::Body;
use super::shapes::Shape;
use super::walk::Walk;
use crate::graph::Node;

/// How far back sums are followed.
const MAX_DEPTH: u32 = 6;
const MAX_POINTERS: usize = 8;
/// Shared and private addresses are below 2^30. If one part of their sum has at most this many bits,
/// the rest cannot wrap as a signed number.
const SMALL_BITS: u32 = 28;

/// `base + offset + stride * lane + index`, with lanes counted from the first of the run.
#[derive(Clone)]
pub struct Address {
    /// Scalars of 64 bits, to be summed.
    pub base: SmallVec<[Node; 4]>,
    pub offset: i64,
    pub stride: i64,
    pub index: Option<Index>,
}

/// `value * scale`, with the value extended to 64 bits first.
#[derive(Clone, Copy)]
pub struct Index {
    pub value: Value,
    pub sign: Sign,
    pub scale: u64,
    /// A width that a test at run time has shown the value to fit.
    pub tested_width: Option<u32>,
}

impl Index {
    fn new(value: Value, scale: u64) -> Self {
        Self { value, sign: Sign::Signed, scale, tested_width: None }
    }

    /// The widest value whose product with the scale has 32 bits.
    pub fn offset_width(self) -> u32 {
        32u32.saturating_sub(u64::BITS - self.scale.wrapping_sub(1).leading_zeros())
    }

    /// Whether the scaled value is an offset of 32 bits.
    pub fn fits_in_bytes(self, body: &Body) -> bool {
        let (width, bits) = (self.offset_width(), body.shapes.bits.get(&body.func, self.value));
        body.func.ty(self.value) <= Type::I32 && self.scale == 1
            || width > 0 && bits.fits(self.sign, width)
            || self.tested_width.is_some_and(|tested| tested <= width)
    }
}

impl Walk<'_, '_> {
    pub fn address(&mut self, space: Space, address: Value) -> Address {
        let ty = space.address_type();
        let sum = self.sum(address).filter(|sum| sum.index.is_none() || sum.stride == 0);
        let mut sum = sum.filter(|sum| ty == Type::I64 || self.has_small_parts(sum)).unwrap_or_else(|| {
            Address { base: SmallVec::new(), offset: 0, stride: 0, index: Some(Index::new(address, 1)) }
        });
        if ty == Type::I32 {
            self.widen(&mut sum);
        } else if let Some(index) = &mut sum.index
            && let Some((Arith::Extend(sign), &[narrow])) = self.body.func.as_arith(index.value)
            && self.body.func.ty(narrow) != Type::Pred
        {
            (index.value, index.sign) = (narrow, sign);
        }
        sum
    }

    /// The parts of `address` at its own width, unless two of them vary.
    fn sum(&mut self, address: Value) -> Option<Address> {
        let (func, shapes) = (&self.body.func, &self.body.shapes);
        let mut sum = Address { base: SmallVec::new(), offset: 0, stride: 0, index: None };
        let mut pending = SmallVec::<[(Value, u64, u32); 8]>::from_slice(&[(address, 1, MAX_DEPTH)]);
        while let Some((value, scale, depth)) = pending.pop() {
            // What a loop does not change of a linear sum is better added to the other such terms.
            if let (Shape::Linear(_), Some((Arith::Binary(Add), &[a, b]))) =
                (shapes[value], func.as_arith(value))
                && shapes.is_settled(a) != shapes.is_settled(b)
                && func.ty(value) == Type::I64
                && depth > 0
            {
                pending.extend([a, b].map(|term| (term, scale, depth - 1)));
                continue;
            }
            if let Some(stride) = shapes[value].stride() {
                let first = self.first_lane(value);
                self.add_term(&mut sum, first, scale);
                sum.stride = sum.stride.wrapping_add(stride.wrapping_mul(scale as i64));
                continue;
            }
            let operation = func.as_arith(value).filter(|_| depth > 0);
            let constant = operation.and_then(|(_, args)| func.as_const(*args.get(1)?));
            let mut follow =
                |value, factor: u64| pending.push((value, scale.wrapping_mul(factor), depth - 1));
            match (operation, constant) {
                (Some((Arith::Binary(op @ (Add | Sub)), &[a, b])), _)
                    if shapes[a] != Shape::Varying || shapes[b] != Shape::Varying =>
                {
                    follow(a, 1);
                    follow(b, if op == Add { 1 } else { u64::MAX });
                }
                (Some((Arith::Binary(Mul), &[a, _])), Some(factor)) => follow(a, factor),
                (Some((Arith::Shift(ShiftOp::Left), &[a, _])), Some(count)) => follow(a, 1 << (count & 63)),
                _ if sum.index.is_none() => sum.index = Some(Index::new(value, scale)),
                _ => return None,
            }
        }
        let ty = func.ty(address);
        (sum.offset, sum.stride) = (ty.signed(sum.offset as u64), ty.signed(sum.stride as u64));
        Some(sum)
    }

    pub fn add_term(&mut self, address: &mut Address, term: Node, scale: u64) {
        let graph = self.graph();
        let (term, constant) = graph.peel_constant(term, MAX_DEPTH);
        address.base.push(graph.binary_imm(Mul, term, scale));
        address.offset = address.offset.wrapping_add(constant.wrapping_mul(scale) as i64);
    }

    /// Whether the parts of a 32-bit address may be summed in 64 bits. Its runs have 1024 lanes at most.
    fn has_small_parts(&self, address: &Address) -> bool {
        let is_small = |index: Index| {
            let spare = SMALL_BITS.saturating_sub(u64::BITS - index.scale.leading_zeros());
            self.body.shapes.bits.get(&self.body.func, index.value).fits(Sign::Signed, spare)
        };
        address.stride.unsigned_abs() < 1 << (SMALL_BITS - 10) && address.index.is_none_or(is_small)
    }

    /// Makes a host address of a shared or private one.
    fn widen(&mut self, address: &mut Address) {
        let graph = self.graph();
        if address.offset.unsigned_abs() >= 1 << SMALL_BITS {
            address.base.push(graph.constant(Type::I32, std::mem::take(&mut address.offset) as u64));
        }
        let within = self.total(&address.base, Type::I32);
        let graph = self.graph();
        address.base =
            SmallVec::from_slice(&[graph.context(), graph.resize(Sign::Signed, within, Type::I64)]);
    }

    /// Adds the terms in the order in which they are known, so that loops add only what they change.
    pub fn total(&mut self, terms: &[Node], ty: Type) -> Node {
        let graph = self.graph();
        let mut terms = SmallVec::<[Node; 6]>::from_slice(terms);
        terms.sort_by_key(|&term| graph.flow.position(graph[term].block));
        terms.into_iter().fold(graph.constant(ty, 0), |sum, term| graph.binary(Add, sum, term))
    }

    /// The scalar part of the address, at the first lane of the first strip.
    pub fn pointer(&mut self, address: &Address) -> Node {
        let mut terms = SmallVec::<[Node; 6]>::from_slice(&address.base);
        let mut last = address.offset as u64;
        if address.stride != 0 {
            // A pointer for each access saves an addition in the loop, as long as there are registers.
            if self.body.accesses <= MAX_POINTERS && !self.is_whole() {
                terms.push(self.graph().constant(Type::I64, std::mem::take(&mut last)));
            }
            let offset = self.position().offset;
            terms.push(self.graph().binary_imm(Mul, offset, address.stride as u64));
        }
        let sum = self.total(&terms, Type::I64);
        self.graph().binary_imm(Add, sum, last)
    }
}
