//! What reports and listings say of the source itself: its functions, its loops, and the names of its values.

use std::ops::RangeInclusive;

use pisac_ir::analysis::{Cfg, Loops};
use pisac_ir::{Loc, Module, SourceMap};

/// From the first statement to the last.
pub type Extent = RangeInclusive<Loc>;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    functions: Vec<Extent>,
    loops: Vec<Extent>,
}

/// The least extent that holds all the places.
pub fn extent_of(locs: impl IntoIterator<Item = Loc>) -> Option<Extent> {
    let places = locs.into_iter().filter(|&loc| loc != Loc::NONE).map(|loc| loc..=loc);
    places.reduce(|a, b| *a.start().min(b.start())..=*a.end().max(b.end()))
}

impl Outline {
    /// Of a module that has not been optimised.
    pub fn of(module: &Module) -> Self {
        let mut outline = Self::default();
        for func in module.functions.values() {
            let extent = |blocks: &[pisac_ir::Block]| {
                let insts = blocks.iter().flat_map(|&block| &func[block].insts).map(|&inst| func[inst].loc);
                extent_of(insts.chain(blocks.iter().map(|&block| func[block].terminator_loc)))
            };
            outline.functions.push(func.loc..=extent(&func.layout).map_or(func.loc, |body| *body.end()));
            let loops = Loops::compute(&Cfg::compute(func));
            outline
                .loops
                .extend(loops.inner_first().filter_map(|this| extent(&func.layout[loops.range(this)])));
        }
        outline.functions.sort_by_key(|function| *function.start());
        outline
    }

    pub fn function_at(&self, loc: Loc) -> Option<&Extent> {
        let later = self.functions.partition_point(|function| *function.start() <= loc);
        self.functions[..later].last().filter(|function| function.contains(&loc))
    }

    /// The innermost loop around a place.
    pub fn loop_at(&self, loc: Loc) -> Option<&Extent> {
        self.loops.iter().find(|extent| extent.contains(&loc))
    }
}

/// Whether the statement at `loc` is a jump, a call or a return.
pub fn is_control(loc: Loc, sources: &SourceMap) -> bool {
    let statement = sources.position(loc).and_then(|at| at.text.get(at.offset as usize..));
    statement.is_some_and(|text| ["goto", "call", "return"].iter().any(|word| text.starts_with(word)))
}

/// What the statement at some place defines.
pub enum Defined<'a> {
    Register(&'a str),
    /// The statement loads this parameter of a kernel.
    Parameter(&'a str),
}

impl<'a> Defined<'a> {
    pub fn at(loc: Loc, sources: &'a SourceMap) -> Option<Self> {
        let at = sources.position(loc)?;
        let (mnemonic, operands) = at.text.get(at.offset as usize..)?.split_once(char::is_whitespace)?;
        let name = |text: &'a str| {
            let name = text.trim_start().split([',', ';', ']', '+', ' ', '\t']).next();
            name.filter(|name| name.starts_with('%') && !name.contains(char::is_control))
        };
        match operands.split_once('[') {
            Some((_, address)) if mnemonic.starts_with("ld.param") => name(address).map(Self::Parameter),
            _ if mnemonic.starts_with(['.', '}']) || mnemonic.ends_with(".cond") => None,
            _ => name(operands).map(Self::Register),
        }
    }

    pub fn name(&self) -> &'a str {
        let (Self::Register(name) | Self::Parameter(name)) = self;
        name
    }
}
