//! Runs every expansion, for three kinds of target, against the evaluator.

mod collective;
mod inputs;
mod machine;

use pisac_ir::eval::{evaluate, evaluate_packed, from_f64, to_f64};
use pisac_ir::{
    Arith, BinaryOp, Builder, Condition, Denormals, Direction, FloatCondition, FloatMode, FloatOp, Format,
    Function, Loc, Op, Primitive, Rounding, ShiftOp, Sign, Terminator, Type, UnaryOp, Value,
};
use rayon::prelude::*;

use self::inputs::Inputs;
use self::machine::{Machine, run};

const INTEGERS: [Type; 4] = [Type::I8, Type::I16, Type::I32, Type::I64];

fn exhaustive() -> bool {
    std::env::var_os("PISAC_EXHAUSTIVE").is_some_and(|value| value == "1")
}

/// A function of `params`, with only what `machine` has.
fn expanded(
    machine: Machine,
    params: &[Type],
    body: impl FnOnce(&mut Builder, &[Value]) -> Value,
) -> Function {
    let mut func = Function::new("f", Loc::NONE);
    let block = func.append_block();
    let params: Vec<Value> = params.iter().map(|&ty| func.append_param(block, ty)).collect();
    let mut builder = Builder::new(&mut func, block);
    let result = body(&mut builder, &params);
    builder.terminate(Terminator::Return([result][..].into()));
    func.returns = vec![func.ty(result)];
    super::function(&mut func, &machine).unwrap();
    assert!(func.live_insts().all(|inst| !super::lacks(&machine, &func, inst)));
    func
}

#[derive(Debug)]
struct Form {
    op: Arith,
    params: Vec<Type>,
    result: Type,
}

impl Form {
    fn new(op: Arith, params: &[Type], result: Type) -> Self {
        Self { op, params: params.to_vec(), result }
    }

    fn float(op: FloatOp, mode: FloatMode) -> Self {
        Self::new(Arith::Float(op, mode), &vec![mode.format.ty(); op.arity()], mode.format.ty())
    }

    fn operand_format(&self) -> Option<Format> {
        match self.op {
            Arith::Float(_, FloatMode { format, .. })
            | Arith::FloatCompare(_, format)
            | Arith::FloatToInt(format, ..)
            | Arith::FloatConvert { from: format, .. } => Some(format),
            _ => None,
        }
    }

    fn admits(&self, args: &[u64], actual: u64) -> bool {
        use FloatOp::*;
        let expected = evaluate(self.op, args, self.params[0], self.result);
        match self.op {
            _ if actual == expected => true,
            Arith::Binary(BinaryOp::SDiv | BinaryOp::UDiv | BinaryOp::SRem | BinaryOp::URem) => args[1] == 0,
            Arith::Float(Neg | Flush | ClampFinite | Abs, _) => false,
            Arith::FloatConvert { from: Format::Bf16, to, .. } => to.is_nan(expected) && to.is_nan(actual),
            Arith::Float(_, FloatMode { format, .. }) | Arith::FloatConvert { to: format, .. }
                if format.is_nan(expected) =>
            {
                format.is_nan(actual) && actual & format.quiet_bit() != 0
            }
            Arith::Float(op, mode) if op.is_approximate() => within_bound(op, mode, args, actual),
            _ => false,
        }
    }

    fn check(&self, samples: usize) {
        let every_input = exhaustive() && self.params.len() == 1 && self.params[0] <= Type::I16;
        let samples = if exhaustive() { 100 * samples } else { samples };
        for machine in Machine::ALL {
            let func =
                expanded(machine, &self.params, |builder, args| builder.value(self.op, args, self.result));
            let mut inputs = Inputs::default();
            for index in 0..if every_input { 1 << self.params[0].bits() } else { samples as u64 } {
                let args = if every_input {
                    vec![index]
                } else {
                    inputs.operands(self.operand_format(), &self.params)
                };
                let actual = run(&func, &args, &mut inputs.random);
                let expected = || evaluate(self.op, &args, self.params[0], self.result);
                assert!(
                    self.admits(&args, actual),
                    "{machine:?} {self:?} {args:x?}: {actual:x}, not {:x}",
                    expected()
                );
            }
        }
    }
}

fn check_all(forms: Vec<Form>, samples: usize) {
    forms.par_iter().for_each(|form| form.check(samples));
}

/// Whether `actual` is within PISA's bound for `op`.
fn within_bound(op: FloatOp, mode: FloatMode, args: &[u64], actual: u64) -> bool {
    use FloatOp::*;
    let format = mode.format;
    let flush =
        |bits| evaluate(Arith::Float(Flush, FloatMode::ieee(format)), &[bits], format.ty(), format.ty());
    let flushes = mode.denormals == Denormals::Flush;
    let operand = |bits: u64| to_f64(format, if flushes { flush(bits) } else { bits });
    let (x, got) = (operand(args[0]), to_f64(format, actual));
    let (exact, ulps) = match op {
        FastDiv if format.ty() == Type::I16 => (x / operand(args[1]), 0.5),
        // A `df` reference is itself half an ULP off.
        FastDiv => (x / operand(args[1]), if format == Format::F32 { 2.5 } else { 1.5 }),
        Rsqrt if format == Format::F64 => {
            let root = x * got;
            let relative = (root.mul_add(got, -1.0) + x.mul_add(got, -root) * got) / 2.0;
            return relative.abs() * got <= got.next_up() - got;
        }
        FastSqrt => (x.sqrt(), 1.0),
        Rsqrt => (x.sqrt().recip(), 1.0),
        Rcp => (x.recip(), 1.0),
        Log2 => (x.log2(), 1.0),
        Exp2 => (x.exp2(), 2.0),
        Sin => (x.sin(), 2.0),
        Cos => (x.cos(), 2.0),
        _ => (x.tanh(), 2.0),
    };
    let smallest_normal = to_f64(format, format.smallest_normal());
    let binade = f64::from_bits(exact.to_bits() & Format::F64.infinity()).max(smallest_normal);
    let mut bound = ulps * binade / 2f64.powi(format.fraction_bits() as i32);
    if op == Log2 && (0.5..1.5).contains(&x) {
        bound = bound.max(2f64.powi(-23));
    }
    if exact == 0.0 || exact.is_infinite() || got.is_sign_negative() != exact.is_sign_negative() {
        actual == from_f64(format, exact)
    } else if got.is_infinite() {
        exact.abs() + bound >= to_f64(format, format.infinity() - 1)
    } else if flushes && got.abs() < smallest_normal {
        got == 0.0 && exact.abs() - bound < smallest_normal
    } else {
        (got - exact).abs() <= bound
    }
}

fn float_forms(ops: impl Fn(FloatOp, Format) -> bool) -> Vec<Form> {
    let mut forms = Vec::new();
    for (&op, &format) in
        FloatOp::ALL.iter().flat_map(|op| Format::ALL.iter().map(move |format| (op, format)))
    {
        for &rounding in
            Rounding::ALL.iter().take(if op.rounds() { 5 } else { 1 }).filter(|_| ops(op, format))
        {
            forms.extend(
                Denormals::ALL
                    .iter()
                    .map(|&denormals| Form::float(op, FloatMode { format, rounding, denormals })),
            );
        }
    }
    forms
}

#[test]
fn integer_operations() {
    let word = Type::I32;
    let mut forms = vec![
        Form::new(Arith::BitInsert, &[word; 4], word),
        Form::new(Arith::Select, &[Type::Pred; 3], Type::Pred),
    ];
    for ty in INTEGERS {
        let unary = UnaryOp::ALL.iter().filter(|&&op| ty == word || op <= UnaryOp::Abs);
        forms.extend(unary.map(|&op| Form::new(Arith::Unary(op), &[ty], ty)));
        forms.extend(BinaryOp::ALL.iter().map(|&op| Form::new(Arith::Binary(op), &[ty; 2], ty)));
        forms.extend(ShiftOp::ALL.iter().map(|&op| Form::new(Arith::Shift(op), &[ty, word], ty)));
        forms.extend(Condition::ALL.iter().map(|&op| Form::new(Arith::Compare(op), &[ty; 2], Type::Pred)));
        forms.push(Form::new(Arith::Select, &[Type::Pred, ty, ty], ty));
    }
    for pair in INTEGERS.windows(2) {
        forms.extend([
            Form::new(Arith::High, &[pair[1]], pair[0]),
            Form::new(Arith::Concat, &[pair[0]; 2], pair[1]),
        ]);
    }
    for &sign in Sign::ALL {
        forms.extend(Type::ALL[..4].iter().map(|&ty| Form::new(Arith::Extend(sign), &[ty], Type::I64)));
        forms.push(Form::new(Arith::BitExtract(sign), &[word; 3], word));
        forms.extend(Sign::ALL.iter().map(|&other| Form::new(Arith::Dot4(sign, other), &[word; 3], word)));
    }
    forms.extend(
        Direction::ALL.iter().map(|&direction| Form::new(Arith::Funnel(direction), &[word; 3], word)),
    );
    check_all(forms, 400);
    check_all((0..=255).map(|table| Form::new(Arith::BitTable(table), &[word; 3], word)).collect(), 4);
}

#[test]
fn exact_float_operations() {
    let mut forms = float_forms(|op, _| !op.is_approximate());
    for &format in Format::ALL {
        let compare =
            |&condition| Form::new(Arith::FloatCompare(condition, format), &[format.ty(); 2], Type::Pred);
        forms.extend(FloatCondition::ALL.iter().map(compare));
    }
    check_all(forms, 400);
}

#[test]
fn approximate_functions() {
    let defined =
        |op: FloatOp, format| op.is_approximate() && (format != Format::F64 || op <= FloatOp::Rsqrt);
    check_all(float_forms(defined), 1000);
}

#[test]
fn conversions() {
    let mut forms = Vec::new();
    for (&format, &rounding) in
        Format::ALL.iter().flat_map(|format| Rounding::ALL.iter().map(move |r| (format, r)))
    {
        for (ty, &sign) in INTEGERS.into_iter().flat_map(|ty| Sign::ALL.iter().map(move |sign| (ty, sign))) {
            forms.push(Form::new(Arith::FloatToInt(format, sign, rounding), &[format.ty()], ty));
            forms.push(Form::new(Arith::IntToFloat(format, sign, rounding), &[ty], format.ty()));
        }
        let wanted = |to: &&Format| {
            to.ty() < format.ty() || to.ty() > format.ty() && rounding == Rounding::NearestEven
        };
        let convert = |&to: &Format| {
            Form::new(Arith::FloatConvert { from: format, to, rounding }, &[format.ty()], to.ty())
        };
        forms.extend(Format::ALL.iter().filter(wanted).map(convert));
    }
    check_all(forms, 300);
}

#[test]
fn packed_operations() {
    let float = |op| Arith::Float(op, FloatMode::ieee(Format::Bf16));
    let ops = [
        Arith::Binary(BinaryOp::SMin),
        Arith::Shift(ShiftOp::RightSigned),
        float(FloatOp::Neg),
        float(FloatOp::Abs),
    ];
    for (op, arity) in ops.into_iter().zip([2, 2, 1, 1]) {
        let params = vec![Type::I32; arity];
        let func = expanded(Machine::Minimal, &params, |builder, args| {
            builder.value(Op::Packed(op), args, Type::I32)
        });
        let mut inputs = Inputs::default();
        for _ in 0..200 {
            let args = inputs.operands(None, &params);
            assert_eq!(run(&func, &args, &mut inputs.random), evaluate_packed(op, &args), "{op:?} {args:x?}");
        }
    }
}

/// Expansions look at what their operands are: constants, extensions, and steps that they can skip.
#[test]
fn special_operands() {
    let mut inputs = Inputs::default();
    let single = FloatMode::ieee(Format::F32);
    for machine in Machine::ALL {
        for _ in 0..200 {
            let form = Form::float(FloatOp::FastDiv, single);
            let args = inputs.operands(Some(Format::F32), &form.params);
            let func = expanded(machine, &[Type::I32], |builder, params| {
                let divisor = builder.constant(Type::I32, args[1]);
                builder.float(FloatOp::FastDiv, single, &[params[0], divisor])
            });
            assert!(form.admits(&args, run(&func, &args[..1], &mut inputs.random)), "{machine:?} {args:x?}");
        }
        let mut chains = Vec::new();
        for &sign in Sign::ALL {
            chains.push([
                Form::new(Arith::Extend(sign), &[Type::I32], Type::I64),
                Form::new(Arith::Binary(BinaryOp::Mul), &[Type::I64; 2], Type::I64),
            ]);
        }
        for (&rounding, to) in Rounding::ALL.iter().flat_map(|r| [(r, Format::F16), (r, Format::Bf16)]) {
            let convert = Arith::FloatConvert { from: Format::F32, to, rounding };
            chains.push([Form::float(FloatOp::Flush, single), Form::new(convert, &[Type::I32], Type::I16)]);
        }
        chains.extend(
            [FloatOp::Add, FloatOp::Max]
                .map(|op| [Form::float(FloatOp::Abs, single), Form::float(op, single)]),
        );
        let flushing = |op, format| {
            Form::float(op, FloatMode { denormals: Denormals::Flush, ..FloatMode::ieee(format) })
        };
        let formats = [Format::F16, Format::Bf16];
        chains.extend(
            formats.map(|format| [flushing(FloatOp::Neg, Format::Bf16), flushing(FloatOp::Add, format)]),
        );
        for [first, second] in chains {
            let params = vec![first.params[0]; second.params.len()];
            let func = expanded(machine, &params, |builder, args| {
                let args: Vec<Value> =
                    args.iter().map(|&arg| builder.value(first.op, &[arg], first.result)).collect();
                builder.value(second.op, &args, second.result)
            });
            for _ in 0..300 {
                let args = inputs.operands(first.operand_format(), &params);
                let between: Vec<u64> =
                    args.iter().map(|&arg| evaluate(first.op, &[arg], params[0], first.result)).collect();
                assert!(
                    second.admits(&between, run(&func, &args, &mut inputs.random)),
                    "{first:?} {second:?} {args:x?}"
                );
            }
        }
    }
}

#[test]
fn a_running_maximum_quiets_only_what_enters_it() {
    use pisac_ir::Edge;
    for (starts_unknown, expected) in [(false, 2), (true, 3)] {
        let func = expanded(Machine::Gpu, &[Type::I32, Type::Pred], |builder, args| {
            let [header, exit] = [(); 2].map(|()| builder.func.append_block());
            let running = builder.func.append_param(header, Type::I32);
            let start = if starts_unknown { args[0] } else { builder.i32(0) };
            builder.terminate(Terminator::Jump(Edge::new(header, &[start])));
            builder.block = header;
            let next = builder.float(FloatOp::Max, FloatMode::ieee(Format::F32), &[running, args[0]]);
            builder
                .terminate(Terminator::Branch(args[1], [Edge::new(header, &[next]), Edge::new(exit, &[])]));
            builder.block = exit;
            next
        });
        let maximum = Op::Arith(Arith::Primitive(Primitive::MaxNum, Format::F32));
        assert_eq!(func.live_insts().filter(|&inst| func[inst].op == maximum).count(), expected);
    }
}
