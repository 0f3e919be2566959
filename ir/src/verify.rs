//! Checks the invariants that every pass may assume and must keep.
//!
//! - The layout lists each reachable block once, and no other. The entry has no predecessor.
//! - Every edge goes forward in the layout, or back to a header that dominates its source. The
//!   blocks of a loop are contiguous.
//! - Each value is defined once, by the block or instruction that its [`Def`] names, and that
//!   definition dominates its uses.
//! - Operands, results, edge arguments and returned values have the types that [`Op`] lists.

use std::fmt;

use cranelift_entity::packed_option::PackedOption;
use cranelift_entity::{EntitySet, SecondaryMap};

use crate::Type::{I16, I32, I64, Pred};
use crate::analysis::Flow;
use crate::{
    Arith, Atomic, AtomicOp, BinaryOp, Block, Def, Function, InstData, Module, Op, Primitive, Reduction,
    Rounding, Space, Terminator, Type, UnaryOp, Value,
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation(String);

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Violation {}

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        if !$holds {
            return Err(format!($($message)*));
        }
    };
}

pub fn module(module: &Module) -> Result<(), Violation> {
    module.functions.values().try_for_each(|func| {
        function(func)?;
        references(module, func).map_err(|message| Violation(format!("@{}: {message}", func.name)))
    })
}

/// Checks all but the references to the rest of the module.
pub fn function(func: &Function) -> Result<(), Violation> {
    layout(func)
        .and_then(|flow| definitions(func, &flow))
        .and_then(|()| types(func))
        .map_err(|message| Violation(format!("@{}: {message}", func.name)))
}

fn layout(func: &Function) -> Result<Flow, String> {
    require!(!func.layout.is_empty(), "there is no block");
    let mut listed = EntitySet::new();
    for &block in &func.layout {
        require!(listed.insert(block), "{block} is in the layout twice");
    }
    for target in func.layout.iter().flat_map(|&block| func[block].terminator.successors()) {
        require!(listed.contains(target), "{target} is not in the layout");
        require!(target != func.entry(), "the entry has a predecessor");
    }
    let flow = Flow::compute(func);
    for (position, &block) in func.layout.iter().enumerate() {
        require!(flow.dominators.is_reachable(block), "{block} is unreachable");
        for &target in flow.cfg.successors(block) {
            let fine = flow.cfg.position(target) > position || flow.dominators.dominates(target, block);
            require!(fine, "the edge from {block} back to {target} closes no natural loop");
        }
    }
    for &block in &func.layout {
        let own = flow.loops.innermost(block);
        for this in own.into_iter().chain(own.and_then(|this| flow.loops.parent(this))) {
            require!(flow.loops.contains(this, block), "{block} lies apart from its loop");
        }
    }
    Ok(flow)
}

fn definitions(func: &Function, flow: &Flow) -> Result<(), String> {
    let mut home = SecondaryMap::<Value, PackedOption<Block>>::new();
    for &block in &func.layout {
        let define = |home: &mut SecondaryMap<_, PackedOption<_>>, value: Value, def| {
            require!(func.def(value) == def && home[value].is_none(), "{value} has two definitions");
            home[value] = block.into();
            Ok(())
        };
        let read = |home: &SecondaryMap<_, PackedOption<_>>, value: Value| {
            let defined = home[value].expand().is_some_and(|home| flow.dominators.dominates(home, block));
            require!(defined || func.is_immediate(value), "{value} does not dominate its use in {block}");
            Ok(())
        };
        func[block].params.iter().try_for_each(|&param| define(&mut home, param, Def::Param(block)))?;
        for &inst in &func[block].insts {
            func[inst].args.iter().try_for_each(|&arg| read(&home, arg))?;
            func[inst].results.iter().try_for_each(|&result| define(&mut home, result, Def::Result(inst)))?;
        }
        func[block].terminator.uses().try_for_each(|arg| read(&home, arg))?;
    }
    Ok(())
}

fn types_of(func: &Function, values: &[Value]) -> Vec<Type> {
    values.iter().map(|&value| func.ty(value)).collect()
}

fn types(func: &Function) -> Result<(), String> {
    let signature = !func.params().is_empty() || !func.returns.is_empty();
    require!(func.kernel.is_none() || !signature, "a kernel has block parameters or results");
    for &block in &func.layout {
        for &inst in &func[block].insts {
            let data = &func[inst];
            let (args, results) = (types_of(func, &data.args), types_of(func, &data.results));
            require!(
                is_typed(data.op, &args, &results),
                "in {block}, `{}` cannot take {args:?} to {results:?}",
                data.op
            );
        }
        let terminator = &func[block].terminator;
        let expected: &[Type] = match terminator {
            Terminator::Jump(_) => &[],
            Terminator::Branch(..) => &[Pred],
            Terminator::Return(_) => &func.returns,
        };
        require!(types_of(func, terminator.operands()) == expected, "{block} must end with {expected:?}");
        for edge in terminator.edges() {
            let fits = types_of(func, &edge.args) == types_of(func, &func[edge.target].params);
            require!(fits, "the arguments from {block} do not fit {}", edge.target);
        }
    }
    Ok(())
}

fn is_typed(op: Op, args: &[Type], results: &[Type]) -> bool {
    let is = |expected_args: &[Type], expected: &[Type]| args == expected_args && results == expected;
    let elements = |types: &[Type]| match types {
        [] | [Pred] => false,
        [_] => true,
        [first, ..] => {
            *first != Pred && types.iter().all(|ty| ty == first) && first.bytes() as usize * types.len() <= 32
        }
    };
    match op {
        Op::Arith(arith) => matches!(results, &[result] if is_arith_typed(arith, args, result)),
        Op::Packed(arith) => {
            let halves =
                if matches!(arith, Arith::Shift(_)) { vec![I16, I32] } else { vec![I16; args.len()] };
            matches!(arith, Arith::Binary(_) | Arith::Shift(_) | Arith::Float(..))
                && is(&vec![I32; args.len()], &[I32])
                && is_arith_typed(arith, &halves, I16)
        }
        Op::Special(special) => is(&[], &[special.ty()]),
        Op::GlobalAddress(_) | Op::FunctionAddress(_) => is(&[], &[I64]),
        Op::SharedAddress(_) | Op::SlotAddress(_) | Op::ActiveMask => is(&[], &[I32]),
        Op::ToGeneric(space) => space != Space::Generic && is(&[space.address_type()], &[I64]),
        Op::FromGeneric(space) => space != Space::Generic && is(&[I64], &[space.address_type()]),
        Op::IsSpace(space) => space <= Space::Global && is(&[I64], &[Pred]),
        Op::LoadParam(_) => args == [I32] && elements(results),
        Op::Load(space) => args == [space.address_type()] && elements(results),
        Op::Store(space) => {
            args.first() == Some(&space.address_type()) && elements(&args[1..]) && results.is_empty()
        }
        Op::Atomic(atomic) => is_atomic_typed(atomic, args, results),
        Op::Fence(..) | Op::Barrier => is(&[], &[]),
        Op::FirstLane => is(&[I32], &[I32]),
        Op::Shuffle(..) => is(&[I32; 3], &[I32]),
        Op::Reduce(Reduction::Int(_)) => is(&[I16, I32], &[I16]) || is(&[I32, I32], &[I32]),
        Op::Reduce(Reduction::Float(_, format)) => is(&[format.ty(), I32], &[format.ty()]),
        Op::Call(_) => true,
        Op::Intrinsic(intrinsic) => intrinsic.is_typed(args, results),
        Op::CallIndirect => args.first() == Some(&I64),
    }
}

fn is_atomic_typed(atomic: Atomic, args: &[Type], results: &[Type]) -> bool {
    let Some((&address, operands)) = args.split_first() else { return false };
    let datum = if atomic.op == AtomicOp::Store { operands } else { results };
    let (count, sized) = match atomic.op {
        AtomicOp::Load => (0, datum == [I64, I64]),
        AtomicOp::Store | AtomicOp::Exchange => (1, datum == [I64, I64]),
        AtomicOp::CompareExchange => (2, datum == [I64, I64]),
        AtomicOp::FloatCompareExchange(_) => (2, false),
        _ => (1, false),
    };
    address == atomic.space.address_type()
        && (sized || matches!(datum, [I16 | I32 | I64]))
        && operands == datum.repeat(count)
        && results.is_empty() == (atomic.op == AtomicOp::Store)
}

fn is_arith_typed(arith: Arith, args: &[Type], result: Type) -> bool {
    let Some(&first) = args.first() else { return false };
    let all = |count: usize, ty: Type| args.len() == count && args.iter().all(|&arg| arg == ty);
    match arith {
        Arith::Unary(UnaryOp::Not) => all(1, result),
        Arith::Unary(UnaryOp::Neg | UnaryOp::Abs) => all(1, result) && result != Pred,
        Arith::Unary(_) => all(1, I32) && result == I32,
        Arith::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => all(2, result),
        Arith::Binary(_) => all(2, result) && result != Pred,
        Arith::Shift(_) => args == [result, I32] && result != Pred,
        Arith::Compare(_) => all(2, first) && first != Pred && result == Pred,
        Arith::Select => args == [Pred, result, result],
        Arith::Extend(_) => args.len() == 1 && first < result,
        Arith::Truncate => args.len() == 1 && first > result && result != Pred,
        Arith::High => args.len() == 1 && first.bits() == 2 * result.bits(),
        Arith::Concat => all(2, first) && 2 * first.bits() == result.bits(),
        Arith::BitInsert => all(4, I32) && result == I32,
        Arith::BitTable(_) => all(3, result) && result >= I32,
        Arith::BitExtract(_) | Arith::Funnel(_) | Arith::Dot4(..) => all(3, I32) && result == I32,
        Arith::Float(op, mode) => {
            all(op.arity(), result)
                && result == mode.format.ty()
                && (op.rounds() || mode.rounding == Rounding::NearestEven)
        }
        Arith::FloatCompare(_, format) => all(2, format.ty()) && result == Pred,
        Arith::FloatToInt(format, ..) => all(1, format.ty()) && result != Pred,
        Arith::IntToFloat(format, ..) => args.len() == 1 && first != Pred && result == format.ty(),
        Arith::FloatConvert { from, to, .. } => all(1, from.ty()) && result == to.ty() && first != result,
        Arith::Primitive(Primitive::Scale, format) => args == [format.ty(), I32] && result == format.ty(),
        Arith::Primitive(op, format) => all(op.arity(), format.ty()) && result == op.result_type(format),
    }
}

fn references(module: &Module, func: &Function) -> Result<(), String> {
    for inst in func.live_insts() {
        let InstData { op, args, results, .. } = &func[inst];
        let sound = match *op {
            Op::GlobalAddress(global) => module.globals.is_valid(global),
            Op::SharedAddress(shared) => module.shared.is_valid(shared),
            Op::SlotAddress(slot) => func.slots.is_valid(slot),
            Op::FunctionAddress(target) => module.functions.is_valid(target),
            Op::LoadParam(index) => {
                func.kernel.as_ref().is_some_and(|kernel| (index as usize) < kernel.params.len())
            }
            Op::Call(callee) => module.functions.get(callee).is_some_and(|callee| {
                callee.kernel.is_none()
                    && !callee.layout.is_empty()
                    && types_of(callee, callee.params()) == types_of(func, args)
                    && callee.returns == types_of(func, results)
            }),
            _ => true,
        };
        require!(sound, "`{op}` does not fit what it refers to");
    }
    Ok(())
}
