//! Regroups address arithmetic so that its parts land where they are cheapest.
//!
//! The terms of each address are added again with the outermost and the uniform ones first, which lets
//! those leave loops and stay scalar. The constant comes last, where an addressing mode takes it and
//! neighbouring accesses share a base.

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;

use super::hoist::is_speculable;
use crate::analysis::{Affine, Cfg, KnownBits, Loops, Sum, Term, Uniformity};
use crate::{BinaryOp, Builder, Function, Sign, Type, Value, sized_map};

/// A longer sum is left as it is.
const MAX_TERMS: usize = 8;

pub(super) fn regroup_addresses(func: &mut Function) {
    let cfg = Cfg::compute(func);
    let loops = Loops::compute(&cfg);
    let mut regrouper = Regrouper {
        uniformity: Uniformity::compute(func, &cfg, &loops),
        bits: KnownBits::compute(func),
        depths: sized_map(func.values.len()),
        addresses: EntitySet::new(),
        kept_whole: FxHashMap::default(),
    };
    let accesses = func.live_insts().map(|inst| &func[inst]).filter(|inst| inst.op.space().is_some());
    regrouper.addresses.extend(accesses.map(|inst| inst.args[0]));
    for &block in cfg.order() {
        let depth = loops.depth(block);
        for &param in &func[block].params {
            regrouper.depths[param] = depth;
        }
        let insts = std::mem::take(&mut func[block].insts);
        func[block].insts.reserve(2 * insts.len());
        let mut builder = Builder::new(func, block);
        for inst in insts {
            let data = &builder.func[inst];
            let of_operands =
                data.args.iter().map(|&arg| regrouper.depths[arg]).max().unwrap_or(0).min(depth);
            let own_depth = if is_speculable(builder.func, data) { of_operands } else { depth };
            for &result in &data.results {
                regrouper.depths[result] = own_depth;
            }
            if data.op.space().is_some() {
                builder.loc = data.loc;
                let sum = regrouper.terms(builder.func, data.args[0]);
                let has_parts = sum.terms.len() > 1 || sum.terms.len() == 1 && sum.constant != 0;
                if has_parts && sum.terms.len() <= MAX_TERMS {
                    builder.func[inst].args[0] = regrouper.add_up(&mut builder, sum);
                }
            }
            builder.keep(inst);
        }
    }
}

/// Whether these terms of a 64-bit sum add up to an unsigned 32-bit number.
pub(super) fn fits_word<'a>(affine: Affine, terms: impl IntoIterator<Item = &'a Term>) -> bool {
    let reach = |term: &Term| match term.extension {
        Sign::Unsigned if affine.func.ty(term.value) < Type::I64 => {
            affine.bits.get(affine.func, term.value).max.saturating_mul(term.factor)
        }
        _ => u64::MAX,
    };
    terms.into_iter().map(reach).fold(0, u64::saturating_add) <= u32::MAX.into()
}

/// Terms of one rank are best added to each other first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    depth: u32,
    varies: bool,
}

struct Regrouper {
    uniformity: Uniformity,
    bits: KnownBits,
    /// The depth of the outermost loop to which each value could be moved.
    depths: SecondaryMap<Value, u32>,
    addresses: EntitySet<Value>,
    /// Neighbouring addresses have most of their parts in common.
    kept_whole: FxHashMap<Part, bool>,
}

/// A term, the type of its address, and whether it is the address of another access.
type Part = (Term, Type, bool);

impl Regrouper {
    fn rank(&self, term: &Term) -> Rank {
        Rank { depth: self.depths[term.value], varies: !self.uniformity.is_uniform(term.value) }
    }

    fn terms(&mut self, func: &Function, address: Value) -> Sum {
        let mut kept_whole = std::mem::take(&mut self.kept_whole);
        let sum = Affine::new(func, &self.bits).sum_until(address, |term| {
            let is_other_address = term.value != address && self.addresses.contains(term.value);
            let key = (term, func.ty(address), is_other_address);
            *kept_whole.entry(key).or_insert_with(|| self.stays_whole(func, key))
        });
        self.kept_whole = kept_whole;
        sum
    }

    /// A value that has nothing to give up stays in one piece, and so stays shared with its other users.
    fn stays_whole(&self, func: &Function, (term, ty, is_other_address): Part) -> bool {
        let parts = Affine::new(func, &self.bits).sum_of_term(term, ty);
        let is_even =
            || parts.terms.len() > 1 && parts.terms.iter().all(|part| self.rank(part) == self.rank(&term));
        parts.constant == 0
            && (is_even()
                || parts.terms.len() > MAX_TERMS
                || is_other_address && !self.has_small_offset(func, &parts))
    }

    /// Whether the varying terms add up to 32 bits. That and a uniform base is what both targets address best.
    fn has_small_offset(&self, func: &Function, sum: &Sum) -> bool {
        let varying = sum.terms.iter().filter(|term| self.rank(term).varies);
        sum.ty == Type::I64 && fits_word(Affine::new(func, &self.bits), varying)
    }

    fn add_up(&self, builder: &mut Builder, mut sum: Sum) -> Value {
        let has_small_offset = self.has_small_offset(builder.func, &sum);
        let offset = sum.take_terms(|term| has_small_offset && self.rank(&term).varies);
        let mut total = Total::default();
        for part in [&sum, &offset] {
            let part = self.add_by_rank(builder, part);
            total.add(builder, part);
        }
        let constant = (sum.constant != 0).then(|| builder.constant(sum.ty, sum.constant));
        total.add(builder, constant);
        total.0.expect("the sum has a term")
    }

    /// Adds up the terms. Those of one rank and one factor share a multiplication.
    fn add_by_rank(&self, builder: &mut Builder, sum: &Sum) -> Option<Value> {
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|term| (self.rank(term), term.factor, term.value));
        let mut total = Total::default();
        for alike in terms.chunk_by(|a, b| (self.rank(a), a.factor) == (self.rank(b), b.factor)) {
            let mut unscaled = Total::default();
            for term in alike {
                let value = builder.resize(term.extension, term.value, sum.ty);
                unscaled.add(builder, Some(value));
            }
            let factor = sum.ty.signed(alike[0].factor);
            let scale = |builder: &mut Builder, factor: i64| {
                let value = unscaled.0.expect("a chunk is not empty");
                if factor == 1 { value } else { builder.binary_imm(BinaryOp::Mul, value, factor as u64) }
            };
            match total.0 {
                Some(earlier) if factor < 0 => {
                    let taken = scale(builder, factor.wrapping_neg());
                    total.0 = Some(builder.binary(BinaryOp::Sub, earlier, taken));
                }
                _ => {
                    let added = scale(builder, factor);
                    total.add(builder, Some(added));
                }
            }
        }
        total.0
    }
}

/// A running sum that starts with no instruction for its zero.
#[derive(Default)]
struct Total(Option<Value>);

impl Total {
    fn add(&mut self, builder: &mut Builder, value: Option<Value>) {
        self.0 = match (self.0, value) {
            (Some(total), Some(value)) => Some(builder.binary(BinaryOp::Add, total, value)),
            (total, value) => total.or(value),
        };
    }
}
