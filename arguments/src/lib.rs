//! The arguments of a kernel, as users write them on a command line and keep them in files.
//!
//! `pisac run` and `gfx-sim` both read them here. This crate depends on no part of the compiler, so
//! that the simulator does not either.

mod element;
mod npy;

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use element::Element;

/// The largest buffer that text or a file may give.
const MAX_BYTES: usize = 1 << 30;

/// What fills one parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Argument {
    /// The bytes of the parameter itself, in memory order.
    Value(Vec<u8>),
    /// Global or const memory, whose address is passed. A launch updates it in place.
    Buffer(Vec<u8>),
    /// So many bytes of shared memory for each work-group.
    Shared(u32),
}

impl Argument {
    pub fn buffer(&self) -> Option<&[u8]> {
        match self {
            Self::Buffer(bytes) => Some(bytes),
            Self::Value(_) | Self::Shared(_) => None,
        }
    }
}

/// How the bytes of an argument were given, which is how they are shown and saved.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub element: Element,
    /// That of a `.npy` file.
    shape: Option<Vec<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The command line is wrong.
    Usage(String),
    /// A file that it names cannot be used.
    File(String),
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Usage(message) | Self::File(message)) = self;
        out.write_str(message)
    }
}

impl std::error::Error for Error {}

/// The forms of an argument, for the help of a command.
pub const HELP: &str = "\
Arguments, one for each kernel parameter in order:
  f32:1.5          a scalar; several values fill a vector or a struct
  hex:0000c03f     the parameter's bytes, in memory order
  list:i32:1,2,3   a buffer; an item may be a range (0..8) or repeated (7*100)
  zeros:f32:1024   a buffer of 1024 zeros
  buf:PATH         a buffer with the bytes of a file, or the array of a .npy file
  shared:256       256 bytes of shared memory for each work-group

Types: u8 u16 u32 u64, i8 i16 i32 i64, bf16 f16 f32 f64, and x8 x16 x32 x64 for hexadecimal.";

/// Reads an argument in any of the forms of [`HELP`].
pub fn read(text: &str) -> Result<(Argument, Layout), Error> {
    if let Some(path) = text.strip_prefix("buf:") {
        let (bytes, layout) =
            read_file(Path::new(path)).map_err(|why| Error::File(format!("cannot read {path}: {why}")))?;
        return Ok((Argument::Buffer(bytes), layout));
    }
    let (argument, element) = parse(text).map_err(|why| Error::Usage(format!("--arg {text}: {why}")))?;
    Ok((argument, Layout { element, shape: None }))
}

/// Reads an argument in any form but `buf:`.
pub fn parse(text: &str) -> Result<(Argument, Element), String> {
    fn typed(text: &str) -> Result<(Element, &str), String> {
        let (element, rest) = text
            .split_once(':')
            .ok_or_else(|| format!("expected a type and a colon before `{text}`, as in `f32:`"))?;
        Ok((element.parse()?, rest))
    }
    Ok(match text.split_once(':') {
        Some(("shared", size)) => (Argument::Shared(number(size)?), Element::X8),
        Some(("hex", digits)) => {
            let byte = |at| digits.get(at..at + 2).and_then(|pair| u8::from_str_radix(pair, 16).ok());
            let bytes = (0..digits.len()).step_by(2).map(byte).collect::<Option<_>>();
            (Argument::Value(bytes.ok_or("expected two hexadecimal digits for each byte")?), Element::X8)
        }
        Some(("list", rest)) => {
            let (element, list) = typed(rest)?;
            (Argument::Buffer(element.parse_list(list)?), element)
        }
        Some(("zeros", rest)) => {
            let (element, count) = typed(rest)?;
            let size = check_size(element.bytes().saturating_mul(number(count)?))?;
            (Argument::Buffer(vec![0; size]), element)
        }
        _ => {
            let (element, list) = typed(text)?;
            (Argument::Value(element.parse_list(list)?), element)
        }
    })
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn read_file(path: &Path) -> Result<(Vec<u8>, Layout), String> {
    if has_extension(path, "npz") {
        return Err("a .npz file is an archive of arrays; write each with `numpy.save`".into());
    }
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes));
    check_size(read.map_err(|error| error.to_string())?)?;
    // `numpy.save` writes to an open file whatever its name.
    if has_extension(path, "npy") || bytes.starts_with(npy::MAGIC) {
        return npy::decode(&bytes);
    }
    Ok((bytes, Layout { element: Element::X8, shape: None }))
}

/// `INDEX=PATH`: where the buffer of an argument goes after the run.
#[derive(Clone, Debug)]
pub struct Save {
    pub index: usize,
    pub path: std::path::PathBuf,
}

impl std::str::FromStr for Save {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (index, path) = text.split_once('=').ok_or("expected INDEX=PATH")?;
        if has_extension(Path::new(path), "npz") {
            return Err("a .npz file is an archive of arrays; save each as a .npy file".into());
        }
        Ok(Self { index: parse_index(index)?, path: path.into() })
    }
}

impl Save {
    /// What the file holds for this buffer: an array if the path says so, or else the bytes alone.
    pub fn contents(&self, buffer: &[u8], layout: &Layout) -> Vec<u8> {
        if has_extension(&self.path, "npy") { npy::encode(buffer, layout) } else { buffer.to_vec() }
    }
}

pub fn parse_index(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| format!("`{text}` is not the index of an argument"))
}

/// The buffer that a flag names by its index.
pub fn buffer_at(arguments: &[Argument], index: usize) -> Result<&[u8], Error> {
    let buffer = arguments.get(index).and_then(Argument::buffer);
    buffer.ok_or_else(|| Error::Usage(format!("argument {index} is not a buffer; the first is number 0")))
}

fn number<T: std::str::FromStr>(text: &str) -> Result<T, String> {
    text.parse().map_err(|_| format!("`{text}` is not a whole number in range"))
}

fn check_size(bytes: usize) -> Result<usize, String> {
    if bytes > MAX_BYTES {
        return Err(format!("the buffer is larger than {} GiB", MAX_BYTES >> 30));
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_does_not_fit_is_refused() {
        for text in [
            "u8:256",
            "i8:128",
            "i8:-129",
            "u8:-1",
            "f16:0x10000",
            "hex:abc",
            "zeros:u64:999999999999",
            "list:u8:0*99999999999",
            "f33:1",
            "7",
        ] {
            assert!(super::parse(text).is_err(), "{text}");
        }
    }
}
