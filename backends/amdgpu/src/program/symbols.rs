//! The names in the symbol table.
//!
//! Each function and variable has a symbol that an assembler cannot mistake for an operand. HIP finds
//! a kernel or a variable only by a symbol of exactly the name asked for, so an exported one whose
//! name had to change also keeps that name as an alias, to which no instruction refers.

use cranelift_entity::SecondaryMap;
use pisac_backend::names::{Language, Scope};
use pisac_ir::{Func, Global, Linkage, Module, Symbol};
use rustc_hash::{FxHashMap, FxHashSet};

/// Starts the second name of each kernel. The dot keeps it apart from all other symbols, and makes
/// a disassembler prefer the first name.
pub const HIP_ENTRY_PREFIX: &str = ".hip_";
/// The linker defines this one.
const DYNAMIC: &str = "_DYNAMIC";

#[derive(Default)]
pub struct Symbols {
    pub functions: SecondaryMap<Func, String>,
    pub globals: SecondaryMap<Global, String>,
    aliases: FxHashMap<Symbol, String>,
}

impl Symbols {
    pub fn new(module: &Module, functions: impl Iterator<Item = Func>, prefix: &str) -> Self {
        let mut all: Vec<Symbol> =
            functions.map(Symbol::Function).chain(module.globals.keys().map(Symbol::Global)).collect();
        // Exported symbols come first, to keep their names where two collide.
        all.sort_by_key(|&symbol| !is_exported(module, symbol));
        let wanted: Vec<String> = all.iter().map(|&symbol| wanted_name(module, symbol, prefix)).collect();
        let mut scope = Scope::new(Language::Assembly);
        scope.reserve(DYNAMIC);
        let claimed = scope.claim_all(&wanted);

        let mut symbols = Self::default();
        let mut taken: FxHashSet<&str> = claimed.iter().map(String::as_str).chain([DYNAMIC]).collect();
        for (&symbol, name) in all.iter().zip(&wanted) {
            if is_exported(module, symbol) && can_be_alias(name) && taken.insert(name) {
                symbols.aliases.insert(symbol, name.clone());
            }
        }
        for (symbol, name) in all.into_iter().zip(claimed) {
            match symbol {
                Symbol::Function(id) => symbols.functions[id] = name,
                Symbol::Global(id) => symbols.globals[id] = name,
            }
        }
        symbols
    }

    pub fn name(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.functions[id],
            Symbol::Global(id) => &self.globals[id],
        }
    }

    pub fn alias(&self, symbol: Symbol) -> Option<&str> {
        self.aliases.get(&symbol).map(String::as_str)
    }
}

fn wanted_name(module: &Module, symbol: Symbol, prefix: &str) -> String {
    let name = match symbol {
        Symbol::Function(id) => &module.functions[id].name,
        Symbol::Global(id) => {
            module.globals[id].host_name.as_ref().unwrap_or(&module.globals[id].variable.name)
        }
    };
    format!("{}{name}", if is_exported(module, symbol) { prefix } else { "" })
}

/// Whether the name, in quotes, is an ordinary symbol to the assembler, the linker and the runtime.
fn can_be_alias(name: &str) -> bool {
    let is_quotable = !name.is_empty() && !name.contains(|c: char| c.is_control() || c == '"' || c == '\\');
    let is_assemblers_own = name.starts_with('.');
    let has_version = name.contains('@');
    let is_runtimes_own = name.ends_with(".kd") || name.contains(".managed");
    is_quotable && !is_assemblers_own && !has_version && !is_runtimes_own
}

/// Whether the runtime can look the symbol up. Nothing outside a code object can call into it.
pub fn is_exported(module: &Module, symbol: Symbol) -> bool {
    match symbol {
        Symbol::Function(id) => module.functions[id].kernel.is_some(),
        Symbol::Global(id) => {
            module.globals[id].linkage == Linkage::Export || module.globals[id].host_name.is_some()
        }
    }
}
