//! Joins two equal operations on 16-bit values into one on both halves of a word.
//!
//! Producers split vectors into elements, and join the results again to store them. Starting where two
//! values are joined, this follows their operands back in step, through block parameters too. It packs
//! the pairs that it finds if that saves more operations than it takes to join the rest. This is
//! superword-level vectorisation (Larsen and Amarasinghe, PLDI 2000), for a width of two.

use cranelift_entity::SecondaryMap;
use pisac_backend::expand::Target;
use pisac_ir::analysis::{ByteSource, Cfg, KnownBits, byte_source};
use pisac_ir::passes::{Substitution, cleanup};
use pisac_ir::{Arith, Block, Builder, Def, Function, Inst, Op, Type, Value, Values, sized_map};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most pairs that are followed from one start.
const MAX_PAIRS: usize = 256;

/// The low half and the high half.
type Pair = [Value; 2];

pub fn pack(func: &mut Function, target: &dyn Target) {
    let starts = starts(func);
    if starts.is_empty() {
        return;
    }
    let cfg = Cfg::compute(func);
    let mut finder = Finder {
        func,
        cfg: &cfg,
        target,
        places: sized_map(func.insts.len()),
        partners: SecondaryMap::new(),
    };
    for &block in &func.layout {
        for &inst in &func[block].insts {
            finder.places[inst] = cfg.position(block);
        }
    }
    let pairs: Vec<Pair> = starts.into_iter().flat_map(|start| finder.follow(start)).collect();
    if !pairs.is_empty() {
        rewrite(func, &cfg, &pairs);
    }
}

/// The pairs that are joined, or stored side by side.
fn starts(func: &Function) -> Vec<Pair> {
    let mut starts = Vec::new();
    for data in func.live_insts().map(|inst| &func[inst]) {
        let halves = match data.op {
            Op::Arith(Arith::Concat) => &data.args[..],
            Op::Store(_) => data.elements(),
            _ => continue,
        };
        if func.ty(halves[0]) == Type::I16 {
            starts.extend(halves.as_chunks().0);
        }
    }
    starts
}

struct Finder<'a> {
    func: &'a Function,
    cfg: &'a Cfg,
    target: &'a dyn Target,
    /// The position of each instruction's block.
    places: SecondaryMap<Inst, usize>,
    /// The pair that each value has been packed in.
    partners: SecondaryMap<Value, Option<Pair>>,
}

impl Finder<'_> {
    /// The pairs to pack for `start`, which is none unless they pay.
    fn follow(&mut self, start: Pair) -> Vec<Pair> {
        let mut packed = Vec::new();
        let mut seen = FxHashSet::default();
        let mut gain = 0;
        let mut pending = vec![start];
        while let Some(pair) = pending.pop() {
            if !seen.insert(pair) || self.partners[pair[0]] == Some(pair) {
                continue;
            }
            let is_available =
                packed.len() < MAX_PAIRS && pair.iter().all(|&half| self.partners[half].is_none());
            match self.operands(pair).filter(|_| is_available) {
                Some(operands) => {
                    gain += i32::from(self.func.producer(pair[0]).is_some());
                    pending.extend(operands);
                    packed.push(pair);
                    for half in pair {
                        self.partners[half] = Some(pair);
                    }
                }
                None => gain += self.gain_from_joining(pair),
            }
        }
        // Not joining the start saves one more.
        if gain >= 0 {
            return packed;
        }
        for half in packed.into_iter().flatten() {
            self.partners[half] = None;
        }
        Vec::new()
    }

    /// The pairs that `pair` is made from, if it can be packed.
    fn operands(&self, [low, high]: Pair) -> Option<Vec<Pair>> {
        let func = self.func;
        match (func.def(low), func.def(high)) {
            _ if low == high => None,
            (Def::Param(block), Def::Param(other)) if block == other && block != func.entry() => {
                let indices = [low, high].map(|half| index_of(func, block, half));
                let incoming = self.cfg.incoming(block).iter();
                Some(incoming.map(|edge| indices.map(|index| edge.get(func).args[index])).collect())
            }
            (Def::Result(a), Def::Result(b))
                if func[a].op == func[b].op && self.places[a] == self.places[b] =>
            {
                let Op::Arith(op) = func[a].op else { return None };
                let operands = func[a].args.iter().zip(&func[b].args).map(|(&low, &high)| [low, high]);
                self.target.has_packed(op).then(|| operands.collect())
            }
            _ => None,
        }
    }

    /// Halves that are one word already save a shift, and others take an instruction to join.
    fn gain_from_joining(&self, pair: Pair) -> i32 {
        let func = self.func;
        let no_bits = KnownBits::default();
        let is_one_word = match pair.map(|half| byte_source(func, &no_bits, half, 0)) {
            _ if pair.iter().all(|&half| func.is_immediate(half)) => return 0,
            [ByteSource::Of(a, low), ByteSource::Of(b, high)] if a == b => low % 4 == 0 && high == low + 2,
            _ => func.producer(pair[0]).is_some_and(|load| load.results.as_chunks().0.contains(&pair)),
        };
        if is_one_word { 1 } else { -1 }
    }
}

fn index_of(func: &Function, block: Block, param: Value) -> usize {
    func[block].params.iter().position(|&other| other == param).expect("a parameter is listed in its block")
}

/// A packed operation goes after the later of the two that it replaces. What reads the earlier one before
/// that point keeps it.
fn rewrite(func: &mut Function, cfg: &Cfg, pairs: &[Pair]) {
    let mut partners = SecondaryMap::<Value, Option<Pair>>::new();
    for &pair in pairs {
        for half in pair {
            partners[half] = Some(pair);
        }
    }
    let mut rewriter = Rewriter { words: FxHashMap::default(), halves: Substitution::default() };
    let mut is_passed = SecondaryMap::<Value, bool>::new();
    let mut packed_params = Vec::new();
    for &block in cfg.order() {
        let insts = std::mem::take(&mut func[block].insts);
        let mut builder = Builder::new(func, block);
        for param in builder.func[block].params.clone() {
            if let Some(pair) = partners[param].filter(|pair| pair[0] == param) {
                let word = builder.func.append_param(block, Type::I32);
                rewriter.define(&mut builder, pair, word);
                packed_params.push((block, pair));
            }
        }
        for inst in insts {
            builder.loc = builder.func[inst].loc;
            rewriter.keep(&mut builder, inst);
            let Some(&result) = builder.func[inst].results.first() else { continue };
            is_passed[result] = true;
            if let Some(pair) = partners[result].filter(|pair| pair.iter().all(|&half| is_passed[half])) {
                rewriter.pack_operation(&mut builder, pair);
            }
        }
        for value in func[block].terminator.uses_mut() {
            *value = rewriter.halves.resolve(*value);
        }
    }
    for (block, pair) in packed_params {
        let indices = pair.map(|half| index_of(func, block, half));
        for edge in cfg.incoming(block) {
            let args = indices.map(|index| edge.get(func).args[index]);
            let mut builder = Builder { loc: func[edge.from].terminator_loc, func, block: edge.from };
            let word = rewriter.join(&mut builder, args);
            edge.get_mut(func).args.push(word);
        }
    }
    cleanup(func);
}

struct Rewriter {
    /// The word of each pair that has been packed, by its new halves.
    words: FxHashMap<Pair, Value>,
    /// Replaces the members of those pairs by the halves of their words.
    halves: Substitution,
}

impl Rewriter {
    fn keep(&mut self, builder: &mut Builder, inst: Inst) {
        for arg in &mut builder.func[inst].args {
            *arg = self.halves.resolve(*arg);
        }
        builder.keep(inst);
    }

    fn define(&mut self, builder: &mut Builder, pair: Pair, word: Value) {
        let halves = builder.split(word);
        self.words.insert(halves, word);
        for (old, new) in pair.into_iter().zip(halves) {
            self.halves.insert(old, new);
        }
    }

    fn join(&mut self, builder: &mut Builder, pair: Pair) -> Value {
        let [low, high] = pair.map(|half| self.halves.resolve(half));
        self.words.get(&[low, high]).copied().unwrap_or_else(|| builder.concat(low, high))
    }

    fn pack_operation(&mut self, builder: &mut Builder, pair: Pair) {
        let [low, high] = pair.map(|half| builder.func.producer(half).expect("it is an operation").clone());
        let Op::Arith(op) = low.op else { unreachable!("only arithmetic is packed") };
        let args: Values =
            low.args.iter().zip(&high.args).map(|(&low, &high)| self.join(builder, [low, high])).collect();
        let word = builder.value(Op::Packed(op), &args, Type::I32);
        self.define(builder, pair, word);
    }
}
