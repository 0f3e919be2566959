//! The extensions of the architecture.

pisac_ir::keywords! {
    /// An extension, with the name that assemblers give it.
    pub enum Feature {
        /// What every processor has.
        Base = "base",
        /// Atomic instructions.
        Lse = "lse",
        Sve = "sve",
        Sve2 = "sve2",
        Bf16 = "bf16",
        I8mm = "i8mm",
        /// `FIRSTP`, and the zeroing forms of unary operations.
        Sve2p2 = "sve2p2",
        /// Streaming mode.
        Sme = "sme",
        Sme2p2 = "sme2p2",
    }
}

/// A word of Linux's auxiliary vector that lists features, by its key for `getauxval`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capabilities {
    Hwcap = 16,
    Hwcap2 = 26,
}

impl Feature {
    /// The word and the bit by which Linux reports it.
    ///
    /// Before 6.14, Linux reports SVE2, BF16 and I8MM on a processor that has only SME. So a test for
    /// those is worth nothing without one for SVE.
    pub(crate) fn capability(self) -> Option<(Capabilities, u32)> {
        use Capabilities::*;
        Some(match self {
            Self::Base => return None,
            Self::Lse => (Hwcap, 8),
            Self::Sve => (Hwcap, 22),
            Self::Sve2 => (Hwcap2, 1),
            Self::Bf16 => (Hwcap2, 12),
            Self::I8mm => (Hwcap2, 9),
            Self::Sve2p2 => (Hwcap, 41),
            Self::Sme => (Hwcap2, 23),
            Self::Sme2p2 => (Hwcap, 42),
        })
    }

    /// What brings this feature's instructions to streaming mode, apart from those that are illegal there.
    pub(crate) fn in_streaming_mode(self) -> Self {
        match self {
            Self::Sve | Self::Sve2 | Self::Bf16 | Self::I8mm => Self::Sme,
            Self::Sve2p2 => Self::Sme2p2,
            Self::Base | Self::Lse | Self::Sme | Self::Sme2p2 => self,
        }
    }
}
