//! Finds a stride that is a parameter of the kernel, and is often 1, as the increments of BLAS are.

use pisac_ir::analysis::Shape;
use pisac_ir::passes::{self, Substitution};
use pisac_ir::{Arith, BinaryOp, Function, Intrinsic, Op, Value};

use super::address::PerLane;
use super::body::Body;

/// The import that multiplies the id in the index of a gather.
pub fn likely_unit_stride(body: &Body) -> Option<u32> {
    let func = &body.func;
    let affine = body.affine();
    let import = |value: Value| {
        let sum = affine.sum(value);
        match func.producer(sum.only_term().filter(|_| sum.constant == 0)?)?.op {
            Op::Intrinsic(Intrinsic::Import(index)) => Some(index),
            _ => None,
        }
    };
    let factors = |value: Value| match func.as_arith(value)? {
        (Arith::Binary(BinaryOp::Mul), &[a, b]) => Some([[a, b], [b, a]]),
        _ => None,
    };
    body.accesses.iter().find_map(|access| {
        let PerLane::Index(index) = access.address.per_lane else { return None };
        let mut rest = affine.sum(index.value);
        let product = rest.take_terms(|term| !body.is_uniform(term.value)).values().next()?;
        let [_, stride] =
            factors(product)?.into_iter().find(|&[id, _]| body.lanes[id] == Shape::Linear(1))?;
        // Where a counter or another id is added as it is, the stride is the length of a row.
        let others = access.address.parts.iter().flat_map(|part| part.sum.values()).chain(rest.values());
        let mut others = others.flat_map(|value| affine.sum(value).terms);
        import(stride)
            .filter(|_| others.all(|term| import(term.value).is_some() || factors(term.value).is_some()))
    })
}

/// `func` for the launches in which this import is 1.
pub fn with_unit_stride(mut func: Function, import: u32) -> Function {
    let op = Op::Intrinsic(Intrinsic::Import(import));
    let inst = func.live_insts().find(|&inst| func[inst].op == op).expect("the region has the import");
    let stride = func[inst].results[0];
    let mut replaced = Substitution::default();
    replaced.insert(stride, func.constant(func.ty(stride), 1));
    replaced.apply(&mut func);
    passes::cleanup(&mut func);
    passes::canonicalize(&mut func);
    func
}
