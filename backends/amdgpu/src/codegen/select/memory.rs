//! Loads and stores.

use pisac_ir::analysis::User;
use pisac_ir::passes::Widths;
use pisac_ir::{
    Arith, BinaryOp, Condition, Function, InstData, SharedVar, ShiftOp, Sign, Space, Type, Value,
};
use smallvec::SmallVec;

use super::address::Address;
use super::bytes::Byte;
use super::coherence::Point;
use super::{Selector, Words, constant};
use crate::codegen::mir::{File, Inst, Op, Word};
use crate::cpu::Feature;
use crate::isa::Opcode::{self, *};
use crate::isa::{Format, Modifiers, Ordering};

/// The bytes that one vector access can move, widest first.
const VECTOR_SIZES: [usize; 6] = [16, 12, 8, 4, 2, 1];

pub type Data = SmallVec<[Word; 8]>;

/// Bytes and shorts are joined too, since a vector access needs no alignment in global memory.
pub fn narrow_widths(func: &Function, access: &InstData) -> Widths {
    let is_narrow = func.ty(access.elements()[0]) < Type::I32;
    (is_narrow && matches!(access.op.space()?, Space::Global | Space::Const | Space::Shared)).then_some(2..=8)
}

/// Picks among the instructions for global, generic, private and shared memory.
fn in_space(space: Space, [global, generic, private, shared]: [Opcode; 4]) -> Opcode {
    match space {
        Space::Global | Space::Const => global,
        Space::Generic => generic,
        Space::Private => private,
        Space::Shared => shared,
    }
}

fn load_opcode(space: Space, bytes: usize, sign: Sign) -> Opcode {
    let opcodes = match (bytes, sign) {
        (1, Sign::Unsigned) => [global_load_u8, flat_load_u8, scratch_load_u8, ds_load_u8],
        (1, Sign::Signed) => [global_load_i8, flat_load_i8, scratch_load_i8, ds_load_i8],
        (2, Sign::Unsigned) => [global_load_u16, flat_load_u16, scratch_load_u16, ds_load_u16],
        (2, Sign::Signed) => [global_load_i16, flat_load_i16, scratch_load_i16, ds_load_i16],
        (4, _) => [global_load_b32, flat_load_b32, scratch_load_b32, ds_load_b32],
        (8, _) => [global_load_b64, flat_load_b64, scratch_load_b64, ds_load_b64],
        (12, _) => [global_load_b96, flat_load_b96, scratch_load_b96, ds_load_b96],
        _ => [global_load_b128, flat_load_b128, scratch_load_b128, ds_load_b128],
    };
    in_space(space, opcodes)
}

fn store_opcode(space: Space, bytes: usize) -> Opcode {
    let opcodes = match bytes {
        1 => [global_store_b8, flat_store_b8, scratch_store_b8, ds_store_b8],
        2 => [global_store_b16, flat_store_b16, scratch_store_b16, ds_store_b16],
        4 => [global_store_b32, flat_store_b32, scratch_store_b32, ds_store_b32],
        8 => [global_store_b64, flat_store_b64, scratch_store_b64, ds_store_b64],
        12 => [global_store_b96, flat_store_b96, scratch_store_b96, ds_store_b96],
        _ => [global_store_b128, flat_store_b128, scratch_store_b128, ds_store_b128],
    };
    in_space(space, opcodes)
}

/// The scalar loads of whole words, widest first.
pub const SCALAR_LOADS: [(usize, Opcode); 6] = [
    (16, s_load_b512),
    (8, s_load_b256),
    (4, s_load_b128),
    (3, s_load_b96),
    (2, s_load_b64),
    (1, s_load_b32),
];

impl Selector<'_> {
    pub(super) fn data(&self, values: &[Value]) -> Data {
        values.iter().flat_map(|&value| self.words(value).into_iter().take(self.width(value))).collect()
    }

    /// New registers for `values`, in order.
    pub(super) fn define_data(&mut self, values: &[Value], file: File) -> Data {
        for &value in values {
            (0..self.width(value)).for_each(|half| self.words[value][half] = self.new_word(file));
        }
        self.data(values)
    }

    pub(super) fn access(
        &mut self,
        op: Opcode,
        result: &[Word],
        address: &Address,
        data: &[&[Word]],
        mods: Modifiers,
    ) {
        let mut inst = Inst::new(Op::Machine(op), self.loc);
        inst.mods = Modifiers { offset: address.offset + mods.offset, ..mods };
        inst.early_clobber = op.clobbers_early(self.cpu);
        inst.bytes = self.bytes.map(Box::new);
        if !result.is_empty() {
            inst.push_result(result);
        }
        if op.format() == Format::Flat && !op.takes_offset(self.cpu, inst.mods.offset.into()) {
            let offset = constant(std::mem::take(&mut inst.mods.offset) as u64);
            let sum = self.add_pairs(BinaryOp::Add, [address.vector[0], address.vector[1]], offset);
            inst.push_source(&self.tuple(&sum, File::Vector));
        } else {
            inst.push_source(&address.vector);
        }
        for words in data {
            inst.push_source(&self.tuple(words, File::Vector));
        }
        if !address.scalar.is_empty() {
            inst.push_source(&address.scalar);
        }
        self.push(inst);
    }

    /// The extension that serves the users of a narrow value.
    fn wanted_extension(&self, value: Value) -> Sign {
        let is_signed = |user: &User| matches!(*user, User::Inst(inst) if self.func[inst].op == Arith::Extend(Sign::Signed).into());
        if self.uses.users(value).iter().any(is_signed) { Sign::Signed } else { Sign::Unsigned }
    }

    /// Whether global memory is still as the dispatch found it, at the instruction being lowered.
    pub(super) fn is_global_unchanged(&self) -> bool {
        let here = Point { block: self.flow.cfg.position(self.block), index: self.index };
        self.first_change.is_none_or(|change| here < change)
    }

    /// The scalar instruction for one word of the load that is being lowered, if it may use one.
    pub(super) fn scalar_load_opcode(&self, space: Space, result: Value) -> Option<Opcode> {
        let is_unchanged = space == Space::Const || space == Space::Global && self.is_global_unchanged();
        let op = match (self.func.ty(result), self.wanted_extension(result)) {
            (Type::I8, Sign::Unsigned) => s_load_u8,
            (Type::I8, Sign::Signed) => s_load_i8,
            (Type::I16, Sign::Unsigned) => s_load_u16,
            (Type::I16, Sign::Signed) => s_load_i16,
            _ => s_load_b32,
        };
        (is_unchanged && op.exists_on(self.cpu)).then_some(op)
    }

    /// Whether these elements of an access share words.
    fn are_packed(&self, elements: &[Value]) -> bool {
        elements.len() > 1 && self.func.ty(elements[0]) < Type::I32
    }

    pub(super) fn load(&mut self, space: Space, address: Value, results: &[Value]) {
        let may_be_scalar = self.is_scalar(address) && !self.are_packed(results);
        let Some(op) = self.scalar_load_opcode(space, results[0]).filter(|_| may_be_scalar) else {
            // A register that is loaded but never read would be waited for as soon as it is reused.
            let last_read = results.iter().rposition(|&result| !self.uses.users(result).is_empty());
            return self.load_vector(space, address, &results[..=last_read.unwrap_or(0)], None);
        };
        let fits = |_, offset: i64| {
            offset % 4 == 0 && op.takes_offset(self.cpu, offset) && op.takes_offset(self.cpu, offset + 32)
        };
        let (address, offset) = self.split_offset(address, fits);
        // The hardware drops the low two bits of each part of the address.
        let is_aligned = |index| self.known.get(self.func, index).trailing_zeros() >= 2;
        let (base, index) = match self
            .base_and_index(address)
            .filter(|&(_, index)| self.is_scalar(index) && is_aligned(index))
        {
            Some((base, index)) => (base, self.word(index)),
            None => (address, Word::OFF),
        };
        self.extension[results[0]] = Some(self.wanted_extension(results[0]));
        let data = self.define_data(results, File::Scalar);
        self.load_scalar(op, &data, self.words(base), index, offset as i32);
    }

    /// `narrowest` loads a single word.
    pub(super) fn load_scalar(
        &mut self,
        narrowest: Opcode,
        mut data: &[Word],
        base: Words,
        index: Word,
        mut offset: i32,
    ) {
        let base = if base[0].reg().is_none() && base[0].file().is_some() {
            base[..].into()
        } else {
            self.tuple(&base, File::Scalar)
        };
        let index = if index == Word::OFF { index } else { self.in_file(index, File::Scalar) };
        while let Some(&(count, op)) =
            SCALAR_LOADS.iter().find(|(count, op)| *count <= data.len() && op.exists_on(self.cpu))
        {
            let address = Address { vector: base.clone(), scalar: [index][..].into(), offset };
            self.access(
                if count == 1 { narrowest } else { op },
                &data[..count],
                &address,
                &[],
                Modifiers::default(),
            );
            (data, offset) = (&data[count..], offset + 4 * count as i32);
        }
    }

    pub(super) fn load_vector(
        &mut self,
        space: Space,
        address: Value,
        results: &[Value],
        ordering: Option<Ordering>,
    ) {
        let pieces = self.pieces(space, address, results);
        let reach = pieces.last().map_or(0, |piece| piece.offset);
        let address = self.address(space, load_opcode(space, 4, Sign::Unsigned), address, reach.into());
        self.load_pieces(space, &address, &pieces, results, ordering);
    }

    pub(super) fn load_pieces(
        &mut self,
        space: Space,
        address: &Address,
        pieces: &[Piece],
        results: &[Value],
        ordering: Option<Ordering>,
    ) {
        if self.are_packed(results) {
            for piece in pieces {
                self.load_packed(space, address, piece, results);
            }
            return;
        }
        let sign = self.wanted_extension(results[0]);
        self.extension[results[0]] = Some(sign);
        let data = self.define_data(results, File::Vector);
        for piece in pieces {
            let mods = Modifiers { offset: piece.offset, ordering, ..Modifiers::default() };
            self.access(load_opcode(space, piece.bytes, sign), piece.of(&data), address, &[], mods);
        }
    }

    /// Each element is shifted down, which is dead code if its readers can take it where it lies.
    fn load_packed(&mut self, space: Space, address: &Address, piece: &Piece, results: &[Value]) {
        let size = self.func.ty(results[0]).bytes() as usize;
        let data: Data = (0..piece.bytes.div_ceil(4)).map(|_| self.new_word(File::Vector)).collect();
        let mods = Modifiers { offset: piece.offset, ..Modifiers::default() };
        self.access(load_opcode(space, piece.bytes, Sign::Unsigned), &data, address, &[], mods);
        for (&result, start) in
            results[piece.offset as usize / size..].iter().zip((0..piece.bytes).step_by(size))
        {
            let first = Byte { word: data[start / 4], index: start as u32 % 4 };
            self.loaded_parts[result] = Some(first);
            self.words[result][0] = self.shift_by(ShiftOp::Right, first.word, 8 * first.index);
            let is_topmost = start + size == piece.bytes || (start + size).is_multiple_of(4);
            self.extension[result] = is_topmost.then_some(Sign::Unsigned);
        }
    }

    /// The words that hold a piece of these narrow elements.
    fn pack(&mut self, piece: &Piece, values: &[Value]) -> Data {
        let size = self.func.ty(values[0]).bytes() as usize;
        let indices = piece.offset as usize..piece.offset as usize + piece.bytes;
        let bytes: SmallVec<[Byte; 16]> =
            indices.map(|index| self.byte(values[index / size], (index % size) as u32)).collect();
        bytes.chunks(4).map(|bytes| self.assemble(bytes)).collect()
    }

    pub(super) fn store(
        &mut self,
        space: Space,
        address: Value,
        values: &[Value],
        ordering: Option<Ordering>,
    ) {
        let pieces = self.pieces(space, address, values);
        let reach = pieces.last().map_or(0, |piece| piece.offset);
        let address = self.address(space, store_opcode(space, 4), address, reach.into());
        let data = self.data(values);
        for piece in pieces {
            let mods = Modifiers { offset: piece.offset, ordering, ..Modifiers::default() };
            let words =
                if self.are_packed(values) { self.pack(&piece, values) } else { piece.of(&data).into() };
            self.access(store_opcode(space, piece.bytes), &[], &address, &[&words], mods);
        }
    }

    /// Splits an access into those that the hardware has. In shared memory, one that is not
    /// aligned to its size is slow, or even wrong.
    pub(super) fn pieces(&self, space: Space, address: Value, values: &[Value]) -> SmallVec<[Piece; 2]> {
        let element = self.func.ty(values[0]).bytes() as usize;
        let alignment = || element.max(1 << self.known.get(self.func, address).trailing_zeros().min(4));
        let must_align = space == Space::Generic && self.cpu.has(Feature::MisalignedSharedBug);
        let most = if space == Space::Shared || must_align { alignment() } else { VECTOR_SIZES[0] };
        let total = element * values.len();
        let mut pieces = SmallVec::new();
        let mut offset = 0;
        while let Some(&bytes) = VECTOR_SIZES.iter().find(|&&bytes| bytes <= most.min(total - offset)) {
            pieces.push(Piece { offset: offset as i32, bytes });
            offset += bytes;
        }
        pieces
    }

    /// Where a variable's address differs between the kernels that may call this function, the one
    /// that is running has left its number in an SGPR.
    pub(super) fn shared_address(&mut self, variable: SharedVar) -> Word {
        let shared = self.linkage.shared;
        let usual = shared.first_address(variable);
        let mut word = Word::constant(usual);
        for &(kernel, address) in shared.addresses(variable).iter().filter(|(_, address)| *address != usual) {
            if kernel == self.linkage.id {
                return Word::constant(address);
            } else if self.func.kernel.is_none() {
                let numbers = [Word::Reserved(self.sgprs.kernel), Word::constant(kernel.as_u32())];
                word = self.choose(Condition::Eq, numbers, [Word::constant(address), word]);
            }
        }
        word
    }
}

/// The bytes of an access that one instruction moves.
pub struct Piece {
    offset: i32,
    bytes: usize,
}

impl Piece {
    fn of<'a>(&self, data: &'a [Word]) -> &'a [Word] {
        &data[self.offset as usize / 4..][..self.bytes.div_ceil(4)]
    }
}
