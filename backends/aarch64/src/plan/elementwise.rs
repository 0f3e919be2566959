//! Finds regions that treat all elements of a vector type alike, such as `out[i] = in[i] * 3` on `float4`.
//!
//! Sorting such elements into a vector for each, and back, is work for nothing. Instead a work-item takes
//! as many adjacent lanes as it has elements, and the code for the first element runs on all of them.
//!
//! Starting from the stores, values are matched in *tuples*, with a member for each element. The members
//! must come from the same operation on tuples, and in the end from the elements of a load, in order.

use pisac_ir::analysis::{ByteSource, byte_source};
use pisac_ir::passes::{Substitution, remove_dead_code};
use pisac_ir::{Arith, Builder, Def, Function, Inst, Sign, Type, Value};
use rustc_hash::FxHashMap;

use super::body::{Access, Body};

const ELEMENT_COUNTS: [usize; 5] = [2, 3, 4, 8, 16];

pub struct Elementwise<'a> {
    body: &'a Body,
    pub count: usize,
    /// By the first member.
    tuples: FxHashMap<Value, Vec<Value>>,
    /// The first members that are loaded elements, each with its load.
    loaded: Vec<(Value, Inst)>,
    /// The first element of each store.
    stored: FxHashMap<Inst, Value>,
}

impl<'a> Elementwise<'a> {
    pub fn find(body: &'a Body) -> Option<Self> {
        let func = &body.func;
        let is_dense =
            |access: &Access| access.address.is_uniform() || access.address.stride() == Some(access.bytes());
        let has_only_plain_effects =
            !body.has(|op| op.has_effects() && !matches!(op, pisac_ir::Op::Store(_)));
        if !has_only_plain_effects
            || !body.accesses.iter().all(is_dense)
            || body.divergent_branches().next().is_some()
        {
            return None;
        }
        ELEMENT_COUNTS.into_iter().find_map(|count| {
            let mut this = Self {
                body,
                count,
                tuples: FxHashMap::default(),
                loaded: Vec::new(),
                stored: FxHashMap::default(),
            };
            let mut pending = Vec::new();
            for access in body.accesses.iter().filter(|access| func[access.inst].results.is_empty()) {
                let tuple = this.stored_tuple(access)?;
                this.stored.insert(access.inst, tuple[0]);
                pending.push(tuple);
            }
            while let Some(tuple) = pending.pop() {
                pending.extend(this.operands(tuple)?);
            }
            (!this.stored.is_empty()).then_some(this)
        })
    }

    fn element_type(&self, access: &Access) -> Option<Type> {
        let bits = 8 * access.bytes() as usize;
        let ty = Type::with_bits((bits / self.count) as u32)?;
        (bits.is_multiple_of(self.count) && ty >= Type::I8 && !access.address.is_uniform()).then_some(ty)
    }

    /// A producer joins narrow elements into words before it stores them.
    fn stored_tuple(&self, access: &Access) -> Option<Vec<Value>> {
        let func = &self.body.func;
        let mut tuple = func[access.inst].elements().to_vec();
        while func.ty(tuple[0]) > self.element_type(access)? {
            let halves = |&value: &Value| {
                func.as_arith(value).filter(|&(op, _)| op == Arith::Concat).map(|(_, halves)| halves)
            };
            tuple = tuple.iter().map(halves).collect::<Option<Vec<_>>>()?.concat();
        }
        (tuple.len() == self.count).then_some(tuple)
    }

    /// The tuples that this one is made from, unless its members are not alike.
    fn operands(&mut self, tuple: Vec<Value>) -> Option<Vec<Vec<Value>>> {
        let body = self.body;
        let func = &body.func;
        let first = tuple[0];
        if !body.is_varying(first) {
            return (body.is_uniform(first) && tuple.iter().all(|&member| member == first)).then(Vec::new);
        }
        if let Some(earlier) = self.tuples.insert(first, tuple.clone()) {
            return (earlier == tuple).then(Vec::new);
        }
        if tuple.iter().any(|&member| func.ty(member) != func.ty(first)) {
            return None;
        }
        let loads: Option<Vec<Inst>> =
            tuple.iter().enumerate().map(|(index, &member)| self.load_of(member, index)).collect();
        if let Some(loads) = loads.filter(|loads| loads.iter().all(|&load| load == loads[0])) {
            self.loaded.push((first, loads[0]));
            return Some(Vec::new());
        }
        let sources = |&member: &Value| match (func.def(member), func.def(first)) {
            (Def::Param(block), Def::Param(own)) if block == own => {
                let index = func[block].params.iter().position(|&param| param == member)?;
                Some(body.flow.cfg.incoming(block).iter().map(|edge| edge.get(func).args[index]).collect())
            }
            (Def::Result(inst), Def::Result(own))
                if func[inst].op == func[own].op && func[inst].op.is_pure() =>
            {
                Some(func[inst].args.to_vec())
            }
            _ => None,
        };
        let sources: Vec<Vec<Value>> = tuple.iter().map(sources).collect::<Option<_>>()?;
        Some((0..sources[0].len()).map(|index| sources.iter().map(|args| args[index]).collect()).collect())
    }

    /// The load of which `value` is the element with this index, extended with zeros.
    fn load_of(&self, value: Value, index: usize) -> Option<Inst> {
        let body = self.body;
        let func = &body.func;
        let source = |byte| byte_source(func, &body.bits, value, byte);
        let ByteSource::Of(origin, _) = source(0) else { return None };
        let Def::Result(load) = func.def(origin) else { return None };
        let access = &body.accesses[body.access_index(load)?];
        let size = self.element_type(access)?.bytes();
        let expected = |byte: u32| {
            let offset = index as u32 * size + byte;
            let field_size = access.element.bytes();
            if byte < size {
                ByteSource::Of(func[load].results[(offset / field_size) as usize], offset % field_size)
            } else {
                ByteSource::Zero
            }
        };
        let ty = func.ty(value);
        (ty >= Type::I8 && ty.bytes() >= size && (0..ty.bytes()).all(|byte| source(byte) == expected(byte)))
            .then_some(load)
    }

    /// Leaves only the first element in `func`, which is the function that the body was made from.
    pub fn keep_first(&self, func: &mut Function) {
        let mut replaced = Substitution::default();
        for block in func.layout.clone() {
            let insts = std::mem::take(&mut func[block].insts);
            let mut builder = Builder::new(func, block);
            for inst in insts {
                let data = builder.func[inst].clone();
                builder.loc = data.loc;
                if let Some(&first) = self.stored.get(&inst) {
                    builder.inst(data.op, &[data.args[0], first], &[]);
                    continue;
                }
                builder.keep(inst);
                let mut element = None;
                for &(first, _) in self.loaded.iter().filter(|&&(_, load)| load == inst) {
                    let access = &self.body.accesses[self.body.access_index(inst).expect("it is a load")];
                    let ty = self.element_type(access).expect("it has elements");
                    let element = *element.get_or_insert_with(|| builder.value(data.op, &data.args, ty));
                    let ty = builder.ty(first);
                    replaced.insert(first, builder.resize(Sign::Unsigned, element, ty));
                }
            }
        }
        replaced.apply(func);
        remove_dead_code(func);
    }
}
