//! What the listing and the report are told about the code, beside its instructions.

use std::fmt::{self, Display, Formatter};

use pisac_backend::estimate::{Heading, LoopKind};
use pisac_ir::{SUBGROUP_SIZE, Unrolling};

use crate::plan::{Body, Version};

/// All but [`Note::Slot`] speak of the code that follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Note {
    Text(&'static str),
    /// A loop over what the text names, which leads to the loops that do the work.
    SetUp(&'static str),
    SubGroups,
    /// A loop over full strips. Only the first loop of a run is its main one.
    Strips(Width, LoopKind),
    /// The same on narrow lanes.
    Packed(Width, LoopKind),
    Masked(Width, LoopKind),
    InRegisters(Width),
    OneByOne,
    /// A loop of the source.
    Loop(Unrolling),
    DivergentLoop(Unrolling),
    /// A loop over the lanes of a strip.
    Lanes(&'static str),
    /// From here to the end of the function.
    Cold,
    /// The instruction before is a spill to this slot of its class, or a reload from it.
    Slot(u32),
}

/// How much a turn takes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Width {
    /// Of 32-bit lanes.
    strips: u16,
    lanes_per_item: u16,
}

impl Width {
    pub fn of(version: &Version, body: &Body) -> Self {
        let strips = version.strips * 4 / version.kind.lane().bytes() as usize;
        Self { strips: strips as u16, lanes_per_item: body.lanes_per_item as u16 }
    }
}

impl From<&'static str> for Note {
    fn from(text: &'static str) -> Self {
        Self::Text(text)
    }
}

impl Note {
    /// For a processor whose strips have so many `lanes`.
    pub fn heading(self, lanes: u32) -> Option<Heading> {
        let served =
            |width: Width| Some((lanes * u32::from(width.strips)).div_ceil(width.lanes_per_item.into()));
        let (kind, work_items) = match self {
            Self::Text(_) | Self::Cold | Self::Slot(_) => return None,
            Self::SetUp(_) => (LoopKind::SetUp, None),
            Self::SubGroups => (LoopKind::SetUp, Some(SUBGROUP_SIZE)),
            Self::Strips(width, kind) | Self::Packed(width, kind) | Self::Masked(width, kind) => {
                (kind, served(width))
            }
            Self::InRegisters(width) => (LoopKind::Main, served(width)),
            Self::OneByOne => (LoopKind::Main, Some(1)),
            Self::Loop(unrolling) => return Some(Heading::of_source(LoopKind::Uniform, unrolling)),
            Self::DivergentLoop(unrolling) => {
                return Some(Heading::of_source(LoopKind::Divergent, unrolling));
            }
            Self::Lanes(_) => (LoopKind::Lanes, Some(1)),
        };
        Some(Heading { kind, work_items, unrolling: Unrolling::None })
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(text) | Self::Lanes(text) => f.write_str(text),
            Self::SetUp(over) => write!(f, "set-up: for each {over}"),
            Self::SubGroups => f.write_str("set-up: for each sub-group"),
            Self::Strips(_, LoopKind::Remainder) => f.write_str("remainder: full strips, side by side"),
            Self::Strips(width, _) => write!(f, "main loop: {} full strips, side by side", width.strips),
            Self::Packed(..) => f.write_str("packed loop: narrow lanes"),
            Self::Masked(_, LoopKind::Remainder) => {
                f.write_str("remainder: one strip at a time, under a mask")
            }
            Self::Masked(..) => f.write_str("one strip at a time, under a mask"),
            Self::InRegisters(_) => f.write_str("all these work-items at once, in registers"),
            Self::OneByOne => f.write_str("one work-item at a time, since vectors would be slower"),
            Self::Loop(unrolling) => write!(f, "loop{}", unrolling.suffix()),
            Self::DivergentLoop(unrolling) => write!(f, "divergent loop{}", unrolling.suffix()),
            Self::Cold => {
                f.write_str("cold code, for other vector lengths, other work-groups and rare cases")
            }
            Self::Slot(slot) => write!(f, "slot {slot}"),
        }
    }
}
