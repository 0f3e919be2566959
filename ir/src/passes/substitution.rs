//! Replaces values by others, everywhere at once.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;

use crate::{Function, Value, sized_map};

#[derive(Default)]
pub struct Substitution {
    replacements: SecondaryMap<Value, PackedOption<Value>>,
    is_used: bool,
}

impl Substitution {
    /// With room for every value of `func`.
    pub fn for_function(func: &Function) -> Self {
        Self { replacements: sized_map(func.values.len()), is_used: false }
    }

    /// `new` may itself be replaced, earlier or later, but never by `old`.
    pub fn insert(&mut self, old: Value, new: Value) {
        self.replacements[old] = new.into();
        self.is_used = true;
    }

    pub fn is_empty(&self) -> bool {
        !self.is_used
    }

    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.replacements[value].expand() {
            // Halving the path keeps long chains cheap.
            let after = self.replacements[next].expand().unwrap_or(next);
            self.replacements[value] = after.into();
            value = after;
        }
        value
    }

    pub fn apply(&mut self, func: &mut Function) {
        if self.is_used {
            func.map_uses(|value| self.resolve(value));
        }
    }
}
