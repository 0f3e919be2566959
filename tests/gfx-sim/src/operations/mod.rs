//! What each ALU instruction computes for one lane, after AMD's pseudocode.
//!
//! Operand selection, modifiers, DPP, packing and dual issue are the decoder's business, so one entry here
//! serves every form of an instruction. Names are RDNA 3's.

mod approximate;
mod compare;
mod convert;
mod divide;
mod dot;
mod float;
mod scalar;
mod vector;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub use self::float::{Extreme, Nans, extreme};
use crate::float::{Format, Mode};
use crate::registers::{LANES, lanes};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Type {
    Unsigned(u32),
    Signed(u32),
    Float(Format),
    /// Two 16-bit floats in one register.
    Pair(Format),
}

pub const U16: Type = Type::Unsigned(16);
pub const U32: Type = Type::Unsigned(32);
pub const U64: Type = Type::Unsigned(64);
const I16: Type = Type::Signed(16);
const I32: Type = Type::Signed(32);
const I64: Type = Type::Signed(64);
const F16: Type = Type::Float(Format::Half);
pub const F32: Type = Type::Float(Format::Single);
const F64: Type = Type::Float(Format::Double);

impl Type {
    pub fn width(self) -> u32 {
        match self {
            Self::Unsigned(width) | Self::Signed(width) => width,
            Self::Float(format) => format.width(),
            Self::Pair(_) => 32,
        }
    }

    fn suffix(self) -> String {
        match self {
            Self::Unsigned(width) => format!("u{width}"),
            Self::Signed(width) => format!("i{width}"),
            Self::Float(format) | Self::Pair(format) => format.suffix().to_owned(),
        }
    }

    /// The integer that a source of this type holds.
    fn integer(self, bits: u64) -> i128 {
        if matches!(self, Self::Signed(_)) { (bits as i64).into() } else { bits.into() }
    }

    fn saturate(self, value: i128) -> u64 {
        let least = if let Self::Signed(width) = self { -1 << (width - 1) } else { 0 };
        value.clamp(least, least + (1 << self.width()) - 1) as u64
    }
}

/// What an operation sees besides its sources.
#[derive(Clone, Copy)]
pub struct Context {
    pub mode: Mode,
    pub lane: u32,
    /// `SCC`, or this lane's bit of a mask operand.
    pub flag: bool,
    pub clamp: bool,
    /// The truth table of `bitop3`, or one bit for each source: signed in a dot product, narrow in a mixed FMA.
    pub selector: u8,
}

/// The operands and results of a whole wave.
#[derive(Clone)]
pub struct Batch {
    pub active: u64,
    pub inputs: [[u64; LANES]; 3],
    pub flags_in: u64,
    pub results: [u64; LANES],
    pub flags_out: u64,
}

impl Default for Batch {
    fn default() -> Self {
        Self { active: 0, inputs: [[0; LANES]; 3], flags_in: 0, results: [0; LANES], flags_out: 0 }
    }
}

/// Sources arrive extended to 64 bits as their types say. The result is cut to its type's width.
pub trait Compute: Send + Sync {
    fn one(&self, context: &Context, inputs: [u64; 3]) -> (u64, bool);

    /// Each operation gets its own copy of this loop, which saves a call for each lane.
    fn all(&self, context: Context, batch: &mut Batch) {
        let mut flags = 0;
        for lane in lanes(batch.active) {
            let context = Context { lane: lane as u32, flag: batch.flags_in >> lane & 1 != 0, ..context };
            let [a, b, c] = &batch.inputs;
            let (result, flag) = self.one(&context, [a[lane], b[lane], c[lane]]);
            batch.results[lane] = result;
            flags |= u64::from(flag) << lane;
        }
        batch.flags_out = flags;
    }
}

impl<F: Fn(&Context, [u64; 3]) -> (u64, bool) + Send + Sync> Compute for F {
    fn one(&self, context: &Context, inputs: [u64; 3]) -> (u64, bool) {
        self(context, inputs)
    }
}

pub struct Operation {
    /// Comparisons have none.
    pub result: Option<Type>,
    pub sources: Vec<Type>,
    pub reads_flag: bool,
    pub writes_flag: bool,
    /// Whether `clamp` saturates an integer result.
    pub saturates: bool,
    pub transcendental: bool,
    pub is_dot: bool,
    pub compute: Box<dyn Compute>,
}

pub fn find(name: &str) -> Option<&'static Operation> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        let mut table = Table::default();
        scalar::define(&mut table);
        vector::define(&mut table);
        compare::define(&mut table);
        float::define(&mut table);
        convert::define(&mut table);
        divide::define(&mut table);
        dot::define(&mut table);
        approximate::define(&mut table);
        table
    });
    TABLE.0.get(name)
}

#[derive(Default)]
struct Table(FxHashMap<String, Operation>);

impl Table {
    fn insert(
        &mut self,
        name: &str,
        result: Option<Type>,
        sources: &[Type],
        compute: Box<dyn Compute>,
    ) -> &mut Operation {
        let operation = Operation {
            result,
            sources: sources.to_vec(),
            reads_flag: false,
            writes_flag: false,
            saturates: false,
            transcendental: false,
            is_dot: name.starts_with("v_dot"),
            compute,
        };
        self.0.entry(name.to_owned()).insert_entry(operation).into_mut()
    }

    /// An operation that depends on its context.
    fn contextual(
        &mut self,
        name: &str,
        result: Type,
        sources: &[Type],
        compute: impl Fn(&Context, [u64; 3]) -> u64 + Send + Sync + 'static,
    ) -> &mut Operation {
        self.insert(
            name,
            Some(result),
            sources,
            Box::new(move |context: &Context, x| (compute(context, x), false)),
        )
    }

    fn plain(
        &mut self,
        name: &str,
        result: Type,
        sources: &[Type],
        compute: impl Fn([u64; 3]) -> u64 + Send + Sync + 'static,
    ) {
        self.contextual(name, result, sources, move |_, x| compute(x));
    }

    /// An operation that also sets `SCC` or a mask.
    fn flagged(
        &mut self,
        name: &str,
        result: Option<Type>,
        sources: &[Type],
        compute: impl Fn(&Context, [u64; 3]) -> (u64, bool) + Send + Sync + 'static,
    ) -> &mut Operation {
        let operation = self.insert(name, result, sources, Box::new(compute));
        operation.writes_flag = true;
        operation
    }
}

/// The lowest `width` bits, for any width.
pub fn low_bits(width: u32) -> u64 {
    if width >= 64 { u64::MAX } else { (1 << width) - 1 }
}

pub fn sign_extend(bits: u64, width: u32) -> u64 {
    if width == 0 { 0 } else { ((bits << (64 - width.min(64))) as i64 >> (64 - width.min(64))) as u64 }
}

/// Bit searches give -1 when they find nothing.
fn leading_zeros(bits: u64, width: u32) -> u64 {
    if bits == 0 { u64::MAX } else { (bits.leading_zeros() + width - 64).into() }
}

fn leading_signs(bits: u64, width: u32) -> u64 {
    leading_zeros(bits ^ (bits as i64 >> 63) as u64, width)
}

fn trailing_zeros(bits: u64) -> u64 {
    if bits == 0 { u64::MAX } else { bits.trailing_zeros().into() }
}
