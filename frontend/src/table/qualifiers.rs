//! The dotted words of a mnemonic: which ones a row offers, and what the written ones say.

use pisac_ir::{Denormals, Order, Rounding, Scope, Space, keywords};

use crate::shape::DataType;

/// What a qualifier decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// The type of the instruction, or the result type of a conversion.
    Type,
    From,
    Space,
    FromSpace,
    Operation,
    Rounding,
    Order,
    Scope,
    Cache,
    Vector,
    /// A decimal element index.
    Index,
    /// A hexadecimal truth table.
    Table,
    Ftz,
    Dsat,
    Nanp,
    Full,
    Segments,
    Cond,
    /// A word that only tells rows apart.
    Marker,
}

impl Field {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Type => "type",
            Self::From => "source type",
            Self::Space => "address space",
            Self::FromSpace => "source address space",
            Self::Operation => "operation",
            Self::Rounding => "rounding mode",
            Self::Order => "memory order",
            Self::Scope => "memory scope",
            Self::Cache => "cache control",
            Self::Vector => "vector length",
            Self::Index => "element index",
            Self::Table => "truth table",
            _ => "qualifier",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Presence {
    Required,
    Optional,
    /// Optional, and standing for the first word when left out.
    Defaulted,
}

/// One position in a mnemonic.
#[derive(Clone, Copy, Debug)]
pub(super) struct Choice {
    pub field: Field,
    pub presence: Presence,
    /// Empty for a number.
    pub words: &'static [&'static str],
}

impl Choice {
    const INDICES: std::ops::RangeInclusive<u8> = 0..=63;
    const TABLES: std::ops::RangeInclusive<u8> = 0x01..=0xfe;

    /// Reads this qualifier from the start of `text`, which follows a dot, and gives its length.
    pub fn read(&self, text: &str, qualifiers: &mut Qualifiers) -> Option<usize> {
        if !self.words.is_empty() {
            let word = self.words.iter().find(|word| starts_with_word(text, word))?;
            return qualifiers.set(self.field, word).map(|()| word.len());
        }
        let word = text.split('.').next()?;
        qualifiers.number = match self.field {
            Field::Table => {
                let digits = word.strip_prefix("0x").or(word.strip_prefix("0X"))?;
                u8::from_str_radix(digits, 16).ok().filter(|table| Self::TABLES.contains(table))?
            }
            _ => word.parse().ok().filter(|index| Self::INDICES.contains(index))?,
        };
        Some(word.len())
    }

    /// Every way to write this position, dot included.
    pub fn spellings(&self) -> Vec<String> {
        let omitted = (self.presence != Presence::Required).then(String::new);
        match self.field {
            Field::Index => Self::INDICES.map(|index| format!(".{index}")).collect(),
            Field::Table => Self::TABLES.map(|table| format!(".{table:#04x}")).collect(),
            _ => omitted.into_iter().chain(self.words.iter().map(|word| format!(".{word}"))).collect(),
        }
    }

    /// The words as people list them, with a range for a number.
    pub fn listed(&self) -> Vec<String> {
        match (self.words, self.spellings().as_slice()) {
            ([], [first, .., last]) => vec![format!("`{first}` to `{last}`")],
            (words, _) => words.iter().map(|word| format!("`.{word}`")).collect(),
        }
    }
}

/// Whether `text` is `word`, or continues it with a dot.
pub(super) fn starts_with_word(text: &str, word: &str) -> bool {
    matches!(text.as_bytes().get(word.len()), None | Some(b'.')) && text.starts_with(word)
}

keywords! {
    /// A qualifier that picks one of an instruction's operations.
    pub enum Operation {
        Quotient = "quo",
        Remainder = "rem",
        SignedSigned = "ss",
        UnsignedSigned = "us",
        SignedUnsigned = "su",
        UnsignedUnsigned = "uu",
        Left = "l",
        Right = "r",
        Eq = "eq",
        Ne = "ne",
        Gt = "gt",
        Ge = "ge",
        Lt = "lt",
        Le = "le",
        Add = "add",
        Sum = "sum",
        Sub = "sub",
        Min = "min",
        Max = "max",
        AbsMax = "absmax",
        SMin = "smin",
        SMax = "smax",
        UMin = "umin",
        UMax = "umax",
        And = "and",
        Or = "or",
        Xor = "xor",
        Exchange = "xchg",
        CompareExchange = "cas",
        Increment = "inc",
        Decrement = "dec",
        IncrementWrap = "incwrap",
        DecrementWrap = "decwrap",
        Up = "up",
        Down = "dn",
        Index = "idx",
    }
}

/// What a mnemonic says. A field that its row lacks keeps the value of [`Qualifiers::NONE`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct Qualifiers {
    pub ty: DataType,
    pub from: DataType,
    pub space: Space,
    pub from_space: Space,
    pub operation: Operation,
    pub rounding: Rounding,
    pub denormals: Denormals,
    pub order: Order,
    /// `None` where it was not written.
    pub scope: Option<Scope>,
    pub elements: u8,
    /// An element index or a truth table.
    pub number: u8,
    pub has_cache_control: bool,
    pub saturates: bool,
    pub propagates_nan: bool,
    pub is_full: bool,
    pub has_segments: bool,
    pub is_conditional: bool,
}

impl Qualifiers {
    pub(super) const NONE: Self = Self {
        ty: DataType::B32,
        from: DataType::B32,
        space: Space::Generic,
        from_space: Space::Generic,
        operation: Operation::Add,
        rounding: Rounding::NearestEven,
        denormals: Denormals::Keep,
        order: Order::Relaxed,
        scope: None,
        elements: 1,
        number: 0,
        has_cache_control: false,
        saturates: false,
        propagates_nan: false,
        is_full: false,
        has_segments: false,
        is_conditional: false,
    };

    pub(super) fn set(&mut self, field: Field, word: &str) -> Option<()> {
        match field {
            Field::Type => self.ty = DataType::from_word(word)?,
            Field::From => self.from = DataType::from_word(word)?,
            Field::Space => self.space = Space::from_word(word)?,
            Field::FromSpace => self.from_space = Space::from_word(word)?,
            Field::Operation => self.operation = Operation::from_word(word)?,
            Field::Rounding => self.rounding = Rounding::from_word(word)?,
            Field::Order => self.order = Order::from_word(word)?,
            Field::Scope => self.scope = Some(Scope::from_word(word)?),
            Field::Vector => self.elements = word.strip_prefix('v')?.parse().ok()?,
            Field::Cache => self.has_cache_control = true,
            Field::Ftz => self.denormals = Denormals::Flush,
            Field::Dsat => self.saturates = true,
            Field::Nanp => self.propagates_nan = true,
            Field::Full => self.is_full = true,
            Field::Segments => self.has_segments = true,
            Field::Cond => self.is_conditional = true,
            Field::Index | Field::Table | Field::Marker => {}
        }
        Some(())
    }
}
