//! Finds the `f` and `df` values that cannot be signalling NaNs.
//!
//! Hardware minima and maxima need their operands made quiet first. Most are so already, the
//! running maximum of a loop included.

use cranelift_entity::EntitySet;
use pisac_ir::{Arith, Def, FloatOp, Format, Function, Inst, Op, Primitive, Reduction, Type, Value};

#[derive(Default)]
pub struct QuietParams(EntitySet<Value>);

impl QuietParams {
    pub fn new(func: &Function) -> Self {
        let asks =
            |inst: Inst| matches!(func[inst].op, Op::Arith(Arith::Float(FloatOp::Min | FloatOp::Max, _)));
        if !func.live_insts().any(asks) {
            return Self::default();
        }
        let edges = func.layout.iter().flat_map(|&block| func[block].terminator.edges());
        let mut flows: Vec<(Value, Value)> = edges
            .flat_map(|edge| edge.args.iter().copied().zip(func[edge.target].params.iter().copied()))
            .collect();
        flows.sort_unstable();
        // Take all parameters for quiet, then spread the doubt.
        let mut quiet = Self::default();
        quiet.0.extend(flows.iter().map(|&(_, param)| param));
        let mut doubtful: Vec<Value> =
            flows.iter().filter(|&&(arg, _)| !quiet.is_quiet(func, arg)).map(|&(_, param)| param).collect();
        while let Some(param) = doubtful.pop() {
            if quiet.0.remove(param) {
                let onward = &flows[flows.partition_point(|&(arg, _)| arg < param)..];
                doubtful.extend(onward.iter().take_while(|&&(arg, _)| arg == param).map(|&(_, to)| to));
            }
        }
        quiet
    }

    pub fn is_quiet(&self, func: &Function, value: Value) -> bool {
        use FloatOp::*;
        let format = if func.ty(value) == Type::I64 { Format::F64 } else { Format::F32 };
        match func.def(value) {
            Def::Const(bits) => !format.is_nan(bits) || bits & format.quiet_bit() != 0,
            Def::Undef => true,
            Def::Param(_) => self.0.contains(value),
            Def::Result(inst) => match func[inst].op {
                Op::Arith(Arith::Float(op, _)) => {
                    op.rounds() || matches!(op, Min | Max | MinNan | MaxNan | Abs)
                }
                Op::Arith(
                    Arith::IntToFloat(..) | Arith::Primitive(Primitive::MinNum | Primitive::MaxNum, _),
                ) => true,
                Op::Shuffle(..) => {
                    let source = func[inst].args[0];
                    func.producer(source).is_none_or(|inner| !matches!(inner.op, Op::Shuffle(..)))
                        && self.is_quiet(func, source)
                }
                Op::Arith(Arith::FloatConvert { from, .. }) => from != Format::Bf16,
                Op::Reduce(Reduction::Float(..)) => true,
                _ => false,
            },
        }
    }
}
