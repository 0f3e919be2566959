//! The rule that tells Make, Ninja and CMake what the outputs depend on.

use std::path::Path;

use crate::console::Failure;

pub fn rule<'a>(
    outputs: impl Iterator<Item = &'a Path>,
    inputs: impl Iterator<Item = &'a Path>,
) -> Result<Vec<u8>, Failure> {
    // A percent sign in a target would make a pattern of the rule.
    let outputs = outputs.map(|path| escaped(path, b"=;|%")).collect::<Result<Vec<_>, _>>()?;
    let inputs = inputs.map(|path| escaped(path, b"=;|")).collect::<Result<Vec<_>, _>>()?;
    if outputs.is_empty() {
        return Err(Failure::Usage("`--depfile` needs an output that goes to a file".into()));
    }
    Ok([&outputs.join(&b' ')[..], b": ", &inputs.join(&b' '), b"\n"].concat())
}

/// Make gives the `refused` characters a meaning, and Ninja would not read its escapes for them.
fn escaped(path: &Path, refused: &[u8]) -> Result<Vec<u8>, Failure> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_unwritable = |byte: &u8| byte.is_ascii_control() || refused.contains(byte);
    // To Make, `a(b)` is a member of an archive.
    let is_member = bytes.contains(&b'(') && bytes.ends_with(b")");
    if bytes.iter().any(is_unwritable) || bytes.ends_with(b"\\") || is_member {
        return Err(Failure::Other(format!(
            "a depfile has no way to write the path {path:?}: Make or Ninja would read it as something else"
        )));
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
