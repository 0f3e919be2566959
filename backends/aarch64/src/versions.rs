//! The processors that one object has code for.
//!
//! Each function is compiled once for each, and each variable exists once. Every launch asks Linux for
//! the processor's features, and runs the first version that it can.

use std::cmp::Reverse;
use std::fmt::{self, Display, Formatter};

use crate::cpu::Cpu;

/// The size of an entry in a function's [table](crate::runtime::entry_table).
pub const ENTRY_BYTES: u32 = 8;

/// At least one processor, the best first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Versions(Vec<Cpu>);

impl From<Cpu> for Versions {
    fn from(cpu: Cpu) -> Self {
        Self(vec![cpu])
    }
}

impl Versions {
    /// Adds a processor, unless a launch could not tell it from one that is here.
    pub fn add(&mut self, cpu: Cpu) -> Result<(), String> {
        let marks = |cpu: Cpu| (cpu.processor().features, cpu.processor().vector_bits);
        let twin = self.iter().find(|&other| marks(other) == marks(cpu));
        match twin {
            Some(other) if other == cpu => return Ok(()),
            Some(other) => {
                return Err(format!(
                    "`{other}` and `{cpu}` have the same features and vector length, so one library cannot choose between them"
                ));
            }
            None => self.0.push(cpu),
        }
        self.0.sort_by_key(|cpu| {
            let processor = cpu.processor();
            let features = processor.features;
            (features.is_streaming(), Reverse(features.iter().count()), Reverse(processor.vector_bits))
        });
        Ok(())
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Cpu> + ExactSizeIterator {
        self.0.iter().copied()
    }

    pub(crate) fn best(&self) -> Cpu {
        self.0[0]
    }

    pub(crate) fn are_several(&self) -> bool {
        self.0.len() > 1
    }

    fn index(&self, cpu: Cpu) -> usize {
        self.iter().position(|other| other == cpu).expect("the processor is among the versions")
    }

    /// The vector length, in bytes, at which alone this version runs. There is one if a later version
    /// needs the same features.
    pub(crate) fn only_length(&self, cpu: Cpu) -> Option<u32> {
        let processor = cpu.processor();
        let mut later = self.iter().skip(self.index(cpu) + 1);
        later
            .any(|other| other.processor().features == processor.features)
            .then_some(processor.vector_bits / 8)
    }
}

impl Display for Versions {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.iter().map(Cpu::word).collect::<Vec<_>>().join(", "))
    }
}
