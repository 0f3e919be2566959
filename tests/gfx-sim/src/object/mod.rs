//! Loads a code object as the runtime's loader would: segments, relocations, descriptors and metadata.

pub mod descriptor;
mod disassembly;
pub mod metadata;

use std::ops::Range;

use object::elf;
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{LittleEndian, Object, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

use self::descriptor::Descriptor;
pub use self::disassembly::Listed;
use self::metadata::KernelMetadata;
use crate::error::Error;
use crate::launch::{Argument, Launch, Mapping, Packet, Stats};
use crate::memory::IMAGE_BASE;
use crate::processor::Processor;

type Elf<'a> = ElfFile64<'a, LittleEndian>;
type Loaded<T> = Result<T, String>;

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const ELFABIVERSION_AMDGPU_HSA_V5: u8 = 3;
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS32_LO: u32 = 1;
const R_AMDGPU_ABS32_HI: u32 = 2;
const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;
const LARGEST_IMAGE: u64 = 1 << 32;

/// A loaded and decoded code object. Launches do not change it, so threads may share one.
pub struct CodeObject {
    pub(crate) processor: Processor,
    /// The segments at their addresses, relocated.
    pub(crate) image: Vec<u8>,
    pub(crate) writable: Range<usize>,
    /// Where the executable segment ends.
    pub(crate) code_end: u64,
    pub(crate) kernels: Vec<Kernel>,
    /// In order of address.
    pub(crate) code: Vec<Listed>,
}

pub struct Kernel {
    pub metadata: KernelMetadata,
    pub descriptor: Descriptor,
    pub descriptor_address: u64,
}

impl CodeObject {
    /// Loads the bytes of a `.hsaco` file. This starts `llvm-objdump-22`, which takes about 30 ms.
    pub fn load(bytes: &[u8]) -> Result<Self, Error> {
        Ok(Self::load_all(&[bytes])?.remove(0))
    }

    /// Loads many code objects for the price of starting the disassembler once for each processor.
    pub fn load_all(files: &[impl AsRef<[u8]>]) -> Result<Vec<Self>, Error> {
        let objects: Loaded<Vec<_>> = files.iter().map(|bytes| Self::without_code(bytes.as_ref())).collect();
        let mut objects = objects.map_err(Error::Object)?;
        let mut jobs: Vec<_> = objects.iter_mut().zip(files).collect();
        jobs.sort_by_key(|(object, _)| object.processor.name);
        for batch in jobs.chunk_by_mut(|(a, _), (b, _)| a.processor == b.processor) {
            let files: Vec<_> = batch.iter().map(|(_, bytes)| bytes.as_ref()).collect();
            let listings =
                disassembly::disassemble(&files, batch[0].0.processor.generation).map_err(Error::Object)?;
            for ((object, _), code) in batch.iter_mut().zip(listings) {
                object.code = code;
            }
        }
        Ok(objects)
    }

    /// Runs a kernel to its end. `arguments` fill its explicit parameters in order.
    pub fn run(&self, launch: &Launch, arguments: &mut [Argument]) -> Result<Stats, Error> {
        crate::schedule::run(self, launch, arguments, None)
    }

    /// Like [`Self::run`]. As each wave ends, `trace` gets the address of every instruction that it executed.
    pub fn run_with_trace(
        &self,
        launch: &Launch,
        arguments: &mut [Argument],
        trace: &mut dyn FnMut(&[u64]),
    ) -> Result<Stats, Error> {
        crate::schedule::run(self, launch, arguments, Some(trace))
    }

    /// Runs a dispatch packet to its end, and updates `memory`.
    pub fn run_packet(&self, packet: &Packet, memory: &mut [Mapping]) -> Result<Stats, Error> {
        crate::schedule::run_packet(self, packet, memory)
    }

    /// The position in `code` of the instruction at `address`.
    pub(crate) fn instruction_at(&self, address: u64) -> Option<usize> {
        self.code.binary_search_by_key(&address, |listed| listed.address).ok()
    }

    fn without_code(bytes: &[u8]) -> Loaded<Self> {
        let file = Elf::parse(bytes).map_err(|error| error.to_string())?;
        let mut object = Self {
            processor: processor(&file)?,
            image: Vec::new(),
            writable: 0..0,
            code_end: 0,
            kernels: Vec::new(),
            code: Vec::new(),
        };
        object.map_segments(&file)?;
        object.relocate(&file)?;
        for metadata in metadata::parse(metadata_note(&file)?, object.processor)? {
            let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(&metadata.symbol));
            let descriptor_address =
                symbol.ok_or(format!("`{}` is not a dynamic symbol", metadata.symbol))?.address();
            let descriptor = Descriptor::read(&object.image, descriptor_address, object.processor.generation)
                .and_then(|descriptor| descriptor.agrees_with(&metadata).map(|()| descriptor))
                .map_err(|message| format!("`{}`: {message}", metadata.symbol))?;
            object.kernels.push(Kernel { metadata, descriptor, descriptor_address });
        }
        Ok(object)
    }

    fn map_segments(&mut self, file: &Elf) -> Loaded<()> {
        for segment in
            file.elf_program_headers().iter().filter(|segment| segment.p_type(LittleEndian) == elf::PT_LOAD)
        {
            let data =
                segment.data(LittleEndian, file.data()).map_err(|()| "a segment lies outside the file")?;
            let start = segment.p_vaddr(LittleEndian);
            let end = start.saturating_add(segment.p_memsz(LittleEndian));
            if start < self.image.len() as u64 || end > LARGEST_IMAGE || end - start < data.len() as u64 {
                return Err(format!("the segment at {start:#x} is out of order or of a wrong size"));
            }
            let range = start as usize..end as usize;
            self.image.resize(range.end, 0);
            self.image[range.start..][..data.len()].copy_from_slice(data);
            let flags = segment.p_flags(LittleEndian);
            if flags & elf::PF_X != 0 {
                self.code_end = end;
            } else if flags & elf::PF_W != 0 {
                self.writable = if self.writable.is_empty() { range } else { self.writable.start..range.end };
            }
        }
        Ok(())
    }

    fn relocate(&mut self, file: &Elf) -> Loaded<()> {
        for (offset, relocation) in file.dynamic_relocations().into_iter().flatten() {
            let symbol = match relocation.target() {
                RelocationTarget::Symbol(index) => {
                    let symbol =
                        file.dynamic_symbol_table().and_then(|table| table.symbol_by_index(index).ok());
                    symbol
                        .filter(|symbol| !symbol.is_undefined())
                        .ok_or("a relocation's symbol is undefined")?
                        .address()
                }
                _ => 0,
            };
            let value =
                IMAGE_BASE.wrapping_add(symbol).wrapping_add_signed(relocation.addend()).to_le_bytes();
            let bytes = match relocation.flags() {
                RelocationFlags::Elf { r_type: R_AMDGPU_ABS64 | R_AMDGPU_RELATIVE64 } => &value[..],
                RelocationFlags::Elf { r_type: R_AMDGPU_ABS32_LO } => &value[..4],
                RelocationFlags::Elf { r_type: R_AMDGPU_ABS32_HI } => &value[4..],
                other => return Err(format!("the loader does not apply the relocation {other:?}")),
            };
            let place = self.image.get_mut(offset as usize..).and_then(|rest| rest.get_mut(..bytes.len()));
            place.ok_or("a relocation lies outside the segments")?.copy_from_slice(bytes);
        }
        Ok(())
    }
}

fn processor(file: &Elf) -> Loaded<Processor> {
    let header = file.elf_header();
    let is_loadable = header.e_machine(LittleEndian) == elf::EM_AMDGPU
        && header.e_type(LittleEndian) == elf::ET_DYN
        && header.e_ident.os_abi == ELFOSABI_AMDGPU_HSA
        && header.e_ident.abi_version >= ELFABIVERSION_AMDGPU_HSA_V5;
    if !is_loadable {
        return Err("it is not a shared amdhsa object of version 5 or later".to_owned());
    }
    let flags = header.e_flags(LittleEndian);
    let processor = Processor::from_elf_flags(flags)
        .ok_or(format!("the processor {:#x} is not simulated", flags & 0xff))?;
    let has_generic_version = flags >> 24 != 0 && header.e_ident.abi_version > ELFABIVERSION_AMDGPU_HSA_V5;
    if processor.name.ends_with("-generic") && !has_generic_version {
        return Err("a generic target needs code object version 6, and a version of its own".to_owned());
    }
    Ok(processor)
}

fn metadata_note<'a>(file: &Elf<'a>) -> Loaded<&'a [u8]> {
    let segments = file.elf_program_headers().iter();
    let mut notes = segments
        .filter_map(|segment| segment.notes(LittleEndian, file.data()).ok()?)
        .flatten()
        .map_while(Result::ok);
    let note = notes.find(|note| note.name() == b"AMDGPU" && note.n_type(LittleEndian) == NT_AMDGPU_METADATA);
    Ok(note.ok_or("no segment holds a metadata note")?.desc())
}
