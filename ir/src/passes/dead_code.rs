//! Removes instructions and block parameters that make no difference.

use cranelift_entity::{EntitySet, SecondaryMap};

use super::Substitution;
use crate::analysis::Cfg;
use crate::{Block, Def, Function, Value, sized_map};

pub fn remove_dead_code(func: &mut Function) {
    remove_dead_code_in(func, &Cfg::compute(func));
}

pub(super) fn remove_dead_code_in(func: &mut Function, cfg: &Cfg) {
    let mut param_index = sized_map::<Value, u32>(func.values.len());
    let mut live =
        Live { is_live: sized_map(func.values.len()), pending: Vec::with_capacity(func.values.len()) };
    live.mark(func.params());
    for &block in &func.layout {
        for (index, &param) in func[block].params.iter().enumerate() {
            param_index[param] = index as u32;
        }
        live.mark(func[block].terminator.operands());
        for inst in func[block].insts.iter().map(|&inst| &func[inst]).filter(|inst| inst.op.has_effects()) {
            live.mark(&inst.args);
        }
    }
    while let Some(value) = live.pending.pop() {
        match func.def(value) {
            Def::Result(inst) => live.mark(&func[inst].args),
            Def::Param(block) => {
                for edge in cfg.incoming(block) {
                    live.mark(&[edge.get(func).args[param_index[value] as usize]]);
                }
            }
            Def::Const(_) | Def::Undef => {}
        }
    }
    for &block in cfg.order() {
        let insts = &func.insts;
        func.blocks[block].insts.retain(|&inst| {
            insts[inst].results.iter().any(|&result| live.is_live[result]) || insts[inst].op.has_effects()
        });
        retain_params(func, cfg, block, |param| live.is_live[param]);
    }
}

struct Live {
    is_live: SecondaryMap<Value, bool>,
    /// The live values whose operands are not yet marked.
    pending: Vec<Value>,
}

impl Live {
    fn mark(&mut self, values: &[Value]) {
        for &value in values {
            if !std::mem::replace(&mut self.is_live[value], true) {
                self.pending.push(value);
            }
        }
    }
}

/// Removes the parameters that always receive one value.
pub(super) fn remove_trivial_params(func: &mut Function, cfg: &Cfg) {
    /// Each removal may expose another. Sweeping both ways catches nests of loops and chains of joins.
    const MAX_SWEEPS: usize = 6;

    let mut blocks: Vec<Block> =
        func.layout[1..].iter().copied().filter(|&at| !func[at].params.is_empty()).collect();
    let mut substitution = Substitution::default();
    let mut removed = EntitySet::new();
    for _ in 0..MAX_SWEEPS {
        let mut changed = false;
        for &block in &blocks {
            for index in 0..func[block].params.len() {
                let param = func[block].params[index];
                if removed.contains(param) {
                    continue;
                }
                let args =
                    cfg.incoming(block).iter().map(|edge| substitution.resolve(edge.get(func).args[index]));
                if let Some(only) = only_value(func, args.filter(|&arg| arg != param)) {
                    substitution.insert(param, only);
                    removed.insert(param);
                    changed = true;
                }
            }
        }
        if !changed {
            break;
        }
        blocks.reverse();
    }
    for block in blocks {
        retain_params(func, cfg, block, |param| !removed.contains(param));
    }
    substitution.apply(func);
}

/// An undefined input may be taken for a constant, but not for a value that might not dominate it.
fn only_value(func: &Function, mut args: impl Iterator<Item = Value>) -> Option<Value> {
    let first = args.next()?;
    args.try_fold(first, |only, arg| match (func.def(only), func.def(arg)) {
        (Def::Undef, Def::Const(_)) => Some(arg),
        (Def::Const(_), Def::Undef) => Some(only),
        _ => (arg == only).then_some(only),
    })
}

fn retain_params(func: &mut Function, cfg: &Cfg, block: Block, keep: impl Fn(Value) -> bool) {
    if func[block].params.iter().all(|&param| keep(param)) {
        return;
    }
    let mut params = std::mem::take(&mut func[block].params);
    for edge in cfg.incoming(block) {
        let mut kept = params.iter().map(|&param| keep(param));
        edge.get_mut(func).args.retain(|_| kept.next() == Some(true));
    }
    params.retain(|&param| keep(param));
    func[block].params = params;
}
