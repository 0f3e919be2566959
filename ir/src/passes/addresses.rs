//! Regroups address arithmetic so that its parts land where they are cheapest.
//!
//! An address is taken apart into a sum of scaled terms and a constant. The terms are added again
//! with the outermost and the uniform ones first, which lets those leave loops and stay scalar, and
//! the constant last, where an addressing mode takes it and neighbouring accesses share a base.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::analysis::{Cfg, KnownBits, Loops, Uniformity};
use crate::{Arith, BinaryOp, Builder, Function, ShiftOp, Sign, Type, Value, sized_map};

/// How many operations deep an address is taken apart.
const MAX_DEPTH: u32 = 7;
const MAX_TERMS: usize = 8;

pub(super) fn regroup_addresses(func: &mut Function) {
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    let mut facts = Facts {
        uniformity: Uniformity::compute(func, &cfg, &loops),
        known: KnownBits::compute(func),
        depth: sized_map(func.values.len()),
        addresses: EntitySet::new(),
    };
    let accesses = func.live_insts().map(|inst| &func[inst]).filter(|inst| inst.op.space().is_some());
    facts.addresses.extend(accesses.map(|inst| inst.args[0]));
    for &block in cfg.order() {
        let depth = loops.depth(block);
        func[block].params.iter().for_each(|&param| facts.depth[param] = depth);
        let insts = std::mem::take(&mut func[block].insts);
        func[block].insts.reserve(2 * insts.len());
        let mut builder = Builder::new(func, block);
        for inst in insts {
            let data = &builder.func[inst];
            // How far out the instruction could be moved.
            let operands = data.args.iter().map(|&arg| facts.depth[arg]).max().unwrap_or(0).min(depth);
            let level = if super::hoist::is_speculable(builder.func, data) { operands } else { depth };
            data.results.iter().for_each(|&result| facts.depth[result] = level);
            if data.op.space().is_some() {
                let (address, ty) = (data.args[0], builder.ty(data.args[0]));
                builder.loc = data.loc;
                let sum =
                    facts.take_apart(builder.func, Term { value: address, extension: None, factor: 1 }, 0);
                if sum.terms.len() > 1 || sum.terms.len() == 1 && sum.constant != 0 {
                    builder.func[inst].args[0] = facts.add_up(&mut builder, sum, ty);
                }
            }
            builder.keep(inst);
        }
    }
}

/// A value, extended from 32 bits if the sum has 64, times a factor.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    extension: Option<Sign>,
    factor: u64,
}

#[derive(Default)]
struct Sum {
    terms: SmallVec<[Term; 4]>,
    constant: u64,
}

struct Facts {
    uniformity: Uniformity,
    known: KnownBits,
    depth: SecondaryMap<Value, u32>,
    addresses: EntitySet<Value>,
}

impl Facts {
    /// Terms of one rank are best added to each other first.
    fn rank(&self, term: &Term) -> (u32, bool) {
        (self.depth[term.value], !self.uniformity.is_uniform(term.value))
    }

    fn take_apart(&self, func: &Function, term: Term, depth: u32) -> Sum {
        let Term { value, extension, factor } = term;
        if let Some(bits) = func.as_const(value) {
            return Sum {
                constant: extended(func.ty(value), extension, bits).wrapping_mul(factor),
                ..Sum::default()
            };
        }
        let whole = || Sum { terms: SmallVec::from_slice(&[term]), constant: 0 };
        let Some(parts) = self.parts(func, term).filter(|_| depth < MAX_DEPTH) else { return whole() };
        let mut sum = Sum::default();
        for part in parts {
            let Sum { terms, constant } = self.take_apart(func, part, depth + 1);
            sum.terms.extend(terms);
            sum.constant = sum.constant.wrapping_add(constant);
        }
        // What has nothing to give up stays in one piece, and so stays shared with its other users.
        let is_even = sum.constant == 0
            && sum.terms.len() > 1
            && sum.terms.iter().all(|other| self.rank(other) == self.rank(&term));
        // So does the address of another access, unless both can be a scalar base and one offset.
        let is_shared = depth > 0
            && sum.constant == 0
            && self.addresses.contains(value)
            && !self.has_small_offset(func, &sum);
        if is_even || is_shared || sum.terms.len() > MAX_TERMS { whole() } else { sum }
    }

    /// The terms that add up to `term`. Under an extension that holds only if nothing wraps.
    fn parts(&self, func: &Function, term: Term) -> Option<SmallVec<[Term; 2]>> {
        let (arith, args) = func.as_arith(term.value)?;
        let ty = func.ty(term.value);
        let scaled = |value, by: u64| Term { value, factor: term.factor.wrapping_mul(by), ..term };
        // The operands as intervals of the numbers that they extend to.
        let interval = |value: Value| {
            let bits = self.known.get(func, value);
            match (term.extension, func.as_const(value)) {
                (_, Some(only)) => [i128::from(extended(ty, term.extension, only) as i64); 2],
                (Some(Sign::Signed), _) if !bits.is_non_negative(ty) => {
                    [-1 << (bits.signed_width - 1), (1 << (bits.signed_width - 1)) - 1]
                }
                _ => [bits.ones.into(), bits.max.into()],
            }
        };
        let is_exact = |result: &dyn Fn() -> [i128; 2]| match term.extension {
            None => true,
            Some(Sign::Unsigned) => result().iter().all(|&end| u32::try_from(end).is_ok()),
            Some(Sign::Signed) => result().iter().all(|&end| i32::try_from(end).is_ok()),
        };
        let times = |a: Value, by: u64| {
            is_exact(&|| interval(a).map(|end| end * i128::from(by as i64)))
                .then(|| SmallVec::from_slice(&[scaled(a, by)]))
        };
        match (arith, args) {
            (Arith::Binary(BinaryOp::Add), &[a, b]) => {
                is_exact(&|| [0, 1].map(|end| interval(a)[end] + interval(b)[end]))
                    .then(|| [scaled(a, 1), scaled(b, 1)].into())
            }
            (Arith::Binary(BinaryOp::Or), &[a, b]) => {
                let disjoint = self.known.get(func, a).zeros | self.known.get(func, b).zeros == ty.mask();
                disjoint.then(|| [scaled(a, 1), scaled(b, 1)].into())
            }
            (Arith::Binary(BinaryOp::Mul), &[a, b]) => {
                times(a, extended(ty, term.extension, func.as_const(b)?))
            }
            (Arith::Shift(ShiftOp::Left), &[a, b]) => {
                times(a, 1 << func.as_const(b).filter(|&count| count < ty.bits().into())?)
            }
            (Arith::Extend(sign), &[a]) if ty == Type::I64 && func.ty(a) == Type::I32 => {
                Some(SmallVec::from_slice(&[Term { value: a, extension: Some(sign), ..term }]))
            }
            _ => None,
        }
    }

    /// Whether the varying terms add up to 32 bits. That and a uniform base is what both targets address best.
    fn has_small_offset(&self, func: &Function, sum: &Sum) -> bool {
        let reach = |term: &Term| match term.extension {
            Some(Sign::Unsigned) => self.known.get(func, term.value).max.saturating_mul(term.factor),
            _ => u64::MAX,
        };
        sum.terms.iter().filter(|term| self.rank(term).1).map(reach).fold(0, u64::saturating_add)
            <= u32::MAX.into()
    }

    fn add_up(&self, builder: &mut Builder, mut sum: Sum, ty: Type) -> Value {
        let has_small_offset = ty == Type::I64 && self.has_small_offset(builder.func, &sum);
        sum.terms.sort_by_key(|term| {
            (has_small_offset && self.rank(term).1, self.rank(term), term.factor, term.value)
        });

        let mut sides = [None, None];
        for group in sum.terms.chunk_by(|a, b| (self.rank(a), a.factor) == (self.rank(b), b.factor)) {
            let mut total = None;
            for term in group {
                let value = builder.resize(term.extension.unwrap_or(Sign::Unsigned), term.value, ty);
                accumulate(builder, &mut total, value);
            }
            let scaled = match (total.expect("groups are not empty"), group[0].factor) {
                (total, 1) => total,
                (total, factor) => builder.binary_imm(BinaryOp::Mul, total, factor),
            };
            accumulate(builder, &mut sides[usize::from(has_small_offset && self.rank(&group[0]).1)], scaled);
        }
        let [mut total, offset] = sides;
        offset.into_iter().for_each(|offset| accumulate(builder, &mut total, offset));
        if sum.constant != 0 {
            let constant = builder.constant(ty, sum.constant);
            accumulate(builder, &mut total, constant);
        }
        total.expect("the sum has a term")
    }
}

fn extended(ty: Type, extension: Option<Sign>, bits: u64) -> u64 {
    if extension == Some(Sign::Signed) { ty.signed(bits) as u64 } else { bits }
}

fn accumulate(builder: &mut Builder, total: &mut Option<Value>, value: Value) {
    *total = Some(total.map_or(value, |total| builder.binary(BinaryOp::Add, total, value)));
}
