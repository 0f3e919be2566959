//! The processors. Each is a row of features and numbers, and no other code names one.

use pisac_ir::keywords;

use crate::costs::Costs;
use crate::isa::{Feature, Opcode, Traits, Work};

keywords! {
    /// An AArch64 processor.
    pub enum Cpu {
        Sve = "sve",
        Sve2 = "sve2",
        Sve2p2 = "sve2p2",
        NeoverseV1 = "neoverse-v1",
        NeoverseV2 = "neoverse-v2",
        NeoverseN2 = "neoverse-n2",
        A64fx = "a64fx",
        Sme = "sme",
        Sme2p2 = "sme2p2",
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
    /// The cycles until the results of each kind of work can be read.
    pub(crate) latency: fn(Work) -> u32,
    /// A Neoverse core looks further ahead by itself than the scheduler does.
    pub(crate) gains_from_scheduling: bool,
}

impl Cpu {
    pub const fn processor(self) -> Processor {
        use Feature::*;
        const SVE: Processor = Processor {
            architecture: "armv8.2-a",
            features: Features::of(&[Lse, Sve]),
            vector_bits: 256,
            costs: &Costs::NEOVERSE_V1,
            latency: neoverse_latency,
            gains_from_scheduling: false,
        };
        const SVE2: Processor = Processor {
            architecture: "armv9-a",
            features: Features::of(&[Lse, Sve, Sve2, Bf16, I8mm]),
            vector_bits: 128,
            costs: &Costs::NEOVERSE_V2,
            latency: neoverse_latency,
            gains_from_scheduling: false,
        };
        // LLVM has no model of a streaming unit, so this has only the length of Apple's.
        const SME: Processor = Processor {
            architecture: "armv8.7-a",
            features: Features::of(&[Lse, Sme]),
            vector_bits: 512,
            ..SVE2
        };
        match self {
            Self::Sve => SVE,
            Self::Sve2 | Self::NeoverseV2 => SVE2,
            Self::Sve2p2 => Processor { features: SVE2.features.with(Sve2p2), ..SVE2 },
            Self::NeoverseV1 => {
                Processor { architecture: "armv8.4-a", features: SVE.features.with(Bf16).with(I8mm), ..SVE }
            }
            Self::NeoverseN2 => Processor { costs: &Costs::NEOVERSE_N2, ..SVE2 },
            Self::A64fx => Processor {
                vector_bits: 512,
                costs: &Costs::A64FX,
                latency: a64fx_latency,
                gains_from_scheduling: true,
                ..SVE
            },
            Self::Sme => SME,
            Self::Sme2p2 => Processor { features: SME.features.with(Sme2p2), ..SME },
        }
    }
}

/// From LLVM's model of the V2, for 32-bit lanes. Those of the V1 and the N2 differ only in reductions.
fn neoverse_latency(work: Work) -> u32 {
    match work {
        Work::Alu | Work::Store | Work::Control => 1,
        Work::Multiply | Work::VectorAlu | Work::FloatAdd | Work::Mask => 2,
        Work::Transfer | Work::FloatMultiply => 3,
        Work::Load | Work::VectorMultiply | Work::FloatFused | Work::Convert | Work::Compare => 4,
        Work::VectorLoad | Work::Reduce => 6,
        Work::GatherLoad | Work::FloatDivide => 10,
        Work::Divide => 12,
    }
}

/// From LLVM's model of that core, for 32-bit lanes.
fn a64fx_latency(work: Work) -> u32 {
    match work {
        Work::Alu | Work::Store | Work::Control => 1,
        Work::Mask => 3,
        Work::Load | Work::VectorAlu | Work::Compare => 4,
        Work::Multiply => 5,
        Work::Transfer => 6,
        Work::VectorMultiply | Work::FloatAdd | Work::FloatMultiply | Work::FloatFused | Work::Convert => 9,
        Work::VectorLoad => 11,
        Work::GatherLoad => 23,
        Work::Reduce | Work::Divide => 38,
        Work::FloatDivide => 98,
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

    /// The operand of the assembler's `.arch` directive.
    pub fn arch(self) -> String {
        self.features.iter().fold(self.architecture.to_owned(), |arch, feature| format!("{arch}+{feature}"))
    }
}
