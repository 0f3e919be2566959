//! Reductions and atomics, interpreted on a sub-group before and after expansion.

use pisac_interpreter::{Argument, Launch, Range};
use pisac_ir::{
    Atomic, AtomicOp, BinaryOp, Builder, FloatOp, Format, Function, Kernel, KernelParam, Loc, Module, Op,
    Order, Reduction, Scope, ShiftOp, Sign, Space, Special, Type, Value,
};

use super::inputs::Inputs;
use super::machine::Machine;

/// A kernel in which each work-item gives `body` the address of a buffer and its own 8 bytes of it.
fn kernel(ty: Type, body: impl FnOnce(&mut Builder, Value, Value) -> Value) -> Function {
    let mut func = Function::new("k", Loc::NONE);
    let pointee = Some(Space::Global);
    let param =
        KernelParam { name: "data".into(), offset: 0, size: 8, align: 8, pointee, pointee_align: None };
    func.kernel = Some(Kernel { params: vec![param], ..Kernel::default() });
    let block = func.append_block();
    let mut builder = Builder::new(&mut func, block);
    let zero = builder.i32(0);
    let buffer = builder.value(Op::LoadParam(0), &[zero], Type::I64);
    let lane = builder.value(Op::Special(Special::LaneId), &[], Type::I32);
    let offset = builder.shift_imm(ShiftOp::Left, lane, 3);
    let offset = builder.resize(Sign::Unsigned, offset, Type::I64);
    let own = builder.binary(BinaryOp::Add, buffer, offset);
    let operand = builder.value(Op::Load(Space::Global), &[own], ty);
    let result = body(&mut builder, buffer, operand);
    builder.inst(Op::Store(Space::Global), &[own, result], &[]);
    func
}

fn interpreted(func: &Function, lanes: u32, data: &[u64]) -> Vec<u64> {
    let mut module = Module::default();
    module.functions.push(func.clone());
    let arguments = vec![Argument::Buffer(data.iter().flat_map(|word| word.to_le_bytes()).collect())];
    let range = Range::new(&[lanes.into()], &[lanes], &[]);
    let mut launch = Launch { kernel: "k".into(), range, arguments, printf_buffer: None };
    pisac_interpreter::run(&module, &mut launch, pisac_interpreter::Options::default()).unwrap();
    let Argument::Buffer(bytes) = &launch.arguments[0] else { unreachable!() };
    bytes.chunks(8).map(|word| u64::from_le_bytes(word.try_into().unwrap())).collect()
}

/// Three work-items have a word each, and share a fourth.
fn check(original: &Function, format: Option<Format>, ty: Type) {
    let mut inputs = Inputs::default();
    let plain_nan = |words: Vec<u64>| -> Vec<u64> {
        let nan = |word: u64| format.is_some_and(|format| format.is_nan(word & ty.mask()));
        words.into_iter().map(|word| if nan(word) { word | ty.mask() } else { word }).collect()
    };
    for machine in Machine::ALL {
        let mut func = original.clone();
        crate::expand::function(&mut func, &machine).unwrap();
        assert!(func.live_insts().all(|inst| !crate::expand::lacks(&machine, &func, inst)));
        for _ in 0..20 {
            let mut data = inputs.operands(format, &[ty; 4]);
            if format.is_none() {
                data[3] = inputs.operands(None, &[Type::I64])[0];
            }
            let [before, after] = [original, &func].map(|func| plain_nan(interpreted(func, 3, &data)));
            assert_eq!(before, after, "{machine:?} {:?} {data:x?}", original.insts);
        }
    }
}

#[test]
fn reductions() {
    use {BinaryOp::*, FloatOp::*};
    let integers = [BinaryOp::Add, SMin, UMax, Xor].map(|op| (Reduction::Int(op), None));
    let floats = [Min, Max, MinNan, MaxNan].into_iter().flat_map(|op| {
        [Format::Bf16, Format::F16, Format::F32].map(|format| (Reduction::Float(op, format), Some(format)))
    });
    for (reduction, format) in integers.into_iter().chain(floats) {
        let ty = format.map_or(Type::I16, Format::ty);
        let func = kernel(ty, |builder, _, operand| {
            let members = builder.i32(u32::MAX);
            builder.value(Op::Reduce(reduction), &[operand, members], ty)
        });
        check(&func, format, ty);
    }
}

#[test]
fn contended_atomics() {
    use AtomicOp::*;
    let integers =
        [Exchange, CompareExchange, Int(BinaryOp::Sub), Int(BinaryOp::SMax), IncrementWrap, DecrementWrap]
            .into_iter()
            .flat_map(|op| [(op, None, Type::I16), (op, None, Type::I64)]);
    let floats = Format::ALL.iter().flat_map(|&format| {
        [Float(FloatOp::Add, format), Float(FloatOp::Min, format), FloatCompareExchange(format)]
            .map(|op| (op, Some(format), format.ty()))
    });
    for (op, format, ty) in integers.chain(floats) {
        let func = kernel(ty, |builder, buffer, operand| {
            let upper_half = if format.is_none() && ty == Type::I16 { 2 } else { 0 };
            let mut args = vec![builder.binary_imm(BinaryOp::Add, buffer, 24 + upper_half), operand];
            if matches!(op, CompareExchange | FloatCompareExchange(_)) {
                args.push(builder.constant(ty, 1));
            }
            let atomic = Atomic { op, space: Space::Global, order: Order::Relaxed, scope: Scope::Gpu };
            builder.value(Op::Atomic(atomic), &args, ty)
        });
        check(&func, format, ty);
    }
}
