//! Turns accesses through generic pointers into accesses to the space that [`Provenance`] proves.
//!
//! A private or shared pointer gets a 32-bit twin, on which its arithmetic is repeated.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use super::Substitution;
use crate::analysis::{Cfg, KnownBits, Provenance};
use crate::{Arith, Atomic, Builder, Condition, Function, Inst, InstData, Op, Sign, Space, Type, Value};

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
    let provenance = Provenance::compute(func, &cfg, Some(&KnownBits::compute(func)));
    let mut spaces = Spaces { provenance, specific: SecondaryMap::new(), replaced: Substitution::default() };
    spaces.rewrite(func, &cfg);
    true
}

struct Spaces {
    provenance: Provenance,
    /// The 32-bit address that goes with each private or shared pointer.
    specific: SecondaryMap<Value, PackedOption<Value>>,
    replaced: Substitution,
}

impl Spaces {
    fn is_short(&self, value: Value) -> bool {
        self.provenance.space(value).is_some_and(|space| space != Space::Global)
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
        let Some(space) = self.provenance.space(pointer) else { return };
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
                    (_, Space::Global) => self.is_null(builder, address, Condition::Eq),
                    _ if asked == space => self.is_null(builder, address, Condition::Ne),
                    _ => builder.constant(Type::Pred, 0),
                };
                return self.replaced.insert(result, answer);
            }
            _ => return,
        };
        let data = &mut builder.func[inst];
        (data.op, data.args[0]) = (direct, address);
    }

    fn is_null(&self, builder: &mut Builder, address: Value, condition: Condition) -> Value {
        match self.provenance.object(address) {
            Some(_) => builder.constant(Type::Pred, (condition == Condition::Ne).into()),
            None => builder.compare_imm(condition, address, Space::Shared.null()),
        }
    }
}
