//! The text by which a user gives types to a kernel's parameters.

use std::str::FromStr;

use super::{HostType, Scalar};

/// Such as `saxpy(u32, f32, *const f32, *mut f32)`. A type may also be an array, `[f32; 4]`, a
/// pointer to `void`, or `_` for what the kernel declares.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub(super) kernel: String,
    pub(super) types: Vec<Option<HostType>>,
}

impl FromStr for Signature {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (kernel, list) = text
            .trim_end()
            .strip_suffix(')')
            .and_then(|text| text.rsplit_once('('))
            .ok_or_else(|| format!("`{text}` is not a signature such as `scale(u32, f32, *mut f32)`"))?;
        let types =
            list.trim().split_terminator(',').map(|ty| host_type(ty.trim())).collect::<Result<_, _>>()?;
        Ok(Self { kernel: kernel.trim().trim_start_matches('@').into(), types })
    }
}

fn host_type(text: &str) -> Result<Option<HostType>, String> {
    let pointer = |to: &str, writable| {
        let to = if to.trim() == "void" { None } else { Some(scalar(to)?) };
        Ok(Some(HostType::Pointer { to, writable }))
    };
    let array = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')?.split_once(';'));
    if text == "_" {
        Ok(None)
    } else if let Some(to) = text.strip_prefix("*const ") {
        pointer(to, false)
    } else if let Some(to) = text.strip_prefix("*mut ") {
        pointer(to, true)
    } else if let Some((element, count)) = array {
        let count = count.trim().parse().map_err(|_| format!("`{text}` has no valid length"))?;
        Ok(Some(HostType::Array(scalar(element)?, count)))
    } else {
        Ok(Some(HostType::Scalar(scalar(text)?)))
    }
}

fn scalar(text: &str) -> Result<Scalar, String> {
    Scalar::from_word(text.trim()).ok_or_else(|| {
        let words: Vec<_> = Scalar::ALL.iter().map(|scalar| scalar.word()).collect();
        format!("`{text}` is not a type: use {}, `*const T`, `*mut T`, `[T; N]` or `_`", words.join(", "))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_type_parses() {
        let signature: Signature = "@k (u8, _, *mut void, *const  f32, [i16; 3],)".parse().unwrap();
        let types = vec![
            Some(HostType::Scalar(Scalar::U8)),
            None,
            Some(HostType::Pointer { to: None, writable: true }),
            Some(HostType::Pointer { to: Some(Scalar::F32), writable: false }),
            Some(HostType::Array(Scalar::I16, 3)),
        ];
        assert_eq!(signature, Signature { kernel: "k".into(), types });
        assert!("k()".parse::<Signature>().unwrap().types.is_empty());
    }

    #[test]
    fn faults_are_named() {
        for (text, fault) in [("k", "not a signature"), ("k(float)", "not a type"), ("k([u8; x])", "length")]
        {
            assert!(text.parse::<Signature>().unwrap_err().contains(fault), "{text}");
        }
    }
}
