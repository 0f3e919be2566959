//! The rule that tells Make and Ninja what the outputs depend on.

use std::path::Path;

use crate::console::Failure;

pub fn rule<'a>(
    outputs: impl Iterator<Item = &'a Path>,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<Vec<u8>, Failure> {
    let outputs = outputs.map(escaped).collect::<Result<Vec<_>, _>>()?;
    let inputs = inputs.map(escaped).collect::<Result<Vec<_>, _>>()?;
    if outputs.is_empty() {
        return Err(Failure::Usage("`--depfile` needs an output that goes to a file".into()));
    }
    Ok([&outputs.join(&b' ')[..], b": ", &inputs.join(&b' '), b"\n"].concat())
}

fn escaped(path: &Path) -> Result<Vec<u8>, Failure> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if bytes.iter().any(u8::is_ascii_control) || bytes.ends_with(b"\\") {
        return Err(Failure::Other(format!("a depfile has no way to write the path {path:?}")));
    }
    let mut out = Vec::new();
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'$' => out.push(b'$'),
            b' ' | b'#' | b':' => {
                // Backslashes are plain, except just before what needs one.
                let before = bytes[..at].iter().rev().take_while(|&&byte| byte == b'\\').count();
                out.extend(std::iter::repeat_n(b'\\', before + 1));
            }
            _ => {}
        }
        out.push(byte);
    }
    Ok(out)
}
