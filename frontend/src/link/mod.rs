//! Joins files into one module: resolves imports, numbers symbols and keeps their names apart.

mod defines;
mod resources;
mod symbols;

use cranelift_entity::EntityRef;
use pisac_ir::{Function, Global, GlobalVariable, Linkage, Module, Op, SharedVar, Variable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::widened::Reaches;
pub use defines::Define;
pub(crate) use defines::apply_defines;
pub(crate) use resources::check_resources;
pub(crate) use symbols::{FileSymbols, Target, resolve};

/// The variables that a body declares and that outlive a call.
///
/// Bodies are lowered side by side, so each numbers its shared variables from zero and its
/// constants from the end of the module-scope variables. [`append`] gives the final numbers.
#[derive(Default)]
pub(crate) struct Statics {
    pub shared: Vec<Variable>,
    pub constants: Vec<GlobalVariable>,
    /// How far the body's loads may run past the end of a variable, its own or another's.
    pub reaches: Reaches,
}

/// Adds the next function to a module that has `module_scope` variables outside all bodies.
pub(crate) fn append(module: &mut Module, module_scope: usize, mut function: Function, statics: Statics) {
    if !statics.shared.is_empty() || !statics.constants.is_empty() {
        for inst in function.insts.values_mut() {
            match &mut inst.op {
                Op::SharedAddress(shared) => *shared = SharedVar::new(module.shared.len() + shared.index()),
                Op::GlobalAddress(global) if global.index() >= module_scope => {
                    *global = Global::new(module.globals.len() + global.index() - module_scope);
                }
                _ => {}
            }
        }
    }
    module.shared.extend(statics.shared);
    module.globals.extend(statics.constants);
    module.functions.push(function);
}

/// Gives a numbered name to each internal symbol whose name is taken.
pub(crate) fn rename_collisions(module: &mut Module) {
    let functions = module.functions.values_mut().map(|function| {
        (function.kernel.is_some() || function.linkage == Linkage::Export, &mut function.name)
    });
    let globals = module
        .globals
        .values_mut()
        .map(|global| (global.linkage == Linkage::Export, &mut global.variable.name));
    let shared = module.shared.values_mut().map(|shared| (false, &mut shared.name));
    let mut names: Vec<_> = functions.chain(globals).chain(shared).collect();
    names.sort_by_key(|&(is_public, _)| !is_public);

    let mut taken = FxHashSet::default();
    let colliding: Vec<usize> =
        (0..names.len()).filter(|&index| !taken.insert(names[index].1.as_str())).collect();
    let mut last_number = FxHashMap::<&str, u32>::default();
    let renamed = colliding.iter().map(|&index| {
        let name = names[index].1.as_str();
        let number = last_number.entry(name).or_default();
        loop {
            *number += 1;
            let candidate = format!("{name}.{number}");
            if !taken.contains(candidate.as_str()) {
                return candidate;
            }
        }
    });
    let renamed: Vec<String> = renamed.collect();
    for (index, name) in colliding.into_iter().zip(renamed) {
        *names[index].1 = name;
    }
}
