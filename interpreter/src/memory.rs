//! The address spaces.
//!
//! Every variable and buffer is a region of its own, far from the others, so that a stray access
//! lands in none and can be blamed on the nearest.

use cranelift_entity::EntityRef;
use pisac_ir::{Datum, Func, Global, GlobalVariable, Loc, Space, Symbol, Type, Variable};

use crate::races::Shadow;
use crate::registers::{LANES, Scalar};
use crate::unwritten::{Beginning, Origin, Origins, Taint, Taints};

/// Global region `n` starts at `n + 1` shifted left by this.
const GLOBAL_SHIFT: u32 = 36;
const FUNCTIONS: u64 = 0x7d00 << 48;
const FUNCTION_SPACING: u64 = 16;
const SHARED_APERTURE: u64 = 0x7e00 << 48;
const PRIVATE_APERTURE: u64 = 0x7f00 << 48;
/// The least distance between two private or shared regions.
const GAP: u64 = 32 << 10;

pub(crate) fn global_region_address(index: usize) -> u64 {
    (index as u64 + 1) << GLOBAL_SHIFT
}

/// The index of the global region nearest to `address`.
fn global_region_near(address: u64) -> usize {
    ((address >> (GLOBAL_SHIFT - 1)).wrapping_sub(1) >> 1) as usize
}

/// A module's variables are the first global regions.
pub(crate) fn global_address(global: Global) -> u64 {
    global_region_address(global.index())
}

pub(crate) fn function_address(func: Func) -> u64 {
    FUNCTIONS + func.index() as u64 * FUNCTION_SPACING
}

pub(crate) fn function_at(address: u64) -> Option<Func> {
    let offset = address.checked_sub(FUNCTIONS).filter(|offset| offset.is_multiple_of(FUNCTION_SPACING))?;
    (offset < 1 << 32).then(|| Func::new((offset / FUNCTION_SPACING) as usize))
}

pub(crate) fn to_generic(space: Space, address: u64) -> u64 {
    match space {
        _ if address == space.null() => Space::Generic.null(),
        Space::Private => PRIVATE_APERTURE | address,
        Space::Shared => SHARED_APERTURE | address,
        Space::Global | Space::Const | Space::Generic => address,
    }
}

/// The space that a generic address points into, and the address there.
pub(crate) fn from_generic(address: u64) -> (Space, u64) {
    let low = address & Type::I32.mask();
    match address - low {
        PRIVATE_APERTURE => (Space::Private, low),
        SHARED_APERTURE => (Space::Shared, low),
        _ => (Space::Global, address),
    }
}

/// The space that an address of `space` really points into, and the address there.
#[inline]
pub(crate) fn resolve(space: Space, address: u64) -> (Space, u64) {
    if space == Space::Generic { from_generic(address) } else { (space, address) }
}

/// The regions that all sub-groups of a work-group reach.
pub(crate) struct Memory<'a> {
    /// The module's variables, then the buffers, then the printf buffer.
    pub global: Vec<Region<'a>>,
    pub shared: Stack<'a>,
}

impl<'a> Memory<'a> {
    /// The region that a [resolved](resolve) address is meant for.
    #[inline]
    pub fn near<'m>(
        &'m mut self,
        private: &'m mut Stack<'a>,
        space: Space,
        address: u64,
    ) -> Option<&'m mut Region<'a>> {
        match space {
            Space::Private => private.near(address),
            Space::Shared => self.shared.near(address),
            _ => self.global.get_mut(global_region_near(address)),
        }
    }
}

/// What a region is, in messages.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Variable(&'a Variable),
    /// The value of a kernel parameter.
    Parameter(&'a str),
    /// What a kernel parameter points to.
    Pointee(&'a str),
    PrintfBuffer,
}

impl<'a> Owner<'a> {
    /// The origin of the region's unwritten bytes.
    fn origin(self, origins: &Origins<'a>) -> Origin {
        match self {
            Self::Variable(variable) => origins.intern(Beginning::Variable(&variable.name, variable.loc)),
            Self::Pointee(name) => origins.intern(Beginning::SharedParameter(name)),
            Self::Parameter(_) | Self::PrintfBuffer => Origin::UNKNOWN,
        }
    }

    pub fn declaration(self) -> Loc {
        match self {
            Self::Variable(variable) => variable.loc,
            _ => Loc::NONE,
        }
    }
}

impl std::fmt::Display for Owner<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Variable(variable) => write!(f, "`@{}`", variable.name),
            Self::Parameter(name) => write!(f, "the parameter `%{name}`"),
            Self::Pointee(name) => write!(f, "the buffer `%{name}`"),
            Self::PrintfBuffer => f.write_str("the printf buffer"),
        }
    }
}

pub(crate) struct Region<'a> {
    pub owner: Owner<'a>,
    pub space: Space,
    pub address: u64,
    pub size: usize,
    /// A private region has a copy for each lane, one after the other.
    pub bytes: Vec<u8>,
    /// The bits of `bytes` that are defined; `None` while all are.
    defined: Option<Vec<u8>>,
    pub taints: Taints,
    pub shadow: Shadow,
}

impl<'a> Region<'a> {
    pub fn with_bytes(owner: Owner<'a>, space: Space, address: u64, bytes: Vec<u8>) -> Self {
        Self {
            owner,
            space,
            address,
            size: bytes.len(),
            bytes,
            defined: None,
            taints: Taints::default(),
            shadow: Shadow::default(),
        }
    }

    fn undefined(owner: Owner<'a>, space: Space, address: u64, size: usize, origins: &Origins<'a>) -> Self {
        let total = if space == Space::Private { size * LANES } else { size };
        let taints = Taints::new(owner.origin(origins));
        Self {
            size,
            defined: Some(vec![0; total]),
            taints,
            ..Self::with_bytes(owner, space, address, vec![0; total])
        }
    }

    pub fn for_global(global: Global, data: &'a GlobalVariable, origins: &Origins<'a>) -> Self {
        let (owner, size) = (Owner::Variable(&data.variable), data.variable.size as usize);
        let Some(initializer) = &data.initializer else {
            return Self::undefined(owner, data.space, global_address(global), size, origins);
        };
        let mut bytes = vec![0; size];
        let mut rest = &mut bytes[..];
        for datum in initializer {
            let piece;
            (piece, rest) = rest.split_at_mut(datum.size() as usize);
            match *datum {
                Datum::Bytes(ref given) => piece.copy_from_slice(given),
                Datum::Zeros(_) => {}
                Datum::Address(symbol, offset) => {
                    let base = match symbol {
                        Symbol::Function(func) => function_address(func),
                        Symbol::Global(global) => global_address(global),
                    };
                    piece.copy_from_slice(&base.wrapping_add_signed(offset).to_le_bytes());
                }
            }
        }
        let taints = Taints::new(owner.origin(origins));
        Self { taints, ..Self::with_bytes(owner, data.space, global_address(global), bytes) }
    }

    /// Where `size` bytes at `address` start in `bytes`, if they lie inside.
    #[inline]
    pub fn index(&self, lane: usize, address: u64, size: usize) -> Option<usize> {
        let offset = address.wrapping_sub(self.address);
        let copy = if self.space == Space::Private { lane } else { 0 };
        (offset <= self.size.checked_sub(size)? as u64).then(|| copy * self.size + offset as usize)
    }

    #[inline]
    pub fn read(&self, index: usize, ty: Type) -> Scalar {
        let undefined =
            self.defined.as_ref().map_or(0, |defined| !read_bits(&defined[index..], ty) & ty.mask());
        let origin = match undefined {
            0 => Origin::UNKNOWN,
            _ => self.taints.get(index + undefined.trailing_zeros() as usize / 8).origin,
        };
        Scalar { bits: read_bits(&self.bytes[index..], ty), undefined, origin }
    }

    /// Like [`Self::index`], for bytes that start inside a variable and end in its padding.
    #[cold]
    pub fn index_with_padding(&self, lane: usize, address: u64, size: usize) -> Option<usize> {
        let Owner::Variable(variable) = self.owner else { return None };
        let start = self.index(lane, address, 1)?;
        (address - self.address + size as u64 <= variable.padded_size().into()).then_some(start)
    }

    /// Like [`Self::read`], with undefined bits for what lies past the end.
    #[inline]
    pub fn read_to_end(&self, lane: usize, index: usize, ty: Type) -> Scalar {
        let end = if self.space == Space::Private { (lane + 1) * self.size } else { self.size };
        match end.saturating_sub(index) {
            inside if inside >= ty.bytes() as usize => self.read(index, ty),
            0 => Scalar::undefined(ty, self.taints.own_origin()),
            inside => {
                let value = self.read(index, ty);
                let origin = if value.undefined == 0 { self.taints.own_origin() } else { value.origin };
                Scalar { undefined: value.undefined | ty.mask() & u64::MAX << (8 * inside), origin, ..value }
            }
        }
    }

    #[inline]
    pub fn write(&mut self, index: usize, ty: Type, value: Scalar, store: Loc) {
        write_bits(&mut self.bytes[index..], ty, value.bits);
        if value.undefined != 0 || self.defined.is_some() {
            let defined = self.defined.get_or_insert_with(|| vec![u8::MAX; self.bytes.len()]);
            write_bits(&mut defined[index..], ty, !value.undefined);
        }
        if value.undefined != 0 {
            self.taints.set(index..index + ty.bytes() as usize, Taint { store, origin: value.origin });
        }
    }

    pub fn undefined_bytes(&self) -> impl Iterator<Item = usize> {
        let defined = self.defined.as_deref().unwrap_or_default();
        (0..defined.len()).filter(|&index| defined[index] != u8::MAX)
    }
}

#[inline]
fn read_bits(bytes: &[u8], ty: Type) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word) & ty.mask(),
        None => bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)) & ty.mask(),
    }
}

#[inline]
fn write_bits(bytes: &mut [u8], ty: Type, bits: u64) {
    bytes.iter_mut().zip(bits.to_le_bytes()).take(ty.bytes() as usize).for_each(|(byte, new)| *byte = new);
}

/// The regions of a 32-bit space, in the order of their addresses.
pub(crate) struct Stack<'a> {
    space: Space,
    pub regions: Vec<Region<'a>>,
}

impl<'a> Stack<'a> {
    pub fn new(space: Space) -> Self {
        Self { space, regions: Vec::new() }
    }

    /// The two spaces use different addresses, so that a mix-up shows.
    fn addresses(&self) -> std::ops::Range<u64> {
        if self.space == Space::Shared { 1 << 28..1 << 30 } else { 1 << 30..Type::I32.mask() }
    }

    /// Adds an undefined region and gives its address, unless the space is full.
    pub fn push(&mut self, owner: Owner<'a>, size: u32, align: u32, origins: &Origins<'a>) -> Option<u64> {
        let end = self.regions.last().map_or(self.addresses().start, |last| last.address + last.size as u64);
        let address = (end + GAP).next_multiple_of(align.max(256).into());
        self.addresses().contains(&(address + u64::from(size))).then(|| {
            self.regions.push(Region::undefined(owner, self.space, address, size as usize, origins));
            address
        })
    }

    /// The region that holds `address`, or else one that is near it.
    #[inline]
    pub fn near(&mut self, address: u64) -> Option<&mut Region<'a>> {
        let index =
            self.regions.partition_point(|region| region.address <= address + GAP / 2).checked_sub(1)?;
        Some(&mut self.regions[index]).filter(|region| address < region.address + region.size as u64 + GAP)
    }
}
