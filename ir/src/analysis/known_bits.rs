//! What is known about the bits of each value, for every work-item and every execution.

use cranelift_entity::SecondaryMap;

use super::{Affine, Cfg, EdgeRef, Sum};
use crate::{
    Arith, BinaryOp, Block, Condition, Def, Function, Inst, InstData, MAX_WORK_GROUP_SIZE, Op, SUBGROUP_SIZE,
    ShiftOp, Sign, Special, Type, UnaryOp, Value, ValueData,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are clear, and those that are set, within the width of the type.
    pub zeros: u64,
    pub ones: u64,
    /// The largest unsigned value.
    pub max: u64,
    /// The width of the narrowest signed number that holds the value.
    pub signed_width: u8,
}

fn low_mask(bits: u32) -> u64 {
    u64::MAX.checked_shr(64 - bits.min(64)).unwrap_or(0)
}

fn width_of(bits: u64) -> u32 {
    64 - bits.leading_zeros()
}

impl Bits {
    /// Says nothing at any width, once [fitted](Self::fit).
    const ANY: Self = Self { zeros: 0, ones: 0, max: u64::MAX, signed_width: 64 };

    pub fn constant(ty: Type, bits: u64) -> Self {
        let signed = ty.signed(bits);
        let signed_width = width_of((signed ^ (signed >> 63)) as u64) as u8 + 1;
        Self { zeros: !bits & ty.mask(), ones: bits, max: bits, signed_width }
    }

    fn at_most(max: u64) -> Self {
        Self { max, ..Self::ANY }
    }

    fn signed(width: u32) -> Self {
        Self { signed_width: width.clamp(1, 64) as u8, ..Self::ANY }
    }

    fn aligned(self, trailing_zeros: u32) -> Self {
        Self { zeros: self.zeros | low_mask(trailing_zeros), ..self }
    }

    /// Cuts the facts to `ty`, and lets each sharpen the others.
    fn fit(self, ty: Type) -> Self {
        let max = self.max.min(!self.zeros & ty.mask());
        Self {
            zeros: (self.zeros | !low_mask(width_of(max))) & ty.mask(),
            ones: self.ones & ty.mask(),
            max,
            signed_width: self.signed_width.min(ty.bits().min(width_of(max) + 1) as u8),
        }
    }

    /// What holds for a value that is one of the two.
    fn either(self, other: Self) -> Self {
        Self {
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            max: self.max.max(other.max),
            signed_width: self.signed_width.max(other.signed_width),
        }
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Whether the value survives truncation to `width` bits and extension by `sign`.
    pub fn fits(self, sign: Sign, width: u32) -> bool {
        self.width(sign) <= width
    }

    /// The least such width.
    pub fn width(self, sign: Sign) -> u32 {
        match sign {
            Sign::Signed => self.signed_width.into(),
            Sign::Unsigned => width_of(self.max),
        }
    }

    /// The extension by which this value and the other both come from 32 bits.
    pub fn common_extension(self, other: Self) -> Option<Sign> {
        [Sign::Unsigned, Sign::Signed].into_iter().find(|&sign| self.fits(sign, 32) && other.fits(sign, 32))
    }

    pub fn as_const(self, ty: Type) -> Option<u64> {
        (self.zeros | self.ones == ty.mask()).then_some(self.ones)
    }

    pub fn is_non_negative(self, ty: Type) -> bool {
        self.zeros & ty.sign_bit() != 0
    }
}

#[derive(Default)]
pub struct KnownBits {
    known: SecondaryMap<Value, Option<Bits>>,
}

impl KnownBits {
    /// Knows only the constants.
    pub fn for_function(func: &Function) -> Self {
        let mut known = SecondaryMap::with_capacity(func.values.len() * 3 / 2);
        known.resize(func.values.len());
        Self { known }
    }

    pub fn compute(func: &Function) -> Self {
        Self::with_alignments(func, |_| None)
    }

    /// For a back end, which knows what the addresses that some instructions give are multiples of.
    pub fn with_alignments(func: &Function, alignment: impl Fn(&InstData) -> Option<u32>) -> Self {
        let cfg = Cfg::compute(func);
        let mut this = Self::for_function(func);
        for &block in &func.layout {
            this.learn_params(func, &cfg, block);
            for &inst in &func[block].insts {
                this.learn(func, inst);
                if let Some(bytes) = alignment(&func[inst]) {
                    let address = func[inst].results[0];
                    this.known[address] = Some(Bits::ANY.aligned(bytes.ilog2()).fit(func.ty(address)));
                }
            }
        }
        this
    }

    pub fn get(&self, func: &Function, value: Value) -> Bits {
        self.known[value].unwrap_or_else(|| match func.values[value] {
            ValueData { ty, def: Def::Const(bits) } => Bits::constant(ty, bits),
            ValueData { ty, .. } => Bits { max: ty.mask(), signed_width: ty.bits() as u8, ..Bits::ANY },
        })
    }

    /// Learns the parameters of `block`, after all that comes before it in the layout.
    pub fn learn_params(&mut self, func: &Function, cfg: &Cfg, block: Block) {
        for (index, &param) in func[block].params.iter().enumerate() {
            let entered = |edge: &&EdgeRef| cfg.position(edge.from) < cfg.position(block);
            let (entries, repeats) =
                cfg.incoming(block).split_at(cfg.incoming(block).iter().take_while(entered).count());
            let first =
                entries.iter().map(|edge| self.get(func, edge.get(func).args[index])).reduce(Bits::either);
            let first = first.unwrap_or(Bits::ANY);
            // With several back edges, a counter may go on from whatever another of them has passed.
            let start = if repeats.len() == 1 { first } else { Bits::ANY };
            let later = repeats.iter().map(|&edge| self.repeated(func, param, start, edge, index));
            self.known[param] = Some(later.fold(first, Bits::either).fit(func.ty(param)));
        }
    }

    /// What a back edge passes to `param`, which starts as `first`. A counter keeps the alignment of
    /// its step, and stays below the bound that the edge is taken for.
    fn repeated(&self, func: &Function, param: Value, first: Bits, edge: EdgeRef, index: usize) -> Bits {
        let next = edge.get(func).args[index];
        let ty = func.ty(param);
        let is_before_loop = |term: super::Term| self.known[term.value].is_some();
        let Some(step) = Affine::new(func, self).increment(param, next, is_before_loop) else {
            return self.get(func, next);
        };
        let step = self.of_sum(func, &step);
        let limit = || {
            let (Arith::Compare(condition), &[a, b]) =
                func.as_arith(*func[edge.from].terminator.operands().first()?)?
            else {
                return None;
            };
            let condition = if edge.index == 0 { condition } else { condition.inverse() };
            let (condition, bound) = if a == next { (condition, b) } else { (condition.swapped(), a) };
            let bound = (a == next || b == next).then(|| self.get(func, bound))?;
            match condition {
                Condition::ULt => bound.max.checked_sub(1),
                Condition::SLt => {
                    let max = bound.max.min(ty.sign_bit() - 1).checked_sub(1)?;
                    (max.max(first.max).checked_add(step.max)? < ty.sign_bit()).then_some(max)
                }
                Condition::Ne => {
                    let (first, step, bound) = (first.as_const(ty)?, step.as_const(ty)?, bound.as_const(ty)?);
                    (bound > first && (bound - first).checked_rem(step)? == 0).then(|| bound - step)
                }
                _ => None,
            }
        };
        Bits::at_most(limit().unwrap_or(u64::MAX)).aligned(step.trailing_zeros())
    }

    fn of_sum(&self, func: &Function, sum: &Sum) -> Bits {
        let mut total = Bits::constant(sum.ty, sum.constant);
        for term in &sum.terms {
            let value = if func.ty(term.value) == sum.ty { self.get(func, term.value) } else { Bits::ANY };
            let product =
                binary(BinaryOp::Mul, sum.ty, value.fit(sum.ty), Bits::constant(sum.ty, term.factor));
            total = binary(BinaryOp::Add, sum.ty, total, product.fit(sum.ty)).fit(sum.ty);
        }
        total
    }

    /// Learns the result of `inst` from what is known of its operands.
    pub fn learn(&mut self, func: &Function, inst: Inst) {
        let data = &func[inst];
        let &[result] = &data.results[..] else { return };
        let group_limit = |axis| {
            let required = func.kernel.as_ref().and_then(|kernel| kernel.required_size);
            u64::from(required.map_or(MAX_WORK_GROUP_SIZE, |size| size[axis as usize]))
        };
        let bits = match data.op {
            Op::Arith(arith) => self.arith(func, arith, &data.args, func.ty(result)),
            Op::Special(Special::LocalId(axis)) => Bits::at_most(group_limit(axis).saturating_sub(1)),
            Op::Special(Special::LocalSize(axis) | Special::EnqueuedLocalSize(axis)) => {
                Bits::at_most(group_limit(axis))
            }
            Op::Special(Special::LaneId) => Bits::at_most(u64::from(SUBGROUP_SIZE) - 1),
            Op::Special(Special::WorkDim) => Bits::at_most(3),
            _ => return,
        };
        self.known[result] = Some(bits.fit(func.ty(result)));
    }

    fn arith(&self, func: &Function, arith: Arith, args: &[Value], ty: Type) -> Bits {
        let (a, from) = (self.get(func, args[0]), func.ty(args[0]));
        let arg = |index: usize| self.get(func, args[index]);
        match arith {
            Arith::Binary(op) => binary(op, ty, a, arg(1)),
            Arith::Shift(op) => match func.as_const(args[1]) {
                Some(count) => shift(op, ty, a, count as u32 & 63),
                None if op == ShiftOp::Left => Bits::ANY.aligned(a.trailing_zeros()),
                None if op == ShiftOp::Right || a.is_non_negative(ty) => Bits::at_most(a.max),
                None => Bits::signed(a.signed_width.into()),
            },
            Arith::Unary(UnaryOp::Not) => Bits { zeros: a.ones, ones: a.zeros, max: u64::MAX, ..a },
            Arith::Unary(UnaryOp::Neg) => {
                Bits::signed(u32::from(a.signed_width) + 1).aligned(a.trailing_zeros())
            }
            Arith::Unary(UnaryOp::Abs) => Bits::at_most(1 << (a.signed_width - 1)),
            Arith::Unary(UnaryOp::CountOnes) => Bits::at_most(ty.bits().into()),
            Arith::Select => arg(1).either(arg(2)),
            Arith::Extend(Sign::Signed) if !a.is_non_negative(from) => Bits { max: u64::MAX, ..a },
            Arith::Extend(_) => Bits { signed_width: 64, ..a },
            Arith::Truncate => a,
            Arith::High => {
                let high = shift(ShiftOp::Right, from, a, ty.bits());
                Bits { signed_width: a.signed_width.saturating_sub(ty.bits() as u8).max(1), ..high }
            }
            Arith::Concat => {
                let (high, by) = (arg(1), from.bits());
                let (zeros, ones) = (a.zeros | high.zeros << by, a.ones | high.ones << by);
                Bits { zeros, ones, max: a.max | high.max << by, signed_width: high.signed_width + by as u8 }
            }
            Arith::BitExtract(sign) => match (sign, func.as_const(args[1])) {
                (Sign::Unsigned, Some(width)) => Bits::at_most(low_mask(width as u32 & 63)),
                (Sign::Signed, Some(width)) => Bits::signed(width as u32 & 63),
                (_, None) => Bits::ANY,
            },
            _ => Bits::ANY,
        }
    }
}

fn binary(op: BinaryOp, ty: Type, a: Bits, b: Bits) -> Bits {
    let wider = u32::from(a.signed_width.max(b.signed_width));
    let common_zeros = a.trailing_zeros().min(b.trailing_zeros());
    let bounded =
        |max: Option<u64>, signed_width| Bits { max: max.unwrap_or(u64::MAX), ..Bits::signed(signed_width) };
    let bitwise = |zeros, ones, max| Bits { zeros, ones, max, ..Bits::signed(wider) };
    match op {
        BinaryOp::Add => bounded(a.max.checked_add(b.max), wider + 1).aligned(common_zeros),
        BinaryOp::Sub => {
            bounded((a.ones >= b.max).then(|| a.max.saturating_sub(b.ones)), wider + 1).aligned(common_zeros)
        }
        BinaryOp::Mul => bounded(a.max.checked_mul(b.max), u32::from(a.signed_width + b.signed_width))
            .aligned(a.trailing_zeros() + b.trailing_zeros()),
        BinaryOp::UMulHigh => Bits::at_most(((u128::from(a.max) * u128::from(b.max)) >> ty.bits()) as u64),
        // A division by zero may give anything.
        BinaryOp::UDiv if b.ones != 0 => Bits::at_most(a.max / b.ones),
        BinaryOp::URem if b.ones != 0 => Bits::at_most(a.max.min(b.max.saturating_sub(1))),
        BinaryOp::UMin => Bits { max: a.max.min(b.max), ..a.either(b) },
        BinaryOp::SMax if a.is_non_negative(ty) || b.is_non_negative(ty) => {
            let either = a.either(b);
            Bits { zeros: either.zeros | ty.sign_bit(), ..either }
        }
        BinaryOp::UMax | BinaryOp::SMin | BinaryOp::SMax => a.either(b),
        BinaryOp::And => bitwise(a.zeros | b.zeros, a.ones & b.ones, a.max.min(b.max)),
        BinaryOp::Or => bitwise(a.zeros & b.zeros, a.ones | b.ones, a.max.saturating_add(b.max)),
        BinaryOp::Xor => bitwise(
            a.zeros & b.zeros | a.ones & b.ones,
            a.zeros & b.ones | a.ones & b.zeros,
            a.max.saturating_add(b.max),
        ),
        _ => Bits::ANY,
    }
}

fn shift(op: ShiftOp, ty: Type, a: Bits, count: u32) -> Bits {
    let signed_width = u32::from(a.signed_width);
    match op {
        ShiftOp::Left => Bits {
            zeros: a.zeros << count | low_mask(count),
            ones: a.ones << count,
            max: a.max.saturating_mul(1 << count),
            ..Bits::signed(signed_width + count)
        },
        ShiftOp::RightSigned if !a.is_non_negative(ty) => Bits {
            zeros: a.zeros >> count,
            ones: a.ones >> count,
            ..Bits::signed(signed_width.saturating_sub(count))
        },
        _ => Bits { zeros: a.zeros >> count, ones: a.ones >> count, ..Bits::at_most(a.max >> count) },
    }
}
