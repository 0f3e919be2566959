//! Model targets, whose estimates are as bad as their descriptions allow.

use cranelift_entity::SecondaryMap;
use fastrand::Rng;
use pisac_ir::eval::{evaluate, from_f64, to_f64};
use pisac_ir::{
    Arith, Atomic, AtomicOp, BinaryOp, Denormals, FloatOp, Format, Function, Op, Primitive, Reduction,
    Rounding, Sign, Terminator, Type, UnaryOp, Value,
};

use crate::expand::Target;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// Only what every target must have.
    Minimal,
    /// With the primitives of an AMD GPU.
    Gpu,
    /// With those of SVE.
    Vector,
}

impl Machine {
    pub const ALL: [Self; 3] = [Self::Minimal, Self::Gpu, Self::Vector];
}

impl Target for Machine {
    fn has(&self, op: Arith, operand: Type, result: Type) -> bool {
        use {BinaryOp::*, Format::*, Type::*};
        let nearest = Rounding::NearestEven;
        match op {
            Arith::Unary(UnaryOp::Not) => result == Pred,
            Arith::Unary(op) => {
                matches!(op, UnaryOp::CountOnes | UnaryOp::FirstBitHigh | UnaryOp::ReverseBits)
            }
            Arith::Binary(And | Or | Xor) => matches!(result, Pred | I32),
            Arith::Binary(Mul | UMulHigh) => result == I32,
            Arith::Binary(SDiv | UDiv | SMax) => *self == Self::Vector && result >= I32,
            Arith::Binary(Add | Sub) | Arith::Shift(_) | Arith::Compare(_) => operand >= I32,
            Arith::Select => (I8..=I32).contains(&result),
            Arith::Extend(_) => result <= I32,
            Arith::Truncate => true,
            Arith::High => operand == I64,
            Arith::Concat => result == I64,
            Arith::Dot4(first, second) => match self {
                Self::Minimal => false,
                Self::Gpu => first == second,
                Self::Vector => first == Sign::Unsigned,
            },
            Arith::Float(op, mode) if mode.format >= F32 && mode.denormals == Denormals::Keep => match op {
                FloatOp::Add | FloatOp::Mul | FloatOp::Fma | FloatOp::Round => {
                    mode.rounding != Rounding::NearestAway
                }
                FloatOp::Div => mode.rounding == nearest,
                FloatOp::Sqrt => mode.rounding == nearest && *self != Self::Gpu,
                FloatOp::Min | FloatOp::Max => *self == Self::Minimal,
                _ => false,
            },
            Arith::FloatCompare(_, format) => format >= F32,
            Arith::FloatToInt(format, _, rounding) => {
                format >= F32 && result == I32 && rounding == Rounding::Zero
            }
            Arith::IntToFloat(format, _, rounding) => format >= F32 && operand == I32 && rounding == nearest,
            Arith::FloatConvert { from, to, rounding } => {
                rounding == nearest && matches!((from, to), (F32, F16 | F64) | (F16 | F64, F32))
            }
            Arith::Primitive(op, format) => match op {
                Primitive::Magnitude | Primitive::MinNum | Primitive::MaxNum | Primitive::Scale => {
                    *self != Self::Minimal
                }
                Primitive::NarrowToOdd | Primitive::RsqrtSeed => *self == Self::Vector,
                _ => *self == Self::Gpu && (format == F32 || op == Primitive::RsqrtEstimate),
            },
            _ => false,
        }
    }

    fn has_packed(&self, _: Arith) -> bool {
        false
    }

    fn has_reduction(&self, reduction: Reduction, ty: Type) -> bool {
        matches!(reduction, Reduction::Int(_)) && ty == Type::I32
    }

    fn has_atomic(&self, atomic: Atomic, ty: Type) -> bool {
        let least = if *self == Self::Vector { Type::I16 } else { Type::I32 };
        matches!(atomic.op, AtomicOp::Load | AtomicOp::Store)
            || atomic.op == AtomicOp::CompareExchange && ty >= least
    }
}

/// Moves the correctly rounded `result` of an estimate to one end of its error bound.
fn worsen(op: Primitive, format: Format, operand: u64, result: u64, upward: bool) -> u64 {
    let (x, nearest) = (to_f64(format, operand), to_f64(format, result));
    if nearest == 0.0 || !nearest.is_finite() {
        return result;
    }
    let off_by = |error: f64| from_f64(format, nearest * if upward { 1.0 + error } else { 1.0 - error });
    let exact = match op {
        Primitive::RsqrtSeed => return off_by(2f64.powi(-8)),
        _ if format == Format::F64 => return off_by(2f64.powi(-23)),
        Primitive::RcpEstimate => x.recip(),
        Primitive::RsqrtEstimate => x.sqrt().recip(),
        Primitive::SqrtEstimate => x.sqrt(),
        Primitive::Exp2Estimate => x.exp2(),
        _ => x.log2(),
    };
    let neighbour = if upward { result + 1 } else { result - 1 };
    let ulp = f64::from_bits(exact.to_bits() & Format::F64.infinity()) * f64::from(f32::EPSILON);
    let moved = to_f64(format, neighbour);
    if (moved - exact).abs() <= ulp && (moved as f32).is_normal() { neighbour } else { result }
}

/// Runs a function of arithmetic and branches.
pub fn run(func: &Function, args: &[u64], random: &mut Rng) -> u64 {
    let mut values = SecondaryMap::<Value, u64>::with_capacity(func.values.len());
    let read = |values: &SecondaryMap<Value, u64>, list: &[Value]| -> Vec<u64> {
        list.iter().map(|&value| func.as_const(value).unwrap_or(values[value])).collect()
    };
    let (mut block, mut args) = (func.entry(), args.to_vec());
    loop {
        func[block].params.iter().zip(&args).for_each(|(&param, &bits)| values[param] = bits);
        for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
            let Op::Arith(op) = inst.op else { panic!("{:?} is not arithmetic", inst.op) };
            let operands = read(&values, &inst.args);
            let result = evaluate(op, &operands, func.ty(inst.args[0]), func.ty(inst.results[0]));
            values[inst.results[0]] = match op {
                Arith::Primitive(op, format) if op.is_approximate() => {
                    worsen(op, format, operands[0], result, random.bool())
                }
                _ => result,
            };
        }
        let edge = match &func[block].terminator {
            Terminator::Return(results) => return read(&values, results)[0],
            Terminator::Jump(edge) => edge,
            Terminator::Branch(condition, edges) => &edges[usize::from(read(&values, &[*condition]) == [0])],
        };
        (block, args) = (edge.target, read(&values, &edge.args));
    }
}
