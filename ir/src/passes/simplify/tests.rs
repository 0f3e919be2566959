//! Checks the rules and the known bits against the evaluator, on random expressions.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;

use crate::analysis::KnownBits;
use crate::eval::evaluate;
use crate::*;

const INTEGERS: [Type; 6] = [Type::I8, Type::I16, Type::I32, Type::I32, Type::I64, Type::I64];

fn number(random: &mut Rng, ty: Type) -> u64 {
    let power = 1u64 << random.u32(..ty.bits());
    let bits = match random.u8(..7) {
        0 => random.u64(..4),
        1 => power,
        2 => power - 1,
        3 => power.wrapping_neg(),
        4 => random.i64(-70..70) as u64,
        _ => random.u64(..) >> random.u32(..64),
    };
    bits & ty.mask()
}

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

fn expression(builder: &mut Builder, random: &mut Rng, made: &mut Vec<Value>, ty: Type, depth: u32) -> Value {
    if depth == 0 || random.u8(..5) == 0 {
        let alike: Vec<Value> = made.iter().copied().filter(|&value| builder.ty(value) == ty).collect();
        return if random.bool() { builder.constant(ty, number(random, ty)) } else { pick(random, &alike) };
    }
    let (sign, other) = (pick(random, Sign::ALL), pick(random, &INTEGERS));
    let (op, operands): (Arith, &[Type]) = match (random.u8(..14), ty) {
        (0, _) => (Arith::Select, &[Type::Pred, ty, ty]),
        (1, _) => (Arith::Unary(UnaryOp::Not), &[ty]),
        (2 | 3, _) => (Arith::Binary(pick(random, &[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor])), &[ty, ty]),
        (_, Type::Pred) => (Arith::Compare(pick(random, Condition::ALL)), &[other, other]),
        (4, _) => (Arith::Unary(pick(random, &[UnaryOp::Neg, UnaryOp::Abs])), &[ty]),
        (5 | 6, _) => (Arith::Shift(pick(random, ShiftOp::ALL)), &[ty, Type::I32]),
        (7..10, _) => match Arith::resize(sign, other, ty) {
            Some(op) => (op, &[other]),
            None => (Arith::Extend(sign), &[Type::Pred]),
        },
        (10, Type::I32) if random.bool() => (Arith::High, &[Type::I64]),
        (10, Type::I32) => (Arith::BitExtract(sign), &[ty; 3]),
        (10, Type::I64) => (Arith::Concat, &[Type::I32; 2]),
        (11, _) => (Arith::Binary(pick(random, &[BinaryOp::Add, BinaryOp::Sub, BinaryOp::Mul])), &[ty, ty]),
        _ => (Arith::Binary(pick(random, BinaryOp::ALL)), &[ty, ty]),
    };
    let args: Vec<Value> =
        operands.iter().map(|&ty| expression(builder, random, made, ty, depth - 1)).collect();
    made.push(builder.value(op, &args, ty));
    made[made.len() - 1]
}

/// The result, or `None` after a division by zero. Checks the known bits of each value on the way.
fn run(func: &Function, inputs: &[u64]) -> Option<u64> {
    use BinaryOp::*;
    let known = KnownBits::compute(func);
    let mut bits = SecondaryMap::<Value, u64>::new();
    func.params().iter().zip(inputs).for_each(|(&param, &input)| bits[param] = input);
    for inst in func.live_insts().map(|inst| &func[inst]) {
        let Op::Arith(op) = inst.op else { panic!("not arithmetic") };
        let args: Vec<u64> = inst.args.iter().map(|&arg| func.as_const(arg).unwrap_or(bits[arg])).collect();
        if matches!(op, Arith::Binary(SDiv | UDiv | SRem | URem)) && args[1] == 0 {
            return None;
        }
        let (result, ty) = (inst.results[0], func.ty(inst.results[0]));
        let value = evaluate(op, &args, func.ty(inst.args[0]), ty);
        let (claimed, actual) = (known.get(func, result), analysis::Bits::constant(ty, value));
        let holds = value & claimed.zeros == 0 && !value & claimed.ones == 0 && value <= claimed.max;
        assert!(
            holds && actual.signed_width <= claimed.signed_width,
            "{result} = {value:#x} is not {claimed:x?} in\n{func}"
        );
        bits[result] = value;
    }
    let result = func[func.entry()].terminator.operands()[0];
    Some(func.as_const(result).unwrap_or(bits[result]))
}

fn function(body: impl FnOnce(&mut Builder, Vec<Value>) -> Value) -> Function {
    let mut func = Function::new("f", Loc::NONE);
    let entry = func.append_block();
    let params = Type::ALL.iter().map(|&ty| func.append_param(entry, ty)).collect();
    let result = body(&mut Builder::new(&mut func, entry), params);
    func.returns = vec![func.ty(result)];
    func[entry].terminator = Terminator::Return([result][..].into());
    func
}

fn assert_same_after_simplifying(original: &Function, random: &mut Rng) -> Function {
    let mut simplified = original.clone();
    passes::simplify(&mut simplified);
    passes::lower_divisions(&mut simplified, |_| true);
    verify::function(&simplified).unwrap();
    for _ in 0..12 {
        let inputs: Vec<u64> = Type::ALL.iter().map(|&ty| number(random, ty)).collect();
        if let Some(expected) = run(original, &inputs) {
            assert_eq!(run(&simplified, &inputs), Some(expected), "on {inputs:x?}\n{original}\n{simplified}");
        }
    }
    simplified
}

#[test]
fn random_expressions_keep_their_value() {
    let mut random = Rng::with_seed(1);
    let count = if std::env::var_os("PISAC_EXHAUSTIVE").is_some() { 3_000_000 } else { 60_000 };
    for _ in 0..count {
        let (ty, depth) = (pick(&mut random, Type::ALL), random.u32(2..5));
        let func = function(|builder, mut made| expression(builder, &mut random, &mut made, ty, depth));
        assert_same_after_simplifying(&func, &mut random);
    }
}

#[test]
fn divisions_by_constants_become_exact_multiplications() {
    let mut random = Rng::with_seed(2);
    for _ in 0..20_000 {
        let (ty, op) = (pick(&mut random, &INTEGERS), pick(&mut random, &BinaryOp::ALL[7..11]));
        let divisor = number(&mut random, ty).max(1);
        let func = function(|builder, params| builder.binary_imm(op, params[ty as usize], divisor));
        let simplified = assert_same_after_simplifying(&func, &mut random).to_string();
        assert!(
            func.to_string().contains(op.word())
                && !simplified.contains("div")
                && !simplified.contains("rem")
        );
    }
}
