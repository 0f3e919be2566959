//! Checks every claim of the affine analysis against the interpreter, on random kernels.
//!
//! A kernel computes indices, runs a loop with counters, and stores each value for each work-item and
//! iteration. Assumptions are checked by their definitions, and a shape must hold wherever they all do.

use std::collections::HashSet;
use std::mem::discriminant;

use fastrand::Rng;
use pisac_interpreter::{Argument, Launch, Options, Range};
use pisac_ir::analysis::*;
use pisac_ir::eval::evaluate;
use pisac_ir::*;

use crate::parse;

const LANES: usize = 6;
/// The loop is left after so many iterations, whatever its own test says.
const ITERATIONS: usize = 6;
const TYPES: [Type; 5] = [Type::I16, Type::I32, Type::I32, Type::I32, Type::I64];

/// Mostly beside a power of two, where things wrap and carry.
fn number(random: &mut Rng, ty: Type) -> u64 {
    let base = if random.u8(..4) == 0 { random.u64(..) } else { 2 << random.u32(..ty.bits()) };
    base.wrapping_add_signed(random.i64(-3..3)) & ty.mask()
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    *random.choice(choices).unwrap()
}

struct Generator<'a> {
    builder: Builder<'a>,
    random: &'a mut Rng,
    made: Vec<Value>,
}

impl Generator<'_> {
    fn constant(&mut self, ty: Type) -> Value {
        let bits = if self.random.bool() { self.random.i64(-9..9) as u64 } else { number(self.random, ty) };
        self.builder.constant(ty, bits & ty.mask())
    }

    fn operand(&mut self, ty: Type) -> Value {
        let alike: Vec<Value> =
            self.made.iter().copied().filter(|&value| self.builder.ty(value) == ty).collect();
        if alike.is_empty() { self.constant(ty) } else { pick(self.random, &alike) }
    }

    fn either(&mut self, ty: Type) -> Value {
        if self.random.bool() { self.constant(ty) } else { self.operand(ty) }
    }

    fn instruction(&mut self) {
        use BinaryOp::*;
        let ty = pick(self.random, &TYPES);
        let a = self.operand(ty);
        let b = self.either(ty);
        let builder = &mut self.builder;
        let value = match self.random.u8(..12) {
            0..4 => builder.binary(pick(self.random, &[Add, Add, Sub, Mul]), a, b),
            4 => builder.binary(pick(self.random, &[And, Or, Xor, SMin, SMax, UMin, UMax]), a, b),
            5 => builder.binary_imm(pick(self.random, &[And, Or]), a, (1 << self.random.u32(1..12)) - 1),
            6 => builder.binary_imm(pick(self.random, &[UDiv, SDiv, URem, SRem]), a, self.random.u64(1..700)),
            7 => builder.shift_imm(pick(self.random, ShiftOp::ALL), a, self.random.u32(..5).pow(3) & 63),
            8 => builder.unary(pick(self.random, &[UnaryOp::Neg, UnaryOp::Not]), a),
            9 => builder.compare(pick(self.random, Condition::ALL), a, b),
            _ => builder.resize(pick(self.random, Sign::ALL), a, pick(self.random, &TYPES)),
        };
        if !self.made.contains(&value) && !builder.func.is_immediate(value) {
            self.made.push(value);
        }
    }

    /// Returns the values that the kernel stores, the last of which is 1 wherever it ran.
    fn kernel(mut self) -> Vec<Value> {
        let zero = self.builder.i32(0);
        let out = self.builder.value(Op::LoadParam(0), &[zero], Type::I64);
        let id = self.builder.value(Op::Special(Special::LocalId(Axis::X)), &[], Type::I32);
        let base = self.builder.value(Op::LoadParam(1), &[zero], Type::I32);
        let wide = self.builder.value(Op::LoadParam(2), &[zero], Type::I64);
        self.made = vec![id, base, wide, self.builder.binary(BinaryOp::Add, base, id)];
        for _ in 0..self.random.usize(..8) {
            self.instruction();
        }

        let types = [Type::I32, pick(self.random, &TYPES)];
        let starts = types.map(|ty| self.either(ty));
        let offsets = types.map(|ty| self.either(ty));
        let steps = types.map(|ty| self.either(ty));
        let bounds = types.map(|ty| self.either(ty));
        let [header, latch, exit] = [(); 3].map(|()| self.builder.func.append_block());
        self.builder.terminate(Terminator::Jump(Edge::new(header, &[starts[0], starts[1], zero])));
        self.builder.block = header;
        let counters = types.map(|ty| self.builder.func.append_param(header, ty));
        let iteration = self.builder.func.append_param(header, Type::I32);
        let op = pick(self.random, &[BinaryOp::Add, BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul]);
        let next = [0, 1].map(|index| self.builder.binary(op, counters[index], steps[index]));
        let [tested, other] = [(); 2].map(|()| {
            let index = self.random.usize(..2);
            let counter = pick(self.random, &[counters[index], next[index]]);
            let counter = self.builder.binary(BinaryOp::Add, counter, offsets[index]);
            self.made.push(counter);
            self.builder.compare(pick(self.random, Condition::ALL), counter, bounds[index])
        });
        let index = self.builder.binary(BinaryOp::Add, counters[0], self.made[3]);
        self.made.push(index);
        let extended = self.builder.resize(pick(self.random, Sign::ALL), index, Type::I64);
        self.made.extend([counters, next, [tested, other]].concat());
        self.made.push(extended);
        for _ in 0..self.random.usize(..6) {
            self.instruction();
        }
        self.made.push(self.builder.i32(1));
        self.store_all(out, iteration, id);

        let next_iteration = self.builder.binary_imm(BinaryOp::Add, iteration, 1);
        let goes_on = self.builder.compare_imm(Condition::ULt, next_iteration, ITERATIONS as u64);
        self.builder.terminate(Terminator::Branch(goes_on, [Edge::new(latch, &[]), Edge::new(exit, &[])]));
        self.builder.block = latch;
        let mut edges = [Edge::new(header, &[next[0], next[1], next_iteration]), Edge::new(exit, &[])];
        self.random.shuffle(&mut edges);
        self.builder.terminate(Terminator::Branch(tested, edges));
        self.builder.block = exit;
        self.builder.terminate(Terminator::Return(Values::new()));
        self.made
    }

    fn store_all(&mut self, out: Value, iteration: Value, id: Value) {
        let builder = &mut self.builder;
        // The address is not linear, so that it adds no assumption of its own.
        let row = builder.value(Arith::Concat, &[id, iteration], Type::I64);
        let [lane, iteration] = builder.split(row);
        let first = builder.binary_imm(BinaryOp::Mul, iteration, LANES as u64);
        let row = builder.binary(BinaryOp::Add, first, lane);
        let offset = builder.binary_imm(BinaryOp::Mul, row, 8 * self.made.len() as u64);
        let offset = builder.resize(Sign::Unsigned, offset, Type::I64);
        let row = builder.binary(BinaryOp::Add, out, offset);
        for (&value, index) in self.made.iter().zip(0..) {
            let address = builder.binary_imm(BinaryOp::Add, row, 8 * index);
            let value = builder.resize(Sign::Unsigned, value, Type::I64);
            builder.inst(Op::Store(Space::Global), &[address, value], &[]);
        }
    }
}

/// What the interpreter computed.
struct Observed {
    module: Module,
    values: Vec<Value>,
    bytes: Vec<u8>,
}

impl Observed {
    fn new(random: &mut Rng) -> Self {
        let mut module = parse(
            "fn0 = kernel \"k\" {\nparam \"out\" size 8 align 8 at 0 points global\n\
             param \"base\" size 4 align 8 at 8\nparam \"wide\" size 8 align 8 at 16\nblock0:\nreturn\n}",
        )
        .unwrap();
        let func = &mut module.functions[Func::from_u32(0)];
        let entry = func.entry();
        let values = Generator { builder: Builder::new(func, entry), random, made: Vec::new() }.kernel();
        verify::module(&module).unwrap();
        let mut scalar = |ty: Type| {
            let bits = number(random, ty).wrapping_sub(random.u64(..4));
            Argument::Value(bits.to_le_bytes()[..ty.bytes() as usize].to_vec())
        };
        let buffer = Argument::Buffer(vec![0; 8 * values.len() * LANES * ITERATIONS]);
        let mut launch = Launch {
            kernel: "k".into(),
            range: Range::new(&[LANES as u64], &[LANES as u32], &[]),
            arguments: vec![buffer, scalar(Type::I32), scalar(Type::I64)],
            printf_buffer: None,
        };
        pisac_interpreter::run(&module, &mut launch, Options::default()).unwrap();
        let Argument::Buffer(bytes) = launch.arguments.remove(0) else { unreachable!() };
        Self { module, values, bytes }
    }

    fn func(&self) -> &Function {
        &self.module.functions[Func::from_u32(0)]
    }

    fn stored(&self, index: usize, lane: usize, iteration: usize) -> u64 {
        let start = 8 * ((iteration * LANES + lane) * self.values.len() + index);
        u64::from_le_bytes(self.bytes[start..start + 8].try_into().unwrap())
    }

    fn trips(&self, lane: usize) -> usize {
        (0..ITERATIONS).filter(|&iteration| self.stored(self.values.len() - 1, lane, iteration) == 1).count()
    }

    fn bits(&self, value: Value, lane: usize, iteration: usize) -> u64 {
        let index = || self.values.iter().position(|&stored| stored == value).unwrap();
        self.func().as_const(value).unwrap_or_else(|| self.stored(index(), lane, iteration))
    }

    fn sum(&self, sum: &Sum, lane: usize, iteration: usize) -> u64 {
        let terms = sum.terms.iter().map(|term| {
            let number =
                read(self.bits(term.value, lane, iteration), self.func().ty(term.value), term.extension);
            (number as u64).wrapping_mul(term.factor)
        });
        terms.fold(sum.constant, u64::wrapping_add) & sum.ty.mask()
    }

    fn counter(&self, counter: &Recurrence, lane: usize, iteration: usize) -> u64 {
        let moved = self.sum(&counter.step, lane, 0).wrapping_mul(iteration as u64);
        self.sum(&counter.start, lane, 0).wrapping_add(moved) & counter.start.ty.mask()
    }

    /// How many iterations come before the crossing.
    fn repeats(&self, test: &Crossing, lane: usize) -> usize {
        let holds = |&iteration: &usize| {
            let operands = [self.counter(&test.counter, lane, iteration), self.bits(test.bound, lane, 0)];
            evaluate(Arith::Compare(test.condition), &operands, test.counter.start.ty, Type::Pred) == 1
        };
        (0..ITERATIONS).take_while(holds).count()
    }

    /// Whether the assumption holds for the run of `lane` and its successor.
    fn holds(&self, assumption: &Assumption, affine: Affine, lanes: &Lanes, lane: usize) -> bool {
        let func = self.func();
        let pair = [lane, lane + 1];
        let numbers = |value, sign| pair.map(|lane| read(self.bits(value, lane, 0), func.ty(value), sign));
        let outcomes = |line, condition, bound| {
            let operands = |lane| [self.bits(line, lane, 0), self.bits(bound, lane, 0)];
            pair.map(|lane| evaluate(Arith::Compare(condition), &operands(lane), func.ty(line), Type::Pred))
        };
        match *assumption {
            Assumption::NoWrap { line, sign } => {
                let [a, b] = numbers(line, sign);
                b - a == lanes[line].stride().unwrap().into()
            }
            Assumption::SameOutcome { line, condition, bound } => {
                let [a, b] = outcomes(line, condition, bound);
                a == b
            }
            Assumption::NoCarry { line, bits } => {
                let [a, b] = numbers(line, Sign::Unsigned);
                a >> bits == b >> bits
            }
            Assumption::SameQuotient { line, sign, divisor } => {
                let [a, b] = numbers(line, sign);
                let [divisor, _] = numbers(divisor, sign);
                a >= 0 && b >= 0 && divisor > 0 && a / divisor == b / divisor
            }
            Assumption::Unclamped { line, condition, bound } => outcomes(line, condition, bound) == [1, 1],
            Assumption::SameCrossing(ref test) => self.repeats(test, lane) == self.repeats(test, lane + 1),
            Assumption::NoWrapInLoop { ref counter, sign, ref exit } => {
                let ty = counter.start.ty;
                let step = read(self.sum(&counter.step, lane, 0), ty, Sign::Signed);
                let stride = i128::from(lanes.stride(affine, &counter.start).unwrap());
                let at = |lane, iteration| read(self.counter(counter, lane, iteration), ty, sign);
                let is_exact = |iteration: usize| {
                    let expected = at(lane, 0) + step * iteration as i128;
                    at(lane, iteration) == expected && at(lane + 1, iteration) == expected + stride
                };
                (step < 0) == (counter.direction() == analysis::Direction::Down)
                    && (0..=self.repeats(exit, lane)).all(is_exact)
            }
        }
    }
}

fn read(bits: u64, ty: Type, sign: Sign) -> i128 {
    if sign == Sign::Signed { ty.signed(bits).into() } else { bits.into() }
}

#[test]
fn sums_recurrences_and_shapes_agree_with_the_interpreter() {
    let mut kinds_that_held = HashSet::new();
    let mut known_trip_counts = 0;
    for seed in 0..if pisac_tests::exhaustive() { 300_000 } else { 6_000 } {
        let observed = Observed::new(&mut Rng::with_seed(seed));
        let func = observed.func();
        let bits = KnownBits::compute(func);
        let affine = Affine::new(func, &bits);
        let flow = Flow::compute(func);
        let inductions = Inductions::new(affine, &flow.cfg, &flow.loops);
        let this = flow.loops.inner_first().next().unwrap();

        if let Some(trips) = inductions.trip_count(this) {
            known_trip_counts += 1;
            assert_eq!(observed.trips(0) as u64, trips.min(ITERATIONS as u64), "seed {seed}\n{func}");
        }
        for &value in observed.values.iter().filter(|&&value| func.ty(value) != Type::Pred) {
            let sum = affine.sum(value);
            let recurrence = inductions.recurrence(this, value);
            for lane in 0..LANES {
                for iteration in 0..observed.trips(lane) {
                    let actual = observed.bits(value, lane, iteration);
                    assert_eq!(
                        observed.sum(&sum, lane, iteration),
                        actual,
                        "seed {seed}: {value} = {sum}\n{func}"
                    );
                    if let Some(counter) = &recurrence {
                        assert_eq!(
                            observed.counter(counter, lane, iteration),
                            actual,
                            "seed {seed}: {value}\n{func}"
                        );
                    }
                }
            }
        }

        let mut lanes = Lanes::of_prologue(affine, LaneMode::Affine, |_, _| true);
        lanes.complete(affine, &flow, |inst| Variation::in_subgroup(func, inst), |_, _| true);
        for lane in 0..LANES - 1 {
            if !lanes.assumed.iter().all(|assumed| observed.holds(&assumed.assumption, affine, &lanes, lane))
            {
                continue;
            }
            kinds_that_held.extend(lanes.assumed.iter().map(|assumed| discriminant(&assumed.assumption)));
            for &value in &observed.values {
                let Some(stride) = lanes[value].stride() else { continue };
                for iteration in 0..observed.trips(lane).min(observed.trips(lane + 1)) {
                    let expected = observed.bits(value, lane, iteration).wrapping_add(stride as u64);
                    let actual = observed.bits(value, lane + 1, iteration);
                    assert_eq!(
                        actual,
                        expected & func.ty(value).mask(),
                        "seed {seed}: {value} by {stride}\n{func}"
                    );
                }
            }
        }
    }
    assert_eq!(kinds_that_held.len(), 7, "the kernels must reach every kind of assumption");
    assert!(known_trip_counts > 100);
}
