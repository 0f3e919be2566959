//! NumPy's `.npy` files: a Python dictionary of the type and shape, then the elements.

use crate::Layout;
use crate::element::{Element, Reading};

pub const MAGIC: &[u8] = b"\x93NUMPY";

/// NumPy's code for a type, without the byte order. It has no `bf16`, which goes as its bits.
fn type_code(element: Element) -> String {
    let kind = match element.reading {
        Reading::Signed => 'i',
        Reading::Unsigned | Reading::Hexadecimal | Reading::BrainFloat => 'u',
        Reading::Float => 'f',
    };
    format!("{kind}{}", element.bytes())
}

/// The header, and what follows it.
fn split_header(file: &[u8]) -> Option<(&str, &[u8])> {
    let (length, rest) = match file.strip_prefix(MAGIC)? {
        [1, _, a, b, rest @ ..] => ([*a, *b, 0, 0], rest),
        [2 | 3, _, a, b, c, d, rest @ ..] => ([*a, *b, *c, *d], rest),
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(u32::from_le_bytes(length) as usize)?;
    Some((std::str::from_utf8(header).ok()?, data))
}

pub fn decode(file: &[u8]) -> Result<(Vec<u8>, Layout), String> {
    let malformed = "not a .npy file";
    let (header, data) = split_header(file).ok_or(malformed)?;
    let header = header.replace(' ', "");
    let field = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
    let descriptor = field("'descr':'", '\'').ok_or("arrays of records are not supported")?;
    let sizes = field("'shape':(", ')').ok_or(malformed)?.split_terminator(',');
    let shape: Vec<usize> = sizes.map(str::parse).collect::<Result<_, _>>().map_err(|_| malformed)?;

    let code = descriptor.trim_start_matches(['<', '>', '|', '=']).replace("b1", "u1");
    let element = Element::all().find(|&element| type_code(element) == code);
    let element = element.ok_or_else(|| format!("elements of type `{descriptor}` are not supported"))?;
    if header.contains("'fortran_order':True") {
        return Err("the array is in Fortran order; save `numpy.ascontiguousarray` of it".into());
    }
    if shape.iter().try_fold(element.bytes(), |bytes, &size| bytes.checked_mul(size)) != Some(data.len()) {
        return Err(format!("{} bytes of data do not match the shape {shape:?}", data.len()));
    }
    let mut bytes = data.to_vec();
    if descriptor.starts_with('>') {
        for number in bytes.chunks_exact_mut(element.bytes()) {
            number.reverse();
        }
    }
    Ok((bytes, Layout { element, shape: Some(shape) }))
}

pub fn encode(bytes: &[u8], layout: &Layout) -> Vec<u8> {
    let flat = [bytes.len() / layout.element.bytes()];
    let shape = layout.shape.as_deref().unwrap_or(&flat);
    let shape: String = shape.iter().map(|size| format!("{size},")).collect();
    let header =
        format!("{{'descr': '<{}', 'fortran_order': False, 'shape': ({shape})}}", type_code(layout.element));
    // The header is padded, and ends in a newline, so that the data is aligned.
    let before = MAGIC.len() + 4;
    let length = (before + header.len() + 1).next_multiple_of(64) - before;
    let header = format!("{header:width$}\n", width = length - 1);
    [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes(), bytes].concat()
}
