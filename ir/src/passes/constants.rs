//! Replaces loads from known places of const variables with the numbers that are there.

use cranelift_entity::PrimaryMap;

use super::Substitution;
use crate::analysis::{Affine, KnownBits};
use crate::{Datum, Function, Global, GlobalVariable, Op, Space, Type, Value};

/// How many pieces of an initializer are searched, which keeps many loads from one table linear.
const MAX_PIECES: usize = 256;

/// The initializer, if nothing can change it. The host may write a variable that it has a name for.
pub(super) fn fixed_contents(global: &GlobalVariable) -> Option<&[Datum]> {
    global.initializer.as_deref().filter(|_| global.space == Space::Const && global.host_name.is_none())
}

/// Returns whether any load was replaced. The loads themselves are left as dead code.
pub(super) fn fold_loads(func: &mut Function, globals: &PrimaryMap<Global, GlobalVariable>) -> bool {
    let mut known = Vec::new();
    for load in func.live_insts().map(|inst| &func[inst]) {
        if let Op::Load(Space::Const | Space::Global | Space::Generic) = load.op
            && let Some((global, start)) = place(func, load.args[0])
            && let Some(data) = fixed_contents(&globals[global])
        {
            for (index, &result) in (0..).zip(&load.results) {
                let ty = func.ty(result);
                let offset = start.wrapping_add(index * u64::from(ty.bytes()));
                known.extend(read(data, offset, ty).map(|bits| (result, bits)));
            }
        }
    }
    let mut folded = Substitution::default();
    for (result, bits) in known {
        folded.insert(result, func.constant(func.ty(result), bits));
    }
    folded.apply(func);
    !folded.is_empty()
}

/// The variable and the offset in it, if both are known.
fn place(func: &Function, address: Value) -> Option<(Global, u64)> {
    let sum = Affine::new(func, &KnownBits::default()).sum(address);
    let base = func.producer(sum.only_term()?)?;
    let (global, offset) = match base.op {
        Op::GlobalAddress(global) => (global, 0),
        Op::ToGeneric(Space::Const | Space::Global) | Op::FromGeneric(Space::Const | Space::Global) => {
            place(func, base.args[0])?
        }
        _ => return None,
    };
    Some((global, offset.wrapping_add(sum.constant)))
}

fn read(data: &[Datum], offset: u64, ty: Type) -> Option<u64> {
    let mut bytes = [0; 8];
    for (index, byte) in (0..).zip(&mut bytes[..ty.bytes() as usize]) {
        *byte = byte_at(data, offset.checked_add(index)?)?;
    }
    Some(u64::from_le_bytes(bytes))
}

/// Only the linker knows the bytes of an address.
fn byte_at(data: &[Datum], mut offset: u64) -> Option<u8> {
    for datum in data.iter().take(MAX_PIECES) {
        match (offset.checked_sub(datum.size().into()), datum) {
            (Some(rest), _) => offset = rest,
            (None, Datum::Bytes(bytes)) => return Some(bytes[offset as usize]),
            (None, Datum::Zeros(_)) => return Some(0),
            (None, Datum::Address(..)) => return None,
        }
    }
    None
}
