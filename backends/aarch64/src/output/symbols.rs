//! The names of everything in the object.
//!
//! The host sees only names of the form `PREFIX` `NAME` `_suffix`. No suffix is the end of another, so
//! two things have distinct names under every suffix if they do under one. All other symbols are
//! local, which lets any two objects link into one program.

use std::borrow::Cow;

use cranelift_entity::{EntityRef, SecondaryMap};
use pisac_backend::Options;
use pisac_backend::names::{Language, Scope};
use pisac_ir::{Func, Global, Module, Symbol};

use crate::code::{Launcher, Libc, Target};
use crate::cpu::Cpu;
use crate::runtime::Export;
use crate::versions::Versions;

const ACCESSOR: &str = "address";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    /// Global, but another object may define the name too.
    Weak,
}

/// A name that lacks its suffix. Where names collide, a number follows the suffix.
#[derive(Clone, Debug, Default)]
struct Stem {
    before: String,
    after: String,
}

impl Stem {
    fn with(&self, suffix: &str) -> String {
        format!("{}_{suffix}{}", self.before, self.after)
    }
}

fn stems<'a, Id>(
    prefix: &str,
    named: impl Iterator<Item = (Id, &'a str)>,
) -> impl Iterator<Item = (Id, Stem)> {
    const MARK: &str = "_launch";
    let (ids, names): (Vec<_>, Vec<_>) =
        named.map(|(id, name)| (id, format!("{prefix}{name}{MARK}"))).unzip();
    let stem = |name: String| {
        let (before, after) = name.rsplit_once(MARK).unwrap_or((&name, ""));
        Stem { before: before.into(), after: after.into() }
    };
    ids.into_iter().zip(Scope::new(Language::C).claim_all(&names).into_iter().map(stem))
}

pub struct Names {
    kernels: SecondaryMap<Func, Stem>,
    variables: Vec<(Global, Stem)>,
    /// Those of the functions, then those of the variables.
    locals: Vec<String>,
    function_count: usize,
    has_versions: bool,
    tag: Option<String>,
}

impl Names {
    pub fn new(module: &Module, versions: &Versions, options: &Options) -> Self {
        let prefix = &options.symbol_prefix;
        let kernels = stems(prefix, module.kernels().map(|(id, function, _)| (id, function.name.as_str())));
        let reachable =
            module.globals.iter().filter_map(|(id, global)| Some((id, global.host_name.as_deref()?)));
        let mut names = Self {
            kernels: kernels.collect(),
            variables: stems(prefix, reachable).collect(),
            locals: Vec::new(),
            function_count: module.functions.len(),
            has_versions: versions.are_several(),
            tag: options.symbol_tag.clone(),
        };
        let mut scope = Scope::new(Language::Assembly);
        Libc::ALL.iter().for_each(|function| scope.reserve(function.word()));
        names.accessors().for_each(|(_, name)| scope.reserve(name));
        for (id, ..) in module.kernels() {
            Export::ALL.iter().for_each(|export| scope.reserve(names.host(id, export.word())));
        }
        // To an assembler, a section's name is a symbol too.
        module
            .globals
            .values()
            .filter_map(|global| global.section.as_deref())
            .for_each(|name| scope.reserve(name));
        let functions = module.functions.values().map(|function| &function.name);
        let variables = module.globals.values().map(|global| &global.variable.name);
        names.locals = scope.claim_all(&functions.chain(variables).collect::<Vec<_>>());
        names
    }

    /// What the host calls something that belongs to `kernel`.
    pub fn host(&self, kernel: Func, suffix: &str) -> String {
        self.kernels[kernel].with(suffix)
    }

    /// The symbols of the function that the host calls `name`.
    pub fn exported(&self, name: &str) -> Vec<(String, Binding)> {
        match self.tag {
            Some(_) => vec![(name.to_owned(), Binding::Weak), (self.tagged(name), Binding::Global)],
            None => vec![(name.to_owned(), Binding::Global)],
        }
    }

    /// The symbol by which the Rust bindings reach that function.
    pub fn tagged(&self, name: &str) -> String {
        match &self.tag {
            Some(tag) => format!("{name}.{tag}"),
            None => name.to_owned(),
        }
    }

    /// For each `.host_access` variable, the function that gives its address.
    pub fn accessors(&self) -> impl Iterator<Item = (Global, String)> {
        self.variables(ACCESSOR)
    }

    pub fn variables(&self, suffix: &str) -> impl Iterator<Item = (Global, String)> {
        self.variables.iter().map(move |(id, stem)| (*id, stem.with(suffix)))
    }

    pub fn of_symbol(&self, symbol: Symbol) -> &str {
        match symbol {
            Symbol::Function(id) => &self.locals[id.index()],
            Symbol::Global(id) => &self.locals[self.function_count + id.index()],
        }
    }

    /// The run time's names hold a dot, as none from the source does. With one version, a function's body
    /// has the name of the function, and so lies at its address.
    pub fn of(&self, target: Target) -> Cow<'_, str> {
        match target {
            Target::Symbol(symbol) => self.of_symbol(symbol).into(),
            Target::Body(id, cpu) => self.versioned(self.of_symbol(Symbol::Function(id)), cpu),
            Target::Descriptor(id, cpu) => format!("{}.descriptor", self.of(Target::Body(id, cpu))).into(),
            Target::Literals(id, cpu) => format!("{}.literals", self.of(Target::Body(id, cpu))).into(),
            Target::Libc(function) => function.word().into(),
            Target::Barrier => "pisa.barrier".into(),
            Target::Yield => "pisa.yield".into(),
            Target::Supported => "pisa.supported".into(),
            Target::Choose => "pisa.choose".into(),
            Target::StackOverflow(cpu) => self.versioned("pisa.stack_overflow", cpu),
            Target::Launcher(Launcher::InPlace, cpu) => self.versioned("pisa.launch_in_place", cpu),
            Target::Launcher(Launcher::Rows, cpu) => self.versioned("pisa.launch_rows", cpu),
            Target::Launcher(Launcher::SubGroups, cpu) => self.versioned("pisa.launch_sub_groups", cpu),
        }
    }

    fn versioned<'a>(&self, name: &'a str, cpu: Cpu) -> Cow<'a, str> {
        if self.has_versions {
            format!("{name}.{}", cpu.word().replace('-', "_")).into()
        } else {
            name.into()
        }
    }
}
