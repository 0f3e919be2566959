//! `--signature`: PISA gives a parameter only a size, so nothing else tells an array of the wrong type.

use pisac_arguments::{Element, Layout};
use pisac_backend::host::{HostType, Scalar};

use crate::console::Failure;

pub fn check(types: &[HostType], layouts: &[Layout]) -> Result<(), Failure> {
    for (index, (ty, Layout { element, .. })) in types.iter().zip(layouts).enumerate() {
        if let Some(wanted) = ty.element().filter(|&wanted| !suits(*element, wanted)) {
            let wanted = wanted.word();
            return Err(Failure::Usage(format!(
                "argument {index} holds {element}, and the signature has {wanted}"
            )));
        }
    }
    Ok(())
}

/// Plain bits suit any type. NumPy has no `bf16`, and keeps it as `u16`.
fn suits(given: Element, wanted: Scalar) -> bool {
    let word = given.to_string();
    [Element::X8, Element::X16, Element::X32, Element::X64].contains(&given)
        || word == wanted.word()
        || (word.as_str(), wanted.word()) == ("u16", "bf16")
}

/// The arguments that a signature calls `*const T`.
pub fn read_only(types: &[HostType]) -> Vec<usize> {
    let is_const =
        |&index: &usize| matches!(types[index], HostType::Pointer { to: Some(_), writable: false });
    (0..types.len()).filter(is_const).collect()
}
