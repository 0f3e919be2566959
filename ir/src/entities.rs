//! Handles into the arenas of a module or a function.

use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};

/// A map with its first `keys` entries made at once, which is far cheaper than letting it grow.
pub fn sized_map<K: EntityRef, V: Clone + Default>(keys: usize) -> SecondaryMap<K, V> {
    let mut map = SecondaryMap::with_capacity(keys);
    map.resize(keys);
    map
}

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An SSA value or a constant.
    Value = "v";
    /// An instruction other than a terminator.
    Inst = "inst";
    /// A basic block.
    Block = "block";
    /// A private variable, which exists once for each work-item and call.
    Slot = "slot";
    /// A kernel or function.
    Func = "fn";
    /// A variable in global or const memory.
    Global = "global";
    /// A variable in shared memory, which exists once for each work-group.
    SharedVar = "shared";
}
