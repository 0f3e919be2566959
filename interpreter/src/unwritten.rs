//! Where unwritten values begin, and which stores put them in memory.
//!
//! A value with undefined bits carries the [`Origin`] of one of them, through registers and memory.

use std::cell::RefCell;
use std::collections::BTreeMap;

use pisac_ir::{Diagnostic, Loc};
use rustc_hash::FxHashMap;

use crate::memory::Region;

/// A handle to a [`Beginning`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Origin(u32);

impl Origin {
    /// The source has no name for it.
    pub const UNKNOWN: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Beginning<'a> {
    Register(&'a str, Loc),
    Variable(&'a str, Loc),
    SharedParameter(&'a str),
    /// A sub-group operation, in a work-item that takes no part.
    Instruction(Loc),
}

#[derive(Default)]
pub(crate) struct Origins<'a>(RefCell<FxHashMap<Beginning<'a>, Origin>>);

impl<'a> Origins<'a> {
    pub fn intern(&self, beginning: Beginning<'a>) -> Origin {
        let mut origins = self.0.borrow_mut();
        let next = Origin(origins.len() as u32 + 1);
        *origins.entry(beginning).or_insert(next)
    }

    /// Adds to a diagnostic where its value began.
    pub fn explain(&self, origin: Origin, mut diagnostic: Diagnostic) -> Diagnostic {
        let origins = self.0.borrow();
        let Some((&beginning, _)) = origins.iter().find(|&(_, &found)| found == origin) else {
            return diagnostic;
        };
        let (source, loc) = match beginning {
            // An indexed vector register is a variable to the IR.
            Beginning::Register(name, loc) => (format!("the register `{name}`"), loc),
            Beginning::Variable(name, loc) if name.starts_with('%') => {
                (format!("the register `{name}`"), loc)
            }
            Beginning::Variable(name, loc) => (format!("the variable `@{name}`"), loc),
            Beginning::SharedParameter(name) => (format!("the shared memory of `%{name}`"), Loc::NONE),
            Beginning::Instruction(loc) => ("a sub-group operation outside its member mask".into(), loc),
        };
        diagnostic.message += &format!(", from {source}");
        if loc == Loc::NONE { diagnostic } else { diagnostic.with_label(loc, "the value began here") }
    }

    /// A warning for each store and origin that left undefined bits in a buffer.
    pub fn check_output(&self, buffer: &Region) -> Vec<Diagnostic> {
        let mut causes = BTreeMap::new();
        for offset in buffer.undefined_bytes() {
            let Taint { store, origin } = buffer.taints.get(offset);
            causes.entry((store, origin)).or_insert((offset, 0)).1 += 1;
        }
        let warning = |((store, origin), (first, count)): ((Loc, Origin), (usize, usize))| {
            let message = format!("{} is left with a value that was never written", buffer.owner);
            let label = match count {
                1 => format!("stored in byte {first}"),
                _ => format!("stored in {count} bytes, the first of them byte {first}"),
            };
            self.explain(origin, Diagnostic::warning(store, message).with_label(store, label))
        };
        causes.into_iter().map(warning).collect()
    }
}

/// How a byte came by its undefined bits.
#[derive(Clone, Copy, Default)]
pub(crate) struct Taint {
    /// None if the byte has had them from the start.
    pub store: Loc,
    pub origin: Origin,
}

const CHUNK_BYTES: usize = 64;

/// The taints of the bytes of a region. That of a defined byte means nothing.
#[derive(Default)]
pub(crate) struct Taints {
    initial: Taint,
    chunks: FxHashMap<usize, Box<[Taint; CHUNK_BYTES]>>,
}

impl Taints {
    pub fn new(origin: Origin) -> Self {
        Self { initial: Taint { store: Loc::NONE, origin }, ..Self::default() }
    }

    /// The origin of the bytes that nothing has stored, and of those past the end.
    pub fn own_origin(&self) -> Origin {
        self.initial.origin
    }

    pub fn get(&self, index: usize) -> Taint {
        self.chunks.get(&(index / CHUNK_BYTES)).map_or(self.initial, |chunk| chunk[index % CHUNK_BYTES])
    }

    #[cold]
    pub fn set(&mut self, bytes: std::ops::Range<usize>, taint: Taint) {
        for index in bytes {
            let chunk = self.chunks.entry(index / CHUNK_BYTES);
            chunk.or_insert_with(|| Box::new([self.initial; CHUNK_BYTES]))[index % CHUNK_BYTES] = taint;
        }
    }
}
