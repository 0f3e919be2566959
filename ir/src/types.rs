//! Value types, float formats and address spaces.

/// Declares a field-less enum together with the word that stands for each variant in text.
#[macro_export]
macro_rules! keywords {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $vis enum $name { $($(#[$variant_doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub const fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }

            pub fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.word())
            }
        }
    };
}

/// The number of work-items in a sub-group, on every target.
pub const SUBGROUP_SIZE: u32 = 32;
/// The most work-items in a work-group, on every target.
pub const MAX_WORK_GROUP_SIZE: u32 = 1024;
/// The most shared memory that a work-group may use, on every target.
pub const MAX_SHARED_BYTES: u32 = 64 << 10;

keywords! {
    /// The width of a value. Vectors are split into elements, and 128 bits into two halves.
    pub enum Type {
        Pred = "pred",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
    }
}

impl Type {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Pred => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 => 32,
            Self::I64 => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    pub fn with_bits(bits: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|ty| ty.bits() == bits)
    }

    /// All ones at this width.
    pub const fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The low bits of `bits`, read as a signed number of this width.
    pub const fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }
}

keywords! {
    pub enum Sign {
        Signed = "s",
        Unsigned = "u",
    }
}

keywords! {
    pub enum Format {
        Bf16 = "bf",
        F16 = "hf",
        F32 = "f",
        F64 = "df",
    }
}

impl Format {
    /// The type that holds a number of this format.
    pub const fn ty(self) -> Type {
        match self {
            Self::Bf16 | Self::F16 => Type::I16,
            Self::F32 => Type::I32,
            Self::F64 => Type::I64,
        }
    }

    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::Bf16 => 7,
            Self::F16 => 10,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    pub const fn exponent_bits(self) -> u32 {
        self.ty().bits() - 1 - self.fraction_bits()
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub const fn sign_bit(self) -> u64 {
        self.ty().sign_bit()
    }

    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    pub const fn infinity(self) -> u64 {
        self.sign_bit() - self.smallest_normal()
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        bits & (self.sign_bit() - 1) > self.infinity()
    }
}

keywords! {
    pub enum Rounding {
        NearestEven = "re",
        Down = "rd",
        Up = "ru",
        Zero = "rz",
        NearestAway = "rna",
    }
}

keywords! {
    /// What a float operation does with denormal operands, and with a denormal result after rounding.
    pub enum Denormals {
        Keep = "keep",
        Flush = "ftz",
    }
}

keywords! {
    pub enum Space {
        Private = "private",
        Shared = "shared",
        Global = "global",
        Const = "const",
        Generic = "generic",
    }
}

impl Space {
    pub const fn address_type(self) -> Type {
        match self {
            Self::Private | Self::Shared => Type::I32,
            Self::Global | Self::Const | Self::Generic => Type::I64,
        }
    }

    /// Whether a store to one of the spaces may change what the other holds.
    pub fn may_alias(self, other: Self) -> bool {
        match (self, other) {
            (Self::Const, _) | (_, Self::Const) => false,
            (Self::Generic, _) | (_, Self::Generic) => true,
            _ => self == other,
        }
    }

    pub const fn null(self) -> u64 {
        match self {
            Self::Private | Self::Shared => u32::MAX as u64,
            Self::Global | Self::Const | Self::Generic => 0,
        }
    }
}

keywords! {
    pub enum Axis {
        X = "x",
        Y = "y",
        Z = "z",
    }
}
