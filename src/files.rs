//! Writes outputs so that a build never sees half of one.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::Error;

/// Writes every output beside its destination, and moves them into place only when all are whole.
pub fn replace_all(outputs: &[(PathBuf, Vec<u8>)]) -> Result<(), Error> {
    let failed =
        |path: &Path, error: io::Error| Error::unplaced(format!("cannot write {}: {error}", path.display()));
    let mut staged = Vec::new();
    for (path, bytes) in outputs {
        staged.extend(stage(path, bytes).map_err(|error| failed(path, error))?);
    }
    staged.into_iter().try_for_each(|(file, path)| {
        file.persist(&path).map(drop).map_err(|fault| failed(&path, fault.error))
    })
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // A device or a pipe cannot be replaced, only written.
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    // A symbolic link stays one.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let create = |temporary: &Path| fs::File::create_new(temporary);
    let mut file = tempfile::Builder::new().prefix(".pisac-").make_in(folder, create)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(Some((file, path)))
}
