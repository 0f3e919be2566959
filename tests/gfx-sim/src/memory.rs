//! The address space, and the bytes behind global memory, LDS and scratch.

use std::borrow::Cow;
use std::ops::Range;

use crate::checks::visibility::WriteId;
use crate::error::{Checked, FaultKind, complain};
use crate::registers::Value;

pub const SHARED_APERTURE: u64 = 1 << 48;
pub const PRIVATE_APERTURE: u64 = 2 << 48;
/// CDNA 5 has no private aperture. A flat address is this plus the lane, shifted, plus the offset.
pub const FLAT_SCRATCH_BASE: u64 = 0x2000_0040_0001_0000;
pub const FLAT_SCRATCH_LANE_SHIFT: u32 = 52;
/// Where the hardware does not, a kernel finds its wave's scratch by adding an offset to this.
pub const SCRATCH_BASE: u64 = 0x6000_ffff_fc00;
pub const WAVE_SCRATCH_OFFSET: u64 = 0x800;

/// Each allocation has a slot of the address space to itself, so no overrun reaches another.
const FIRST_SLOT: u64 = 0x7000_0000_0000;
const SLOT_SHIFT: u32 = 34;
const SLOT_MIDDLE: u64 = 1 << (SLOT_SHIFT - 1);
pub const IMAGE_BASE: u64 = FIRST_SLOT + SLOT_MIDDLE;

const ALIGNMENT: u64 = 256;

pub struct Allocation<'a> {
    name: String,
    base: u64,
    pub bytes: Cow<'a, [u8]>,
    writable: Range<usize>,
    /// For each byte, the last write to it and what that replaced. Empty until there is one.
    history: Vec<(WriteId, u8)>,
}

impl Allocation<'_> {
    pub fn history(&self, offset: usize) -> (WriteId, u8) {
        self.history.get(offset).copied().unwrap_or_default()
    }

    pub fn write(&mut self, offset: usize, data: impl ExactSizeIterator<Item = u8>, id: WriteId) -> Checked {
        let range = offset..offset + data.len();
        if range.start < self.writable.start || range.end > self.writable.end {
            return complain(FaultKind::OutOfBounds, format!("byte {offset} of {} is read-only", self.name));
        }
        if self.history.is_empty() {
            self.history = vec![Default::default(); self.bytes.len()];
        }
        let bytes = &mut self.bytes.to_mut()[range.clone()];
        for ((byte, history), new) in bytes.iter_mut().zip(&mut self.history[range]).zip(data) {
            *history = (id, std::mem::replace(byte, new));
        }
        Ok(())
    }
}

pub struct GlobalMemory<'a> {
    allocations: Vec<Allocation<'a>>,
    /// Those whose addresses a real runtime chose.
    mapped: Vec<Allocation<'a>>,
}

impl<'a> GlobalMemory<'a> {
    pub fn new(image: &'a [u8], writable: Range<usize>) -> Self {
        let name = "the code object".to_owned();
        Self {
            allocations: vec![Allocation {
                name,
                base: IMAGE_BASE,
                bytes: image.into(),
                writable,
                history: Vec::new(),
            }],
            mapped: Vec::new(),
        }
    }

    /// Places the bytes across a multiple of 4 GiB, where an address that drops a carry goes wrong.
    pub fn allocate(&mut self, name: String, bytes: Vec<u8>, is_writable: bool) -> u64 {
        let middle = IMAGE_BASE + ((self.allocations.len() as u64) << SLOT_SHIFT);
        let base = middle - (bytes.len() as u64 / 2).next_multiple_of(ALIGNMENT);
        let writable = 0..if is_writable { bytes.len() } else { 0 };
        self.allocations.push(Allocation { name, base, bytes: bytes.into(), writable, history: Vec::new() });
        base
    }

    pub fn map(&mut self, base: u64, bytes: Vec<u8>) {
        let name = format!("the memory at {base:#x}");
        let writable = 0..bytes.len();
        self.mapped.push(Allocation { name, base, bytes: bytes.into(), writable, history: Vec::new() });
    }

    /// The bytes of all that was mapped, in order.
    pub fn into_mapped(self) -> impl Iterator<Item = Vec<u8>> {
        self.mapped.into_iter().map(|allocation| allocation.bytes.into_owned())
    }

    fn slot(address: u64) -> usize {
        (address.wrapping_sub(FIRST_SLOT) >> SLOT_SHIFT) as usize
    }

    pub fn take(&mut self, base: u64) -> Vec<u8> {
        std::mem::take(&mut self.allocations[Self::slot(base)].bytes).into_owned()
    }

    /// The allocation that holds `size` bytes at `address`, and their offset. Its length is first rounded up to `granule`.
    pub fn find(
        &mut self,
        address: u64,
        size: usize,
        granule: usize,
    ) -> Checked<(&mut Allocation<'a>, usize)> {
        let holds = |allocation: &&mut Allocation| {
            address.wrapping_sub(allocation.base) < allocation.bytes.len() as u64
        };
        let mapped = self.mapped.iter_mut().find(holds);
        let Some(allocation) = mapped.or_else(|| self.allocations.get_mut(Self::slot(address))) else {
            return complain(FaultKind::OutOfBounds, format!("nothing is allocated at {address:#x}"));
        };
        let (offset, length) = (address.wrapping_sub(allocation.base) as i64, allocation.bytes.len());
        if offset < 0 || offset as usize + size > length.next_multiple_of(granule) {
            let name = &allocation.name;
            return complain(
                FaultKind::OutOfBounds,
                format!("{size} bytes at offset {offset} of {name}, which has {length}"),
            );
        }
        Ok((allocation, offset as usize))
    }
}

#[derive(Clone, Copy)]
pub struct Byte {
    pub bits: u8,
    pub noise: u8,
    pub write: WriteId,
}

impl Byte {
    pub const UNDEFINED: Self = Self { bits: 0xa5, noise: 0xff, write: WriteId::NONE };
    /// Garbage that code may depend on: a compare-and-swap loop on part of a word compares the rest too.
    pub const ARBITRARY: Self = Self { noise: 0, ..Self::UNDEFINED };
}

/// The value of up to eight bytes.
pub fn assemble(bytes: &[Byte]) -> Value {
    bytes.iter().rev().fold(Value::default(), |value, byte| Value {
        bits: value.bits << 8 | u64::from(byte.bits),
        noise: value.noise << 8 | u64::from(byte.noise),
    })
}

pub fn scatter(value: Value, write: WriteId, bytes: &mut [Byte]) {
    for (index, byte) in bytes.iter_mut().enumerate() {
        *byte = Byte {
            bits: (value.bits >> (8 * index)) as u8,
            noise: (value.noise >> (8 * index)) as u8,
            write,
        };
    }
}

/// A work-group's LDS or a work-item's scratch. It grows as it is touched.
#[derive(Clone)]
pub struct LocalMemory {
    name: &'static str,
    size: u32,
    initial: Byte,
    bytes: Vec<Byte>,
}

impl LocalMemory {
    pub fn lds(size: u32) -> Self {
        Self { name: "LDS", size: size.next_multiple_of(4), initial: Byte::ARBITRARY, bytes: Vec::new() }
    }

    pub fn scratch(size: u32) -> Self {
        Self { name: "scratch", size, initial: Byte::UNDEFINED, bytes: Vec::new() }
    }

    pub fn at(&mut self, address: u64, size: usize) -> Checked<&mut [Byte]> {
        let end = address.saturating_add(size as u64);
        if end > self.size.into() {
            let (name, offset) = (self.name, address as i64);
            return complain(
                FaultKind::OutOfBounds,
                format!("{size} bytes at offset {offset} of {name}, which has {}", self.size),
            );
        }
        if self.bytes.len() < end as usize {
            self.bytes.resize((end as usize).next_multiple_of(64), self.initial);
        }
        Ok(&mut self.bytes[address as usize..end as usize])
    }
}
