//! The register files, and how values that were never written are followed through them.
//!
//! Correct code often computes with such values and discards the outcome: the idle half of a register, the idle
//! lanes of a mask. So each value has a *twin*: what it would be had the wave started with other garbage. An
//! instruction with a doubtful source runs on both, and only the bits where the results differ, its *noise*,
//! are undefined. That needs no rule for each instruction.

use std::fmt;
use std::sync::LazyLock;

use crate::error::{Checked, FaultKind, complain};

/// The lanes of the widest wave. A narrower one leaves the rest inactive.
pub const LANES: usize = 64;

/// A scalar register, by its operand encoding on RDNA 3.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sgpr(pub u8);

impl Sgpr {
    /// On GFX9.
    pub const FLAT_SCRATCH: Self = Self(102);
    pub const VCC: Self = Self(106);
    pub const TTMP0: Self = Self(108);
    pub const NULL: Self = Self(124);
    pub const M0: Self = Self(125);
    pub const EXEC: Self = Self(126);

    pub fn plus(self, offset: u32) -> Self {
        if self == Self::NULL { self } else { Self(self.0 + offset as u8) }
    }

    /// This register and those after it, as a set with one bit for each.
    pub fn set(self, count: u32) -> u128 {
        if self == Self::NULL { 0 } else { ((1 << count) - 1) << self.0 }
    }

    pub fn first_of(set: u128) -> Self {
        Self(set.trailing_zeros() as u8)
    }
}

impl fmt::Display for Sgpr {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::VCC => f.write_str("vcc_lo"),
            Self::M0 => f.write_str("m0"),
            Self::EXEC => f.write_str("exec_lo"),
            Self(number) => write!(f, "s{number}"),
        }
    }
}

/// A value of up to 64 bits.
#[derive(Debug, Clone, Copy, Default)]
pub struct Value {
    pub bits: u64,
    /// The bits in which the twin differs.
    pub noise: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum World {
    Actual,
    Twin,
}

impl Value {
    pub fn known(bits: impl Into<u64>) -> Self {
        Self { bits: bits.into(), noise: 0 }
    }

    pub fn of(compute: impl Fn(World) -> u64) -> Self {
        let bits = compute(World::Actual);
        Self { bits, noise: bits ^ compute(World::Twin) }
    }

    pub fn seen_in(self, world: World) -> u64 {
        if world == World::Twin { self.bits ^ self.noise } else { self.bits }
    }

    pub fn map(self, compute: impl Fn(u64) -> u64) -> Self {
        Self::of(|world| compute(self.seen_in(world)))
    }

    pub fn joined(self, high: Self) -> Self {
        Self { bits: self.bits | high.bits << 32, noise: self.noise | high.noise << 32 }
    }

    /// The bits, where undefined ones would matter.
    pub fn require(self, role: &str) -> Checked<u64> {
        if self.noise != 0 {
            return complain(
                FaultKind::Undefined,
                format!("{role} depends on a value that was never written"),
            );
        }
        Ok(self.bits)
    }
}

#[derive(Clone)]
pub struct Vgpr {
    bits: [u32; LANES],
    noise: [u32; LANES],
    /// The lanes that have noise.
    noisy: u64,
}

impl Vgpr {
    pub fn get(&self, lane: usize) -> Value {
        Value { bits: self.bits[lane].into(), noise: self.noise[lane].into() }
    }

    pub fn set(&mut self, lane: usize, value: Value) {
        self.bits[lane] = value.bits as u32;
        self.noise[lane] = value.noise as u32;
        self.noisy = self.noisy & !(1 << lane) | u64::from(value.noise as u32 != 0) << lane;
    }

    /// Replaces only the bits of `field`.
    pub fn insert(&mut self, lane: usize, field: u32, value: Value) {
        let (old, field) = (self.get(lane), u64::from(field));
        self.set(
            lane,
            Value {
                bits: old.bits & !field | value.bits & field,
                noise: old.noise & !field | value.noise & field,
            },
        );
    }

    pub fn spoil(&mut self, mask: u64) {
        lanes(mask).for_each(|lane| self.set(lane, Value { bits: 0xa5a5_a5a5, noise: u32::MAX.into() }));
    }

    pub fn noisy_lanes(&self) -> u64 {
        self.noisy
    }

    /// The value of each lane, from the first.
    pub fn column(&self, world: World) -> impl Iterator<Item = u32> {
        let shown = if world == World::Twin { u32::MAX } else { 0 };
        self.bits.iter().zip(&self.noise).map(move |(bits, noise)| bits ^ noise & shown)
    }

    /// Writes defined values to every lane that the wave has.
    pub fn fill(&mut self, values: impl Iterator<Item = u32>) {
        for (bits, value) in self.bits.iter_mut().zip(values) {
            *bits = value;
        }
        if std::mem::take(&mut self.noisy) != 0 {
            self.noise = [0; LANES];
        }
    }
}

#[derive(Clone)]
pub struct Registers {
    scalars: [Value; 128],
    pub scc: Value,
    pub vectors: Vec<Vgpr>,
    /// How many the wave has.
    pub lanes: usize,
}

impl Registers {
    pub fn undefined(vgprs: usize, lanes: usize) -> Self {
        static GARBAGE: LazyLock<Registers> = LazyLock::new(|| {
            let mut random = fastrand::Rng::with_seed(0);
            // A scalar may be a lane mask, whose every bit counts.
            let mut scalars =
                std::array::from_fn(|_| Value { bits: random.u32(..).into(), noise: u32::MAX.into() });
            scalars[usize::from(Sgpr::NULL.0)] = Value::default();
            let mut column = || std::array::from_fn(|_| random.u32(..) | 0x1_0001);
            let vectors =
                (0..256).map(|_| Vgpr { bits: column(), noise: column(), noisy: u64::MAX }).collect();
            Registers { scalars, scc: Value { bits: 1, noise: 1 }, vectors, lanes: LANES }
        });
        Self { vectors: GARBAGE.vectors[..vgprs].to_vec(), lanes, ..*GARBAGE }
    }

    pub fn scalar(&self, register: Sgpr) -> Value {
        self.scalars[usize::from(register.0)]
    }

    pub fn scalar_pair(&self, register: Sgpr) -> Value {
        self.scalar(register).joined(self.scalar(register.plus(1)))
    }

    pub fn set_scalar(&mut self, register: Sgpr, value: Value) {
        if register != Sgpr::NULL {
            self.scalars[usize::from(register.0)] = value.map(|bits| bits & 0xffff_ffff);
        }
    }

    pub fn set_scalar_pair(&mut self, register: Sgpr, value: Value) {
        self.set_scalar(register, value);
        self.set_scalar(register.plus(1), value.map(|bits| bits >> 32));
    }

    /// The lane mask that starts at `register`.
    pub fn mask(&self, register: Sgpr) -> Value {
        if self.lanes == 64 { self.scalar_pair(register) } else { self.scalar(register) }
    }

    pub fn set_mask(&mut self, register: Sgpr, value: Value) {
        if self.lanes == 64 {
            self.set_scalar_pair(register, value);
        } else {
            self.set_scalar(register, value);
        }
    }

    pub fn exec(&self) -> u64 {
        self.mask(Sgpr::EXEC).bits
    }

    /// One lane of a register, or of a pair if `wide`.
    pub fn lane(&self, register: usize, wide: bool, lane: usize) -> Value {
        let low = self.vectors[register].get(lane);
        if wide { low.joined(self.vectors[register + 1].get(lane)) } else { low }
    }
}

/// The lanes of a mask, in order.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % LANES)?;
        mask &= mask - 1;
        Some(lane)
    })
}
