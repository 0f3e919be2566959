//! Holds the compiler's encoders and object writers to LLVM's reading of the assembly text.

use std::collections::BTreeMap;

use object::{Object, ObjectSection, SectionKind};

use crate::tool::Scratch;

/// The text names its own features.
pub fn check_sve(text: &str, ours: &[u8]) -> Result<(), String> {
    let scratch = Scratch::new()?;
    assemble(&scratch, text, "aarch64-linux-gnu", "-mcpu=generic")?;
    compare(ours, &scratch.read("llvm.o")?)
}

pub(crate) fn check_amd(cpu: pisac_amdgpu::Cpu, text: &str, ours: &[u8]) -> Result<(), String> {
    let scratch = Scratch::new()?;
    assemble(&scratch, text, "amdgcn-amd-amdhsa", &format!("-mcpu={cpu}"))?;
    scratch.run("ld.lld-22", &["-shared", "--threads=1", "llvm.o", "-o", "llvm.so"])?;
    compare(ours, &scratch.read("llvm.so")?)
}

fn assemble(scratch: &Scratch, text: &str, triple: &str, processor: &str) -> Result<Vec<u8>, String> {
    scratch.write("kernels.s", text)?;
    scratch.run("llvm-mc-22", &["-triple", triple, processor, "-filetype=obj", "kernels.s", "-o", "llvm.o"])
}

/// The sections that hold code, data or metadata, by name.
fn contents(file: &[u8]) -> object::Result<BTreeMap<&str, &[u8]>> {
    use SectionKind::{Data, Note, ReadOnlyData, Text};
    let mut sections = BTreeMap::new();
    for section in object::File::parse(file)?.sections() {
        if matches!(section.kind(), Text | Data | ReadOnlyData | Note) && section.size() > 0 {
            sections.insert(section.name()?, section.data()?);
        }
    }
    Ok(sections)
}

fn compare(ours: &[u8], llvm: &[u8]) -> Result<(), String> {
    let read = |file| contents(file).map_err(|error| format!("cannot read an object: {error}"));
    let (ours, llvm) = (read(ours)?, read(llvm)?);
    if !ours.keys().eq(llvm.keys()) {
        return Err(format!("the object has {:?}, but the assembly gives {:?}", ours.keys(), llvm.keys()));
    }
    let Some(((name, ours), llvm)) = ours.iter().zip(llvm.values()).find(|((_, ours), llvm)| ours != llvm)
    else {
        return Ok(());
    };
    let at = ours.iter().zip(*llvm).take_while(|(a, b)| a == b).count() / 4 * 4;
    let [ours, llvm] = [ours, llvm].map(|bytes| &bytes[at..bytes.len().min(at + 8)]);
    Err(format!("at {name}+{at:#x} the object has {ours:02x?}, but the assembly gives {llvm:02x?}"))
}
