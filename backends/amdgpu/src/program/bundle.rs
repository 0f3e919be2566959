//! One program for several processors in one file, from which HIP picks the code object for its device.
//!
//! The format is that of `clang-offload-bundler`, uncompressed: a mark, the number of entries, each
//! entry's offset, size and id, and then the objects. Numbers have 64 bits, and are little-endian.

use std::any::Any;

use pisac_backend::Program;
use pisac_ir::{Diagnostic, Loc, SourceMap};

use super::{CodeObject, header};

const MARK: &[u8] = b"__CLANG_OFFLOAD_BUNDLE__";
/// What an id starts with, for code objects of version 4 and later.
const OFFLOAD_KIND: &str = "hipv4";
/// Loaders read the ELF headers in place.
const OBJECT_ALIGNMENT: usize = 8;

pub struct Bundle<'a> {
    objects: Vec<&'a CodeObject>,
}

impl<'a> Bundle<'a> {
    /// The programs must come from the same sources and settings.
    pub fn new(programs: impl IntoIterator<Item = &'a dyn Program>) -> Result<Self, Diagnostic> {
        let error = |message: String| Diagnostic::error(Loc::NONE, message);
        let mut objects: Vec<&CodeObject> = Vec::new();
        for program in programs {
            let object = (program as &dyn Any).downcast_ref::<CodeObject>();
            let object = object.ok_or_else(|| error("a bundle holds only code for AMD processors".into()))?;
            if let Some(other) = objects.iter().find(|other| other.target.overlaps(object.target)) {
                let (first, second) = (other.target, object.target);
                return Err(error(format!(
                    "a bundle cannot hold both `{first}` and `{second}`, since one GPU could load either"
                )));
            }
            objects.push(object);
        }
        Ok(Self { objects })
    }

    pub fn object(&self, sources: &SourceMap) -> Result<Vec<u8>, Diagnostic> {
        let ids: Vec<String> =
            self.objects.iter().map(|object| format!("{OFFLOAD_KIND}-{}", object.target_id())).collect();
        let number = |value: usize| (value as u64).to_le_bytes();
        let table_bytes = MARK.len() + 8 + ids.iter().map(|id| 3 * 8 + id.len()).sum::<usize>();
        let mut table = [MARK, &number(ids.len())].concat();
        let mut file = vec![0; table_bytes];
        for (object, id) in self.objects.iter().zip(ids) {
            let bytes = object.object(sources)?;
            file.resize(file.len().next_multiple_of(OBJECT_ALIGNMENT), 0);
            table.extend([file.len(), bytes.len(), id.len()].into_iter().flat_map(number));
            table.extend(id.bytes());
            file.extend(bytes);
        }
        file[..table_bytes].copy_from_slice(&table);
        Ok(file)
    }

    /// Like that of one code object, with `bundle` in its names where the processor would be.
    pub fn header(&self, sources: &SourceMap) -> Result<String, Diagnostic> {
        header::write(&self.objects, "bundle", &self.object(sources)?)
    }
}
