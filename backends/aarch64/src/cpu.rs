//! The processors. Each is a row of features and numbers, and no other code names one.

use pisac_ir::keywords;

use crate::costs::Costs;
use crate::isa::{Feature, Opcode, Traits, Work};

keywords! {
    /// An AArch64 processor.
    pub enum Cpu {
        Sve2 = "sve2",
        Sve2p2 = "sve2p2",
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Processor {
    /// The version of the architecture, as an assembler's `.arch` names it.
    pub architecture: &'static str,
    /// What code may use, and so what the launcher tests for.
    pub features: Features,
    /// The vector length that code is tuned for. It is right at every length.
    pub vector_bits: u32,
    pub(crate) costs: &'static Costs,
    latency: fn(Work) -> u32,
}

impl Cpu {
    pub const fn processor(self) -> Processor {
        use Feature::*;
        const SVE2: Processor = Processor {
            architecture: "armv9-a",
            features: Features::of(&[Lse, Sve, Sve2, Bf16, I8mm]),
            vector_bits: 128,
            costs: &Costs::NEOVERSE_V2,
            latency: neoverse_v2_latency,
        };
        match self {
            Self::Sve2 => SVE2,
            Self::Sve2p2 => Processor { features: SVE2.features.with(Sve2p2), ..SVE2 },
        }
    }
}

/// From LLVM's model of that core, for 32-bit lanes.
fn neoverse_v2_latency(work: Work) -> u32 {
    match work {
        Work::Alu | Work::Store | Work::Control => 1,
        Work::Multiply | Work::VectorAlu | Work::FloatAdd | Work::Mask => 2,
        Work::Transfer | Work::FloatMultiply => 3,
        Work::Load | Work::VectorMultiply | Work::FloatFused | Work::Convert => 4,
        Work::Compare => 5,
        Work::VectorLoad | Work::Reduce => 6,
        Work::GatherLoad | Work::FloatDivide => 10,
        Work::Divide => 12,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Features(u16);

impl Features {
    pub const fn of(features: &[Feature]) -> Self {
        match features {
            [] => Self(0).with(Feature::Base),
            [first, rest @ ..] => Self::of(rest).with(*first),
        }
    }

    #[must_use]
    pub const fn with(self, feature: Feature) -> Self {
        Self(self.0 | 1 << feature as u16)
    }

    #[must_use]
    pub const fn without(self, feature: Feature) -> Self {
        Self(self.0 & !(1 << feature as u16))
    }

    pub fn contains(self, feature: Feature) -> bool {
        self.0 & 1 << feature as u16 != 0
    }

    /// Those beyond the base architecture.
    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL
            .iter()
            .copied()
            .filter(move |&feature| feature != Feature::Base && self.contains(feature))
    }

    /// Whether kernels run in streaming mode, which they do where that is the only way to SVE.
    pub fn is_streaming(self) -> bool {
        self.contains(Feature::Sme) && !self.contains(Feature::Sve)
    }

    /// Whether a kernel may use the instruction.
    pub(crate) fn has(self, opcode: Opcode) -> bool {
        let needed = opcode.row().feature;
        if self.is_streaming() {
            self.contains(needed.in_streaming_mode()) && !opcode.is(Traits::NOT_STREAMING)
        } else {
            self.contains(needed)
        }
    }
}

impl Processor {
    /// The 32-bit lanes of a vector of that length.
    pub fn lanes(self) -> u32 {
        self.vector_bits / 32
    }

    /// The cycles until the results of an instruction can be read.
    pub fn latency(self, opcode: Opcode) -> u32 {
        (self.latency)(opcode.row().work)
    }

    /// The operand of the assembler's `.arch` directive.
    pub fn arch(self) -> String {
        self.features.iter().fold(self.architecture.to_owned(), |arch, feature| format!("{arch}+{feature}"))
    }
}
