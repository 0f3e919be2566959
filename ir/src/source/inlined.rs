//! Remembers the calls through which inlined code was reached, for debuggers.
//!
//! A [`Loc`] beyond all text stands for a place in the source together with such a call. So passes and
//! back ends carry the whole chain of calls, and need not know it.

use cranelift_entity::{PrimaryMap, entity_impl};

use super::Loc;

/// Text never reaches this far, even where each byte became U+FFFD.
const FIRST_INLINED: u32 = 1 << 31;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InlinedCall(u32);
entity_impl!(InlinedCall, "call");

#[derive(Clone, Debug)]
pub struct InlinedCallData {
    pub callee: String,
    /// Where the callee is defined.
    pub definition: Loc,
    /// The call, which may itself lie in inlined code.
    pub site: Loc,
}

#[derive(Clone, Debug, Default)]
pub struct Inlining {
    pub calls: PrimaryMap<InlinedCall, InlinedCallData>,
    places: Vec<(Loc, InlinedCall)>,
}

impl Inlining {
    /// A new name for the place `loc` of the text, as reached through `call`.
    pub fn through(&mut self, loc: Loc, call: InlinedCall) -> Loc {
        assert!(loc.0 < FIRST_INLINED, "bodies are expanded from the roots down");
        self.places.push((loc, call));
        Loc(FIRST_INLINED + self.places.len() as u32 - 1)
    }

    /// The place in the text that `loc` stands for.
    pub fn written_at(&self, loc: Loc) -> Loc {
        self.place(loc).map_or(loc, |(written, _)| written)
    }

    /// The innermost call that led to `loc`.
    pub fn call_of(&self, loc: Loc) -> Option<InlinedCall> {
        self.place(loc).map(|(_, call)| call)
    }

    fn place(&self, loc: Loc) -> Option<(Loc, InlinedCall)> {
        self.places.get(loc.0.checked_sub(FIRST_INLINED)? as usize).copied()
    }
}
