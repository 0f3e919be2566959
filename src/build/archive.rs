//! A static library around one object.

use std::io::Cursor;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};

use crate::Error;

pub fn with_object(name: &str, object: Vec<u8>) -> Result<Vec<u8>, Error> {
    let members = [NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, format!("{name}.o"))];
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)
        .map_err(|error| Error::internal(error.to_string()))?;
    Ok(archive.into_inner())
}
