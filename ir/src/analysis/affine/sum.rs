//! A constant plus values times constants, which wraps as its type does.

use std::fmt;

use smallvec::SmallVec;

use crate::{BinaryOp, Builder, Function, Sign, Type, Value};

/// A value, brought to the type of its sum, times a factor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term {
    pub value: Value,
    /// How a narrower value is extended. For any other it is `Unsigned`.
    pub extension: Sign,
    pub factor: u64,
}

impl Term {
    #[must_use]
    pub fn times(self, factor: u64) -> Self {
        Self { factor: self.factor.wrapping_mul(factor), ..self }
    }
}

/// Terms are sorted and merged, and none is a constant or has the factor zero. So two sums of the same
/// values are equal exactly if they are the same function of those.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sum {
    pub ty: Type,
    pub constant: u64,
    pub terms: SmallVec<[Term; 4]>,
}

impl Sum {
    pub fn constant(ty: Type, bits: u64) -> Self {
        Self { ty, constant: bits & ty.mask(), terms: SmallVec::new() }
    }

    /// Just `value`.
    pub fn of(func: &Function, value: Value) -> Self {
        let mut sum = Self::constant(func.ty(value), 0);
        sum.add_value(func, value, Sign::Unsigned, 1);
        sum
    }

    pub fn as_const(&self) -> Option<u64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The constant, as a signed number.
    pub fn offset(&self) -> i64 {
        self.ty.signed(self.constant)
    }

    /// The value of the only term, if that has the factor 1.
    pub fn only_term(&self) -> Option<Value> {
        match self.terms[..] {
            [Term { value, factor: 1, .. }] => Some(value),
            _ => None,
        }
    }

    pub fn values(&self) -> impl Iterator<Item = Value> + '_ {
        self.terms.iter().map(|term| term.value)
    }

    pub fn add_constant(&mut self, bits: u64) {
        self.constant = self.constant.wrapping_add(bits) & self.ty.mask();
    }

    /// Adds a term that may be a constant.
    pub fn add_value(&mut self, func: &Function, value: Value, extension: Sign, factor: u64) {
        let ty = func.ty(value);
        let extension = if ty < self.ty { extension } else { Sign::Unsigned };
        match (func.as_const(value), extension) {
            (Some(bits), Sign::Signed) => self.add_constant((ty.signed(bits) as u64).wrapping_mul(factor)),
            (Some(bits), Sign::Unsigned) => self.add_constant(bits.wrapping_mul(factor)),
            (None, _) => self.add_term(Term { value, extension, factor }),
        }
    }

    /// Adds a term of a sum of the same type.
    pub fn add_term(&mut self, term: Term) {
        let key = |term: &Term| (term.value, term.extension);
        let index = self.terms.binary_search_by_key(&key(&term), key).unwrap_or_else(|index| {
            self.terms.insert(index, Term { factor: 0, ..term });
            index
        });
        let factor = self.terms[index].factor.wrapping_add(term.factor) & self.ty.mask();
        if factor == 0 {
            self.terms.remove(index);
        } else {
            self.terms[index].factor = factor;
        }
    }

    /// Adds `other` times `factor`.
    pub fn add(&mut self, other: &Self, factor: u64) {
        assert_eq!(self.ty, other.ty);
        self.add_constant(other.constant.wrapping_mul(factor));
        for term in &other.terms {
            self.add_term(term.times(factor));
        }
    }

    /// Removes the terms that `is_taken` picks, and returns their sum.
    pub fn take_terms(&mut self, mut is_taken: impl FnMut(Term) -> bool) -> Self {
        let (taken, kept) = self.terms.iter().copied().partition(|&term| is_taken(term));
        self.terms = kept;
        Self { ty: self.ty, constant: 0, terms: taken }
    }

    /// The low bits of the sum.
    #[must_use]
    pub fn truncated(self, func: &Function, ty: Type) -> Self {
        assert!(ty <= self.ty);
        if ty == self.ty {
            return self;
        }
        let mut narrow = Self::constant(ty, self.constant);
        for term in self.terms {
            narrow.add_value(func, term.value, term.extension, term.factor);
        }
        narrow
    }

    /// Appends the instructions that compute the sum.
    pub fn build(&self, builder: &mut Builder) -> Value {
        let mut total = None;
        for term in &self.terms {
            let mut value = builder.resize(term.extension, term.value, self.ty);
            if term.factor != 1 {
                value = builder.binary_imm(BinaryOp::Mul, value, term.factor);
            }
            total = Some(total.map_or(value, |total| builder.binary(BinaryOp::Add, total, value)));
        }
        match total {
            None => builder.constant(self.ty, self.constant),
            Some(total) if self.constant == 0 => total,
            Some(total) => builder.binary_imm(BinaryOp::Add, total, self.constant),
        }
    }
}

/// Such as `v1 + 4 * sext(v7) - 8`.
impl fmt::Display for Sum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |is_first: bool, number: i64| match (is_first, number < 0) {
            (true, false) => "",
            (true, true) => "-",
            (false, false) => " + ",
            (false, true) => " - ",
        };
        for (index, term) in self.terms.iter().enumerate() {
            let factor = self.ty.signed(term.factor);
            f.write_str(sign(index == 0, factor))?;
            if factor.unsigned_abs() != 1 {
                write!(f, "{} * ", factor.unsigned_abs())?;
            }
            match term.extension {
                Sign::Signed => write!(f, "sext({})", term.value)?,
                Sign::Unsigned => write!(f, "{}", term.value)?,
            }
        }
        if self.constant != 0 || self.terms.is_empty() {
            write!(f, "{}{}", sign(self.terms.is_empty(), self.offset()), self.offset().unsigned_abs())?;
        }
        Ok(())
    }
}
