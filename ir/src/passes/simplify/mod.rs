//! Rewrites pure instructions to cheaper ones, and merges those that compute the same value.
//!
//! One walk in layout order sees every definition before its uses, so operands are already in their
//! final form. An instruction that a rule creates goes through the same rules at once.

mod combine;
mod divide;
mod fold;
mod idioms;
mod narrow;

use std::cell::OnceCell;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::Substitution;
use crate::analysis::{Bits, Cfg, Dominators, KnownBits};
use crate::{
    Arith, BinaryOp, Block, Condition, Function, Inst, Loc, Op, Segments, ShiftOp, ShuffleMode, Sign,
    Terminator, Type, UnaryOp, Value, Values,
};

pub(super) use divide::divides_by_constant;

#[derive(Clone, Copy)]
pub(super) enum Rules<'a> {
    /// Only those that give a constant or an existing value, and so need nothing of a target.
    Fold,
    /// Those, and the lowering of the divisions whose results the function picks.
    Divide(&'a dyn Fn(Value) -> bool),
    All,
}

/// Returns whether any branch had its edges exchanged, which outdates `cfg`.
pub(super) fn simplify(func: &mut Function, cfg: &Cfg, rules: Rules) -> bool {
    let mut simplifier = Simplifier {
        cfg,
        dominators: OnceCell::new(),
        numbered: FxHashMap::with_capacity_and_hasher(func.size(&func.layout), Default::default()),
        known: KnownBits::for_function(func),
        substitution: Substitution::for_function(func),
        block: func.entry(),
        loc: Loc::NONE,
        fuel: 0,
        rules,
        func,
    };
    for &block in cfg.order() {
        simplifier.visit_block(block);
    }
    // This comes last, since `cfg` names edges by their position in the terminator.
    cfg.order().iter().filter(|&&block| drop_negation(func, block)).count() > 0
}

fn drop_negation(func: &mut Function, block: Block) -> bool {
    let Terminator::Branch(condition, [taken, other]) = &func[block].terminator else { return false };
    let Some((Arith::Unary(UnaryOp::Not), &[inner])) = func.as_arith(*condition) else { return false };
    func[block].terminator = Terminator::Branch(inner, [other.clone(), taken.clone()]);
    true
}

#[derive(PartialEq, Eq)]
struct Expression {
    op: Op,
    ty: Type,
    args: [Value; 4],
}

/// Few expressions share their operands, so arithmetic is hashed by those alone.
impl Hash for Expression {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let [a, b, c, d] = self.args.map(|arg| u64::from(arg.as_u32()));
        state.write_u64(a << 32 | b);
        state.write_u64(c << 32 | d);
        if !matches!(self.op, Op::Arith(_)) {
            self.op.hash(state);
        }
    }
}

struct Simplifier<'a> {
    func: &'a mut Function,
    rules: Rules<'a>,
    cfg: &'a Cfg,
    /// Most walks never find one expression in two blocks.
    dominators: OnceCell<Dominators>,
    /// The latest instance of each expression.
    numbered: FxHashMap<Expression, (Value, Block)>,
    known: KnownBits,
    substitution: Substitution,
    block: Block,
    loc: Loc,
    /// How many more rules may be tried for the instruction at hand, which bounds the recursion.
    fuel: u32,
}

impl Simplifier<'_> {
    const FUEL: u32 = 48;

    fn visit_block(&mut self, block: Block) {
        self.block = block;
        self.known.learn_params(self.func, self.cfg, block);
        let insts = std::mem::take(&mut self.func[block].insts);
        self.func[block].insts.reserve(insts.len());
        for inst in insts {
            self.visit(inst);
        }
        self.func[block].terminator.uses_mut().for_each(|arg| *arg = self.substitution.resolve(*arg));
    }

    fn visit(&mut self, inst: Inst) {
        let data = &mut self.func[inst];
        data.args.iter_mut().for_each(|arg| *arg = self.substitution.resolve(*arg));
        if data.op == Op::Shuffle(ShuffleMode::Index, Segments::Whole) && matches!(self.rules, Rules::All) {
            self.recognize_shuffle(inst);
        }
        let data = &mut self.func[inst];
        let is_function_of_args = data.op.is_pure() || matches!(data.op, Op::LoadParam(_));
        let (&[result], true) = (&data.results[..], is_function_of_args) else {
            return self.func[self.block].insts.push(inst);
        };
        self.loc = data.loc;
        self.fuel = Self::FUEL;
        // Even if it is replaced, the instruction stays whole: known bits may reach it from a later one.
        let op = data.op;
        let args = Values::from_slice(&data.args);
        let value = self.compute(op, args, self.func.ty(result), Some(inst));
        if value != result {
            self.substitution.insert(result, value);
        }
    }

    /// The best value for an expression. If it must be computed as it is, `original` is reused.
    fn compute(&mut self, mut op: Op, mut args: Values, ty: Type, original: Option<Inst>) -> Value {
        self.order_operands(&mut op, &mut args);
        if let Some(value) = self.fold(op, &args, ty) {
            return value;
        }
        if let (Op::Arith(arith), Rules::All, 1..) = (op, self.rules, self.fuel) {
            self.fuel -= 1;
            if let Some(value) = self.combine(arith, &args, ty).or_else(|| self.narrow(arith, &args, ty)) {
                return value;
            }
        }
        if let (Op::Arith(Arith::Binary(op)), Rules::Divide(is_wanted), Some(inst)) =
            (op, self.rules, original)
            && is_wanted(self.func[inst].results[0])
            && let Some(value) = self.lower_division(op, args[0], args[1])
        {
            return value;
        }
        debug_assert!(args.len() <= 4, "{op:?} has too many operands to be numbered");
        let padded = std::array::from_fn(|index| args.get(index).copied().unwrap_or(Value::from_u32(0)));
        let entry = self.numbered.entry(Expression { op, ty, args: padded });
        if let Entry::Occupied(earlier) = &entry
            && let &(value, block) = earlier.get()
            && (block == self.block
                || self.dominators.get_or_init(|| Dominators::compute(self.cfg)).dominates(block, self.block))
        {
            return value;
        }
        let inst = original.unwrap_or_else(|| self.func.create_inst(op, &[], &[ty], self.loc));
        let data = &mut self.func[inst];
        (data.op, data.args) = (op, args);
        let result = data.results[0];
        self.known.learn(self.func, inst);
        if let Some(bits) = self.known.get(self.func, result).as_const(ty) {
            return self.func.constant(ty, bits);
        }
        self.func[self.block].insts.push(inst);
        entry.insert_entry((result, self.block));
        result
    }

    /// Puts constants on the right, and otherwise the older value on the left.
    fn order_operands(&self, op: &mut Op, args: &mut [Value]) {
        let [a, b] = args else { return };
        let rank = |value: Value| (self.func.is_immediate(value), value);
        match op {
            Op::Arith(Arith::Binary(op)) if op.is_commutative() && rank(*a) > rank(*b) => {}
            Op::Arith(Arith::Compare(condition)) if rank(*a).0 && !rank(*b).0 => {
                *condition = condition.swapped()
            }
            _ => return,
        }
        std::mem::swap(a, b);
    }

    fn bits(&self, value: Value) -> Bits {
        self.known.get(self.func, value)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.func.constant(ty, bits)
    }

    /// The operand and the constant of `value`, if it is `op` of those.
    fn with_const(&self, op: Arith, value: Value) -> Option<(Value, u64)> {
        match self.func.as_arith(value)? {
            (found, &[a, b]) if found == op => Some((a, self.func.as_const(b)?)),
            _ => None,
        }
    }

    /// The operand of `value`, if it is `op` of one.
    fn operand_of(&self, op: impl Into<Op>, value: Value) -> Option<Value> {
        self.func.producer(value).filter(|inst| inst.op == op.into()).map(|inst| inst.args[0])
    }

    fn emit(&mut self, op: Arith, args: &[Value], ty: Type) -> Value {
        self.compute(op.into(), Values::from_slice(args), ty, None)
    }

    fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.emit(Arith::Unary(op), &[a], self.func.ty(a))
    }

    fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.emit(Arith::Binary(op), &[a, b], self.func.ty(a))
    }

    fn binary_imm(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.func.ty(a), bits);
        self.binary(op, a, b)
    }

    fn shift(&mut self, op: ShiftOp, a: Value, count: u32) -> Value {
        let count = self.constant(Type::I32, count.into());
        self.emit(Arith::Shift(op), &[a, count], self.func.ty(a))
    }

    fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.emit(Arith::Compare(condition), &[a, b], Type::Pred)
    }

    fn resize(&mut self, sign: Sign, a: Value, ty: Type) -> Value {
        match Arith::resize(sign, self.func.ty(a), ty) {
            Some(op) => self.emit(op, &[a], ty),
            None => a,
        }
    }
}

#[cfg(test)]
mod tests;
