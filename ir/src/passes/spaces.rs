//! Finds the address space of generic pointers, and accesses that space directly.
//!
//! A pointer stays in its space when an offset is added, since PISA promises nothing for arithmetic
//! that leaves the object. An offset that was itself computed from pointers proves nothing.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Substitution;
use crate::analysis::Cfg;
use crate::{
    Arith, Atomic, BinaryOp, Builder, Condition, Def, Function, Inst, InstData, Op, Sign, Space, Type, Value,
};

/// Loops nested deeper than this may leave their pointers generic.
const MAX_SWEEPS: usize = 8;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Origin {
    /// Null, undefined, or not yet reached: it agrees with anything.
    #[default]
    Any,
    /// Not computed from any known pointer.
    Plain,
    Pointer(Space),
    Mixed,
}

impl Origin {
    fn either(self, other: Self) -> Self {
        match (self, other) {
            (Self::Any, only) | (only, Self::Any) => only,
            _ if self == other => self,
            _ => Self::Mixed,
        }
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Any | Self::Plain)
    }
}

/// Returns whether anything may have changed.
pub(super) fn infer_spaces(func: &mut Function) -> bool {
    let is_generic = |op| {
        matches!(op, Op::ToGeneric(_) | Op::FromGeneric(_) | Op::IsSpace(_))
            || op.space() == Some(Space::Generic)
    };
    if !func.live_insts().any(|inst| is_generic(func[inst].op)) {
        return false;
    }
    let cfg = Cfg::compute(func);
    let mut spaces = Spaces::default();
    if !(0..MAX_SWEEPS).any(|_| !spaces.sweep(func, &cfg)) {
        spaces = Spaces::default();
    }
    spaces.rewrite(func, &cfg);
    true
}

#[derive(Default)]
struct Spaces {
    origins: SecondaryMap<Value, Origin>,
    /// The 32-bit address that goes with each private or shared pointer.
    specific: SecondaryMap<Value, PackedOption<Value>>,
    replaced: Substitution,
}

impl Spaces {
    fn origin(&self, func: &Function, value: Value) -> Origin {
        match func.def(value) {
            Def::Const(1..) => Origin::Plain,
            _ => self.origins[value],
        }
    }

    /// Returns whether anything changed.
    fn sweep(&mut self, func: &Function, cfg: &Cfg) -> bool {
        let mut changed = false;
        for &block in &func.layout {
            for (index, &param) in func[block].params.iter().enumerate() {
                let arriving =
                    cfg.incoming(block).iter().map(|edge| self.origin(func, edge.get(func).args[index]));
                let origin = arriving.reduce(Origin::either).unwrap_or(Origin::Plain);
                changed |= std::mem::replace(&mut self.origins[param], origin) != origin;
            }
            for inst in func[block].insts.iter().map(|&inst| &func[inst]) {
                let origin = self.of_result(func, inst);
                inst.results.iter().for_each(|&result| self.origins[result] = origin);
            }
        }
        changed
    }

    fn of_result(&self, func: &Function, inst: &InstData) -> Origin {
        let arg = |index: usize| self.origin(func, inst.args[index]);
        let is_global_param = |index: u32| {
            let param = func.kernel.as_ref().map(|kernel| &kernel.params[index as usize]);
            param.is_some_and(|param| {
                param.size == 8 && matches!(param.pointee, Some(Space::Global | Space::Const))
            })
        };
        match inst.op {
            Op::ToGeneric(Space::Const) | Op::GlobalAddress(_) => Origin::Pointer(Space::Global),
            Op::ToGeneric(space) => Origin::Pointer(space),
            Op::LoadParam(index) if func.ty(inst.results[0]) == Type::I64 && is_global_param(index) => {
                Origin::Pointer(Space::Global)
            }
            Op::Arith(Arith::Select) => arg(1).either(arg(2)),
            Op::Arith(Arith::Compare(_)) => Origin::Plain,
            Op::Arith(arith) => match (arith, arg(0), inst.args.get(1).map(|_| arg(1))) {
                _ if (0..inst.args.len()).all(|index| arg(index).is_number()) => Origin::Plain,
                (Arith::Binary(BinaryOp::Add | BinaryOp::Sub), pointer, Some(offset))
                | (Arith::Binary(BinaryOp::Add), offset, Some(pointer))
                    if offset.is_number() =>
                {
                    pointer
                }
                _ => Origin::Mixed,
            },
            _ => Origin::Plain,
        }
    }

    fn space(&self, value: Value) -> Option<Space> {
        if let Origin::Pointer(space) = self.origins[value] { Some(space) } else { None }
    }

    fn is_short(&self, value: Value) -> bool {
        self.space(value).is_some_and(|space| space != Space::Global)
    }

    /// What is not a pointer, where one is expected, is null.
    fn specific(&self, func: &mut Function, pointer: Value) -> Value {
        self.specific[pointer].expand().unwrap_or_else(|| func.constant(Type::I32, Space::Shared.null()))
    }

    fn rewrite(&mut self, func: &mut Function, cfg: &Cfg) {
        let mut twinned = Vec::new();
        for &block in cfg.order() {
            for index in 0..func[block].params.len() {
                let param = func[block].params[index];
                if self.is_short(param) {
                    self.specific[param] = func.append_param(block, Type::I32).into();
                    twinned.push((block, index));
                }
            }
            let insts = std::mem::take(&mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for inst in insts {
                builder.loc = builder.func[inst].loc;
                self.twin(&mut builder, inst);
                self.specialize(&mut builder, inst);
                builder.keep(inst);
            }
        }
        for (block, index) in twinned {
            for edge in cfg.incoming(block) {
                let arg = self.specific(func, edge.get(func).args[index]);
                edge.get_mut(func).args.push(arg);
            }
        }
        self.replaced.apply(func);
    }

    /// Repeats pointer arithmetic on the 32-bit addresses.
    fn twin(&mut self, builder: &mut Builder, inst: Inst) {
        let InstData { op, args, results, .. } = builder.func[inst].clone();
        let Some(&result) = results.first().filter(|&&result| self.is_short(result)) else { return };
        self.specific[result] = match op {
            Op::Arith(Arith::Select) => {
                let [a, b] = [args[1], args[2]].map(|pointer| self.specific(builder.func, pointer));
                builder.select(args[0], a, b)
            }
            Op::Arith(Arith::Binary(op)) => {
                let [a, b] = [args[0], args[1]].map(|arg| {
                    self.specific[arg]
                        .expand()
                        .unwrap_or_else(|| builder.resize(Sign::Unsigned, arg, Type::I32))
                });
                builder.binary(op, a, b)
            }
            _ => args[0],
        }
        .into();
    }

    fn specialize(&mut self, builder: &mut Builder, inst: Inst) {
        let data = &builder.func[inst];
        let (op, result) = (data.op, data.results.first().copied());
        let Some(&pointer) = data.args.first() else { return };
        if let (Op::ToGeneric(Space::Global | Space::Const), Some(result)) = (op, result) {
            return self.replaced.insert(result, pointer);
        }
        let Some(space) = self.space(pointer) else { return };
        let address = self.specific[pointer].expand().unwrap_or(pointer);
        let direct = match (op, result) {
            (Op::Load(Space::Generic), _) => Op::Load(space),
            (Op::Store(Space::Generic), _) => Op::Store(space),
            (Op::Atomic(atomic), _) if atomic.space == Space::Generic && space != Space::Private => {
                Op::Atomic(Atomic { space, ..atomic })
            }
            (Op::FromGeneric(to), Some(result)) if to == space => {
                return self.replaced.insert(result, address);
            }
            (Op::IsSpace(asked), Some(result)) => {
                // Null counts as global.
                let answer = match (space, asked) {
                    (Space::Global, _) => builder.constant(Type::Pred, (asked == space).into()),
                    (_, Space::Global) => is_null(builder, address, Condition::Eq),
                    _ if asked == space => is_null(builder, address, Condition::Ne),
                    _ => builder.constant(Type::Pred, 0),
                };
                return self.replaced.insert(result, answer);
            }
            _ => return,
        };
        let data = &mut builder.func[inst];
        (data.op, data.args[0]) = (direct, address);
    }
}

fn is_null(builder: &mut Builder, address: Value, condition: Condition) -> Value {
    match super::memory::variable_of(builder.func, address) {
        Some(_) => builder.constant(Type::Pred, (condition == Condition::Ne).into()),
        None => builder.compare_imm(condition, address, Space::Shared.null()),
    }
}
