//! Appends instructions to a block.
//!
//! To rewrite a block, take its instruction list and build a new one, keeping what stays.

use crate::{
    Arith, BinaryOp, Block, Condition, FloatCondition, FloatMode, FloatOp, Format, Function, Inst, Loc, Op,
    ShiftOp, Sign, Terminator, Type, UnaryOp, Value, Values,
};

pub struct Builder<'a> {
    pub func: &'a mut Function,
    /// The block that receives instructions.
    pub block: Block,
    /// The source location that they get.
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    pub fn new(func: &'a mut Function, block: Block) -> Self {
        Self { func, block, loc: Loc::NONE }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.func.ty(value)
    }

    /// Appends an instruction that already exists.
    pub fn keep(&mut self, inst: Inst) {
        self.func[self.block].insts.push(inst);
    }

    pub fn inst(&mut self, op: Op, args: &[Value], results: &[Type]) -> Values {
        let inst = self.func.create_inst(op, args, results, self.loc);
        self.keep(inst);
        self.func[inst].results.clone()
    }

    /// Appends an instruction with one result.
    pub fn value(&mut self, op: impl Into<Op>, args: &[Value], ty: Type) -> Value {
        let inst = self.func.create_inst(op.into(), args, &[ty], self.loc);
        self.keep(inst);
        self.func[inst].results[0]
    }

    pub fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.func[self.block];
        block.terminator = terminator;
        block.terminator_loc = self.loc;
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.func.constant(ty, bits)
    }

    pub fn i32(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    pub fn unary(&mut self, op: UnaryOp, a: Value) -> Value {
        self.value(Arith::Unary(op), &[a], self.ty(a))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Value, b: Value) -> Value {
        self.value(Arith::Binary(op), &[a, b], self.ty(a))
    }

    pub fn binary_imm(&mut self, op: BinaryOp, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn shift(&mut self, op: ShiftOp, a: Value, count: Value) -> Value {
        self.value(Arith::Shift(op), &[a, count], self.ty(a))
    }

    pub fn shift_imm(&mut self, op: ShiftOp, a: Value, count: u32) -> Value {
        let count = self.i32(count);
        self.shift(op, a, count)
    }

    pub fn compare(&mut self, condition: Condition, a: Value, b: Value) -> Value {
        self.value(Arith::Compare(condition), &[a, b], Type::Pred)
    }

    pub fn compare_imm(&mut self, condition: Condition, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.compare(condition, a, b)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.value(Arith::Select, &[condition, if_true, if_false], self.ty(if_true))
    }

    /// Extends or truncates `a` to `ty`, if it has another type.
    pub fn resize(&mut self, sign: Sign, a: Value, ty: Type) -> Value {
        Arith::resize(sign, self.ty(a), ty).map_or(a, |op| self.value(op, &[a], ty))
    }

    /// The low and the high half of an `i16`, `i32` or `i64`.
    pub fn split(&mut self, a: Value) -> [Value; 2] {
        let half = Type::with_bits(self.ty(a).bits() / 2).expect("a type with halves");
        [Arith::Truncate, Arith::High].map(|part| self.value(part, &[a], half))
    }

    /// Joins two `i8`, `i16` or `i32`.
    pub fn concat(&mut self, low: Value, high: Value) -> Value {
        let whole = Type::with_bits(self.ty(low).bits() * 2).expect("a type that can be doubled");
        self.value(Arith::Concat, &[low, high], whole)
    }

    pub fn float(&mut self, op: FloatOp, mode: FloatMode, args: &[Value]) -> Value {
        self.value(Arith::Float(op, mode), args, mode.format.ty())
    }

    pub fn float_compare(&mut self, condition: FloatCondition, format: Format, a: Value, b: Value) -> Value {
        self.value(Arith::FloatCompare(condition, format), &[a, b], Type::Pred)
    }
}
