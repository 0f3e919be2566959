//! Replaces the initializers of const variables with values from the build.

use std::collections::BTreeMap;

use pisac_ir::{Datum, Diagnostic, Loc, Module, Space};

use crate::report::{Report, Suggest, counted, quoted};

/// New contents for each `.const` variable of a name, in whatever file or function it is declared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    /// Without the `@`.
    pub name: String,
    pub bytes: Vec<u8>,
}

/// The variables must still have the names that the source gave them.
pub(crate) fn apply_defines(module: &mut Module, defines: &[Define], report: &mut Report) {
    let latest: BTreeMap<_, _> = defines.iter().map(|Define { name, bytes }| (name, bytes)).collect();
    for (name, bytes) in latest {
        let shown = quoted(&format!("@{name}"));
        let mut is_found = false;
        for global in module.globals.values_mut() {
            if global.space != Space::Const || global.variable.name != *name {
                continue;
            }
            is_found = true;
            if global.variable.size as usize == bytes.len() {
                global.initializer = Some(vec![Datum::Bytes(bytes.clone())]);
            } else {
                let size = counted(global.variable.size as usize, "byte");
                let message = format!("{shown} has {size}, but the value defined for it has {}", bytes.len());
                report.push(Diagnostic::error(global.variable.loc, message));
            }
        }
        if !is_found {
            let namesake = module.globals.values().find(|global| global.variable.name == *name);
            let loc = namesake.map_or(Loc::NONE, |global| global.variable.loc);
            let constants = module.globals.values().filter(|global| global.space == Space::Const);
            let message = format!("cannot define {shown}: the program has no `.const` variable of that name");
            report.push(
                Diagnostic::error(loc, message).suggest(name, constants.map(|global| &global.variable.name)),
            );
        }
    }
}
