//! The names that a body declares, scope by scope.
//!
//! A register range is not expanded: it may name millions, of which a register is made only for
//! those that are used.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use cranelift_entity::{EntityRef, EntitySet};
use pisac_ir::{Diagnostic, Func, Global, Op, SharedVar, SlotData, SlotOrigin, Space, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::registers::special_register;
use super::{Checker, Register, RegisterInfo};
use crate::limits;
use crate::link::Target;
use crate::report::{Failure, Fallible, quoted, redeclared};
use crate::shape::Shape;
use crate::syntax::{RegisterDecl, Scope, Signature, symbol_name};

/// What an `@name` stands for.
#[derive(Clone, Copy)]
pub(super) enum Symbol<'a> {
    /// The operation gives its address.
    Variable(Op, Space),
    Function(Func, &'a Signature),
}

#[derive(Clone, Copy)]
struct DeclaredRange {
    end: u32,
    shape: Shape,
    span: Span,
}

#[derive(Default)]
pub(super) struct Names<'a> {
    /// What a scope declares and, once looked up, what it inherits or lacks.
    bindings: FxHashMap<(Scope, &'a str), Option<Register>>,
    /// By scope, stem and first number.
    ranges: BTreeMap<(Scope, &'a str, u32), DeclaredRange>,
    has_ranges: EntitySet<Scope>,
    /// Apart from the registers, whose names they may share.
    pub kernel_params: FxHashMap<&'a str, u32>,
    variables: FxHashMap<(Scope, Cow<'a, str>), (Symbol<'a>, Span)>,
    /// The undeclared names that have had their error.
    pub reported: FxHashSet<&'a str>,
}

/// Each way to read `name` as a stem and then a number that a range could hold.
fn numbered(name: &str) -> impl Iterator<Item = (&str, u32)> {
    const MOST_DIGITS: usize = limits::REGISTER_RANGE.ilog10() as usize + 1;
    let digits = name.bytes().rev().take(MOST_DIGITS).take_while(u8::is_ascii_digit).count();
    (1..=digits).rev().filter_map(move |length| {
        let (stem, number) = name.split_at(name.len() - length);
        (length == 1 || !number.starts_with('0')).then_some((stem, number.parse().ok()?))
    })
}

impl<'a> Names<'a> {
    /// A range of the scope that has one of `numbers`, and that number.
    fn overlap(&self, scope: Scope, stem: &'a str, numbers: Range<u32>) -> Option<(u32, DeclaredRange)> {
        let (&(found_scope, found_stem, start), &range) =
            self.ranges.range(..(scope, stem, numbers.end)).next_back()?;
        let shared = start.max(numbers.start);
        (found_scope == scope && found_stem == stem && shared < range.end.min(numbers.end))
            .then_some((shared, range))
    }

    fn range_with(&self, scope: Scope, name: &'a str) -> Option<DeclaredRange> {
        if !self.has_ranges.contains(scope) {
            return None;
        }
        numbered(name).find_map(|(stem, number)| Some(self.overlap(scope, stem, number..number + 1)?.1))
    }

    /// A name that a range shares with one of a shorter stem, as `%r1<0~2>` does with `%r<0~20>`.
    fn shared_with_shorter_stem(
        &self,
        scope: Scope,
        name: &'a str,
        numbers: &Range<u32>,
    ) -> Option<(String, Span)> {
        for (stem, leading) in numbered(name).filter(|&(_, leading)| leading != 0) {
            let (mut least, mut scale) = (0, 10);
            while let Some(base) = leading.checked_mul(scale).filter(|&base| base < limits::REGISTER_RANGE) {
                let of_this_length = base + numbers.start.max(least)..base + numbers.end.min(scale);
                if let Some((number, range)) = self.overlap(scope, stem, of_this_length) {
                    return Some((format!("{stem}{number}"), range.span));
                }
                (least, scale) = (scale, scale * 10);
            }
        }
        None
    }
}

impl<'a> Checker<'a, '_> {
    pub(super) fn declare_all(&mut self) {
        let registers = &self.body.registers;
        let ranges =
            || registers.iter().filter_map(|declaration| Some((declaration, declaration.numbers.as_ref()?)));
        self.names.bindings.reserve(registers.len() + self.body.statements.len().min(1 << 12));
        for (declaration, numbers) in ranges().filter(|(_, numbers)| !numbers.is_empty()) {
            self.declare_range(declaration, numbers);
        }
        for (&RegisterDecl { scope, name, .. }, numbers) in ranges() {
            if let Some((shared, other)) =
                self.names.shared_with_shorter_stem(scope, self.source.text(name), numbers)
            {
                self.report.push(redeclared(&shared, other, name));
            }
        }
        self.declare_params();
        for &RegisterDecl { scope, name, shape, .. } in
            registers.iter().filter(|single| single.numbers.is_none())
        {
            let register = self.create_register(self.source.text(name), name, shape);
            self.bind(scope, name, register);
        }
        self.declare_variables();
    }

    fn declare_params(&mut self) {
        let spans = &self.function.param_names;
        for (index, &span) in spans.iter().enumerate() {
            let name = self.source.text(span);
            if let Some(&shape) = self.function.signature.params.get(index) {
                let register = self.create_register(name, span, shape);
                if !name.is_empty() {
                    self.bind(Scope::BODY, span, register);
                }
            } else if let Some(earlier) = self.names.kernel_params.insert(name, index as u32) {
                self.report.push(redeclared(name, spans[earlier as usize], span));
            }
        }
    }

    fn declare_range(
        &mut self,
        &RegisterDecl { scope, name, shape, .. }: &RegisterDecl,
        numbers: &Range<u32>,
    ) {
        let stem = self.source.text(name);
        self.names.has_ranges.insert(scope);
        match self.names.overlap(scope, stem, numbers.clone()) {
            Some((number, other)) => {
                self.report.push(redeclared(&format!("{stem}{number}"), other.span, name))
            }
            None => {
                self.names.ranges.insert(
                    (scope, stem, numbers.start),
                    DeclaredRange { end: numbers.end, shape, span: name },
                );
            }
        }
    }

    fn create_register(&mut self, name: &'a str, declaration: Span, shape: Shape) -> Register {
        let info = RegisterInfo { name, declaration, shape, is_indexed: false, is_written_in_part: false };
        self.out.registers.push(info)
    }

    fn bind(&mut self, scope: Scope, span: Span, register: Register) {
        let name = self.source.text(span);
        let earlier = match self.names.bindings.get(&(scope, name)).copied().flatten() {
            Some(earlier) => Some(self.out.registers[earlier].declaration),
            None => self.names.range_with(scope, name).map(|range| range.span),
        };
        if let Some(earlier) = earlier {
            self.report.push(redeclared(name, earlier, span));
        } else if special_register(name).is_some() {
            let message = format!("{} is the name of a special register", quoted(name));
            self.report.push(Diagnostic::error(span, message));
        } else {
            self.names.bindings.insert((scope, name), Some(register));
        }
    }

    fn declare_variables(&mut self) {
        for (scope, declaration) in &self.body.variables {
            let statics = &mut self.out.statics;
            let address = match declaration.space {
                Space::Private => {
                    let slot = SlotData { variable: declaration.variable(), origin: SlotOrigin::Variable };
                    Op::SlotAddress(self.out.slots.push(slot))
                }
                Space::Shared => {
                    statics.shared.push(declaration.variable());
                    Op::SharedAddress(SharedVar::new(statics.shared.len() - 1))
                }
                _ => {
                    statics.constants.push(self.symbols.define(declaration, self.report));
                    Op::GlobalAddress(Global::new(
                        self.symbols.module_scope_variables + statics.constants.len() - 1,
                    ))
                }
            };
            let (name, symbol) = (&declaration.name, Symbol::Variable(address, declaration.space));
            if let Some((_, earlier)) =
                self.names.variables.insert((*scope, name.text.clone()), (symbol, name.span))
            {
                self.report.push(redeclared(self.source.text(name.span), earlier, name.span));
            }
        }
    }

    /// The scope of the instruction at hand, and those around it.
    fn open_scopes(&self) -> impl Iterator<Item = Scope> {
        std::iter::successors(Some(self.scope), |&scope| self.body.parents[scope])
    }

    pub(super) fn binding(&mut self, name: &'a str) -> Option<Register> {
        match self.names.bindings.get(&(self.scope, name)) {
            Some(&binding) => binding,
            None => self.inherit(name),
        }
    }

    fn inherit(&mut self, name: &'a str) -> Option<Register> {
        let mut scope = self.scope;
        let binding = loop {
            if let Some(range) = self.names.range_with(scope, name) {
                break Some(self.create_register(name, range.span, range.shape));
            }
            let Some(parent) = self.body.parents[scope] else { break None };
            scope = parent;
            if let Some(&binding) = self.names.bindings.get(&(scope, name)) {
                break binding;
            }
        };
        self.names.bindings.insert((scope, name), binding);
        if scope != self.scope {
            self.names.bindings.insert((self.scope, name), binding);
        }
        binding
    }

    /// The kernel parameter that `name` means, whether it is written with `%` or with `@`.
    pub(super) fn kernel_param(&self, name: &str) -> Option<u32> {
        let find = |name: &str| self.names.kernel_params.get(name).copied();
        find(name)
            .or_else(|| find(&format!("{}{}", if name.starts_with('@') { '%' } else { '@' }, &name[1..])))
    }

    pub(super) fn symbol(&self, span: Span) -> Fallible<Symbol<'a>> {
        let written = self.source.text(span);
        let mut key = (self.scope, symbol_name(written, span)?);
        for scope in self.open_scopes().take_while(|_| !self.names.variables.is_empty()) {
            key.0 = scope;
            if let Some(&(symbol, _)) = self.names.variables.get(&key) {
                return Ok(symbol);
            }
        }
        if self.body.damaged.contains(written) {
            return Err(Failure::CONSEQUENCE);
        }
        let locals = self.body.variables.iter().map(|(_, variable)| variable.name.text.as_ref());
        Ok(match self.symbols.refer(&key.1, span, locals)? {
            Target::Function(id, function) => Symbol::Function(id, &function.signature),
            Target::Variable(id, variable) => Symbol::Variable(Op::GlobalAddress(id), variable.space),
        })
    }

    /// A declaration that nearly gives `name`, and why it does not.
    pub(super) fn near_declaration(&self, name: &str) -> Option<(Span, String)> {
        self.body.registers.iter().find_map(|declaration| {
            let declared = self.source.text(declaration.name);
            let number = || numbered(name).find(|&(stem, _)| stem == declared).map(|(_, number)| number);
            let reason = match &declaration.numbers {
                None if declared != name => return None,
                Some(numbers) if !numbers.contains(&number()?) => {
                    format!("this range starts at {} and stops before {}", numbers.start, numbers.end)
                }
                _ => "this declaration is in another scope".to_owned(),
            };
            Some((declaration.name, reason))
        })
    }
}
