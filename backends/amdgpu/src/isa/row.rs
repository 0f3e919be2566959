//! What one row of the instruction table says.

use super::Opcode;
use crate::cpu::{Cpu, Family, Feature, WaveSize};

/// How an instruction is encoded, which also tells the unit that runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    /// `result <- base, offset or Off`
    Smem,
    /// VOP3. Its opcode tells whether it has a short form too, which the encoder then prefers.
    Valu,
    /// VOP1 or VOP2 without a VOP3 form.
    ShortValu,
    /// VOP3P
    Packed,
    Ds,
    /// A shared-memory access with two offsets, in bits 0 to 7 and 8 to 15 of `Modifiers::offset`.
    DsPair,
    /// `[result] <- address, [data], base or Off`. An atomic's result may be `Off`.
    Global,
    /// `[result] <- address, [data]`. An atomic's result may be `Off`.
    Flat,
    /// `[result] <- address or Off, [data], base or Off`
    Scratch,
    Buffer,
    /// Has no encoding of its own.
    Pseudo,
}

impl Format {
    pub fn is_salu(self) -> bool {
        matches!(self, Self::Sop1 | Self::Sop2 | Self::Sopc | Self::Sopk)
    }

    pub fn is_valu(self) -> bool {
        matches!(self, Self::Valu | Self::ShortValu | Self::Packed)
    }

    pub fn is_ds(self) -> bool {
        matches!(self, Self::Ds | Self::DsPair)
    }

    pub fn is_vector_memory(self) -> bool {
        matches!(self, Self::Global | Self::Flat | Self::Scratch | Self::Buffer)
    }
}

/// What may stand in one operand position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// So many SGPRs. A pair starts at an even register, and a longer tuple at a multiple of four.
    S1,
    S2,
    S3,
    S4,
    S8,
    S16,
    /// So many VGPRs.
    V1,
    V2,
    V3,
    V4,
    /// A 16-bit result in a VGPR, whose other half is kept.
    Half,
    /// One bit for each lane, in SGPRs.
    Mask,
    /// A 64-bit address in VGPRs, or a 32-bit unsigned offset when the instruction has a base.
    Address,
    /// An SGPR or a constant.
    Scalar,
    /// An SGPR, a constant or, in a vector instruction, a VGPR. Floats take `neg` and `abs` there.
    B16,
    B32,
    B64,
    F16,
    F32,
    F64,
    PairB16,
    PairF16,
    /// Two registers, or a constant that is read as the lower.
    PairF32,
    /// A 16-bit field.
    Imm,
    /// A constant that always takes a word of its own.
    Literal,
    /// A label.
    Target,
    /// A function or a global variable.
    Symbol,
}

impl Slot {
    /// How many registers the operand covers. See [`Inst::dwords`](super::Inst::dwords) for `Address`.
    pub fn dwords(self, wave: WaveSize) -> u8 {
        use Slot::*;
        match self {
            Mask => wave.mask_words(),
            S2 | V2 | B64 | F64 | PairF32 | Address => 2,
            S3 | V3 => 3,
            S4 | V4 => 4,
            S8 => 8,
            S16 => 16,
            _ => 1,
        }
    }

    pub fn is_16_bit(self) -> bool {
        matches!(self, Self::Half | Self::B16 | Self::F16)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::PairF16 | Self::PairF32)
    }

    pub fn takes_constant(self) -> bool {
        use Slot::*;
        self.is_float() || matches!(self, Scalar | B16 | B32 | B64 | PairB16 | Imm | Literal)
    }

    pub fn needs_vgpr(self) -> bool {
        use Slot::*;
        matches!(self, V1 | V2 | V3 | V4 | Half | Address)
    }

    /// Whether a VGPR may stand here in a vector instruction.
    pub fn takes_vgpr(self) -> bool {
        use Slot::*;
        self.needs_vgpr() || self.is_float() || matches!(self, B16 | B32 | B64 | PairB16)
    }
}

/// How the first two sources may change places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exchange {
    Never,
    Freely,
    As(Opcode),
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// For each family.
    mnemonics: [&'static str; Family::COUNT],
    /// The mnemonic where a feature changes it.
    alias: Option<(Feature, &'static str)>,
    /// For each family. A `Valu` row has its VOP3 opcode.
    opcodes: [Option<u16>; Family::COUNT],
    /// What a processor must have besides an opcode.
    needs: Option<Feature>,
    pub(super) exchange: Exchange,
    /// The form of a comparison that writes EXEC in place of a mask.
    pub(super) into_exec: Option<Opcode>,
    pub format: Format,
    /// The results, then the sources.
    pub slots: &'static [Slot],
    pub results: usize,
    pub reads_scc: bool,
    pub writes_scc: bool,
    pub reads_vcc: bool,
    /// Vector instructions read EXEC without saying so here.
    pub reads_exec: bool,
    pub writes_exec: bool,
    /// The first result is read as well as written.
    pub accumulates: bool,
    /// Only one source, not the usual two, may be an SGPR or a literal.
    pub one_scalar: bool,
    pub transcendental: bool,
    pub loads: bool,
    pub stores: bool,
    /// An atomic that computes on floats.
    pub float_data: bool,
}

macro_rules! flags {
    ($($flag:ident)*) => {
        impl Row {
            pub(super) const fn new(
                mnemonic: &'static str,
                format: Format,
                slots: &'static [Slot],
                results: usize,
                opcodes: [Option<u16>; Family::COUNT],
            ) -> Self {
                Self {
                    mnemonics: [mnemonic; Family::COUNT],
                    alias: None,
                    opcodes,
                    needs: None,
                    exchange: Exchange::Never,
                    into_exec: None,
                    format,
                    slots,
                    results,
                    $($flag: false),*
                }
            }

            $(pub(super) const fn $flag(self) -> Self {
                Self { $flag: true, ..self }
            })*
        }
    };
}

flags!(reads_scc writes_scc reads_vcc reads_exec writes_exec accumulates one_scalar transcendental loads stores float_data);

impl Row {
    pub(super) const fn commutes(self) -> Self {
        Self { exchange: Exchange::Freely, ..self }
    }

    pub(super) const fn swaps(self, other: Opcode) -> Self {
        Self { exchange: Exchange::As(other), ..self }
    }

    pub(super) const fn narrows(self, other: Opcode) -> Self {
        Self { into_exec: Some(other), ..self }
    }

    pub(super) const fn needs(self, feature: Feature) -> Self {
        Self { needs: Some(feature), ..self }
    }

    pub(super) const fn named(mut self, family: Family, mnemonic: &'static str) -> Self {
        self.mnemonics[family as usize] = mnemonic;
        self
    }

    /// The mnemonic before RDNA 3.
    pub(super) const fn formerly(self, mnemonic: &'static str) -> Self {
        self.named(Family::Gfx9, mnemonic).named(Family::Gfx10, mnemonic)
    }

    pub(super) const fn named_with(self, feature: Feature, mnemonic: &'static str) -> Self {
        Self { alias: Some((feature, mnemonic)), ..self }
    }

    pub fn sources(&self) -> &'static [Slot] {
        &self.slots[self.results..]
    }

    pub fn is_atomic(&self) -> bool {
        self.loads && self.stores
    }
}

impl Opcode {
    pub fn format(self) -> Format {
        self.row().format
    }

    pub fn exists_on(self, cpu: Cpu) -> bool {
        self.format() == Format::Pseudo || self.number(cpu).is_some()
    }

    pub(super) fn number(self, cpu: Cpu) -> Option<u16> {
        let row = self.row();
        row.opcodes[cpu.family() as usize].filter(|_| row.needs.is_none_or(|feature| cpu.has(feature)))
    }

    pub fn mnemonic(self, cpu: Cpu) -> &'static str {
        let row = self.row();
        match row.alias {
            Some((feature, alias)) if cpu.has(feature) => alias,
            _ => row.mnemonics[cpu.family() as usize],
        }
    }

    /// The form of a comparison that writes EXEC in place of a mask.
    pub fn into_exec(self, cpu: Cpu) -> Option<Self> {
        self.row().into_exec.filter(|op| op.exists_on(cpu))
    }

    /// The instruction that does to a lane mask what this scalar one does to a word.
    pub fn on_masks(self, wave: WaveSize) -> Self {
        use Opcode::*;
        match (wave, self) {
            (WaveSize::Wave32, _) => self,
            (_, s_mov_b32) => s_mov_b64,
            (_, s_cselect_b32) => s_cselect_b64,
            (_, s_not_b32) => s_not_b64,
            (_, s_and_b32) => s_and_b64,
            (_, s_or_b32) => s_or_b64,
            (_, s_xor_b32) => s_xor_b64,
            (_, s_nor_b32) => s_nor_b64,
            (_, s_xnor_b32) => s_xnor_b64,
            (_, s_and_not1_b32) => s_and_not1_b64,
            (_, s_or_not1_b32) => s_or_not1_b64,
            (_, s_and_saveexec_b32) => s_and_saveexec_b64,
            (_, s_or_saveexec_b32) => s_or_saveexec_b64,
            _ => unreachable!("{self:?} is not an operation on masks"),
        }
    }

    /// Whether a vector instruction can have a literal in its 64-bit encoding.
    pub fn takes_long_literal(self, cpu: Cpu) -> bool {
        cpu.has(Feature::LongLiterals) && self != Self::v_fma_mix_f32
    }

    /// The instruction that gives the same result with the first two sources exchanged.
    pub fn swapped(self) -> Option<Self> {
        match self.row().exchange {
            Exchange::Never => None,
            Exchange::Freely => Some(self),
            Exchange::As(other) => Some(other),
        }
    }

    /// Whether a source can have the `abs` modifier, whose place a carry takes.
    pub(super) fn takes_absolute(self) -> bool {
        self.format() == Format::Valu && self.row().results < 2 || self == Self::v_fma_mix_f32
    }

    /// Whether the first result must not overlap a source. A scalar load may be replayed.
    pub fn clobbers_early(self, cpu: Cpu) -> bool {
        matches!(self, Self::v_mad_u64_u32 | Self::v_mad_i64_i32) && cpu.has(Feature::MadOverlapBug)
            || self.format() == Format::Smem && cpu.has(Feature::Xnack)
    }

    /// Whether a memory instruction can add this many bytes to its address.
    ///
    /// The base of a generic address alone picks the aperture, so fold an offset into one only
    /// where both lie in the same object.
    pub fn takes_offset(self, cpu: Cpu, offset: i64) -> bool {
        let Ok(offset) = i32::try_from(offset) else { return false };
        let fits = cpu.vector_offsets().contains(&offset);
        match self.format() {
            Format::Smem => (0..1 << 20).contains(&offset),
            Format::Ds => (0..1 << 16).contains(&offset),
            Format::Global => fits,
            Format::Flat if cpu.has(Feature::FlatOffsetBug) => offset == 0,
            Format::Flat => fits && offset >= 0,
            Format::Scratch if cpu.has(Feature::NegativeScratchOffsetBug) => fits && offset >= 0,

            Format::Scratch => {
                fits && (offset >= 0 || offset % 4 == 0 || !cpu.has(Feature::UnalignedScratchOffsetBug))
            }
            _ => false,
        }
    }
}
