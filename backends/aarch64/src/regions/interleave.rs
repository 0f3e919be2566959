//! Lays private variables out so that the same element of neighbouring work-items is adjacent.
//!
//! An array that all work-items index alike is then read by a contiguous load. Every private address
//! becomes an offset in one work-item's variables, and each access finds its real place from that.
//! This needs all accesses in sight: no call, and no generic pointer to a private variable.

use cranelift_entity::SecondaryMap;
use pisac_ir::BinaryOp::{Add, And, Mul};
use pisac_ir::analysis::{Affine, KnownBits};
use pisac_ir::passes::Substitution;
use pisac_ir::{Builder, Function, InstData, Intrinsic, Op, Slot, Space, Type, Value};

use super::frame::{Frame, Owners};

struct Layout {
    owners: Owners,
    /// Where the variables are in the frame.
    start: u64,
    /// How many bytes of one work-item stay together: those of the widest element.
    granule: u32,
}

pub fn interleave_private(func: &mut Function, owners: Owners, frame: &mut Frame) {
    let Some(granule) = granule(func) else { return };
    let (mut offsets, mut own) = (SecondaryMap::<Slot, Option<u64>>::new(), Frame::default());
    for inst in func.live_insts() {
        if let Op::SlotAddress(slot) = func[inst].op {
            let variable = &func.slots[slot].variable;
            let bytes = u64::from(variable.padded_size().max(1)).next_multiple_of(granule.into());
            offsets[slot].get_or_insert_with(|| own.reserve(bytes, variable.align.max(granule)));
        }
    }
    let layout = Layout { owners, start: frame.reserve(own.bytes * u64::from(owners.count()), 16), granule };

    let mut replaced = Substitution::default();
    for block in func.layout.clone() {
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for inst in insts {
            let data = builder.func[inst].clone();
            builder.loc = data.loc;
            match data.op {
                Op::SlotAddress(slot) => {
                    let offset = offsets[slot].expect("each variable in use has an offset");
                    replaced.insert(data.results[0], builder.constant(Type::I32, offset));
                }
                Op::Load(Space::Private) => {
                    for (field, &result) in data.results.iter().enumerate() {
                        let ty = builder.ty(result);
                        let address = layout.place(&mut builder, data.args[0], ty, field);
                        replaced.insert(result, builder.value(data.op, &[address], ty));
                    }
                }
                Op::Store(Space::Private) => {
                    for (field, &value) in data.args[1..].iter().enumerate() {
                        let ty = builder.ty(value);
                        let address = layout.place(&mut builder, data.args[0], ty, field);
                        builder.inst(data.op, &[address, value], &[]);
                    }
                }
                _ => builder.keep(inst),
            }
        }
    }
    replaced.apply(func);
}

/// The widest element that is accessed in private memory, if any is and all accesses are here.
fn granule(func: &Function) -> Option<u32> {
    func.kernel.as_ref()?;
    let mut widest = None;
    for InstData { op, args, results, .. } in func.live_insts().map(|inst| &func[inst]) {
        let element = match op {
            Op::Call(_) | Op::CallIndirect => return None,
            Op::ToGeneric(Space::Private) | Op::FromGeneric(Space::Private) => return None,
            Op::Load(Space::Private) => results[0],
            Op::Store(Space::Private) => args[1],
            _ => continue,
        };
        widest = widest.max(Some(func.ty(element).bytes()));
    }
    widest
}

impl Layout {
    /// The real address of one field of an access. It is aligned to its type, so it lies in one granule.
    fn place(&self, builder: &mut Builder, address: Value, ty: Type, field: usize) -> Value {
        let granule = u64::from(self.granule);
        let count = u64::from(self.owners.count());
        let displaced = Affine::new(builder.func, &KnownBits::default()).displacement(address);
        let (base, displacement) = displaced.unwrap_or((address, 0));
        let displacement = (displacement as u64).wrapping_add(u64::from(ty.bytes()) * field as u64);
        // Whole granules of the constant go to the end, where accesses to one array differ only in them.
        let whole_granules = displacement & granule.wrapping_neg();
        let start = self.start.wrapping_add(whole_granules.wrapping_mul(count));
        let frame = Intrinsic::Frame.read(builder, Type::I32);
        let mut first = self.owners.element(builder, frame, start, granule);
        let mut offset = builder.binary_imm(Add, base, displacement - whole_granules);
        if ty.bytes() < self.granule {
            let within = builder.binary_imm(And, offset, granule - 1);
            first = builder.binary(Add, first, within);
            offset = builder.binary_imm(And, offset, granule.wrapping_neg() & Type::I32.mask());
        }
        let distance = builder.binary_imm(Mul, offset, count);
        builder.binary(Add, first, distance)
    }
}
