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
    let path = destination(path);
    let create = |temporary: &Path| fs::File::create_new(temporary);
    let mut file = tempfile::Builder::new().prefix(".pisac-").make_in(folder_of(&path), create)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(Some((file, path)))
}

/// The file that `path` leads to, whether or not it exists yet. Replacing that keeps a symbolic link one.
pub fn destination(path: &Path) -> PathBuf {
    /// As many as Linux follows.
    const MAX_LINKS: usize = 40;

    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let path =
        std::iter::successors(Some(path.to_owned()), follow).take(MAX_LINKS).last().unwrap_or_default();
    match (folder_of(&path).canonicalize(), path.file_name()) {
        (Ok(folder), Some(name)) if !path.as_os_str().as_encoded_bytes().ends_with(b"/") => folder.join(name),
        _ => path,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
