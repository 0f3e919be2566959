//! Sweeps every form of the instruction table, and keeps the reference page current.

use std::collections::BTreeSet;
use std::path::Path;

use pisac_frontend::{Form, Kind, Operand, Purpose, Role, Shape, forms, instruction_reference, load};
use pisac_ir::Type;

use crate::{HEADER, module, sources};

/// The shape of the register that an operand takes, if it takes one alone.
fn shape(kind: Kind) -> Option<Shape> {
    Some(match kind {
        Kind::Value(ty) | Kind::Bits(ty) => ty.shape(),
        Kind::Predicate | Kind::Condition => Shape::Scalar(Type::Pred),
        Kind::Vector(count, element) => Shape::Vector(count, element),
        Kind::Elements(_) => Shape::Vector(64, Type::I32),
        Kind::Pointer(space) => Shape::Scalar(space.address_type()),
        Kind::AnyRegister | Kind::Returned | Kind::CallResult => Shape::Scalar(Type::I32),
        _ => return None,
    })
}

fn register(shape: Shape) -> String {
    format!("%r{}", shape.to_string().replace('.', "_"))
}

fn operand(operand: Operand, prefers_immediate: bool) -> String {
    match operand.kind {
        _ if prefers_immediate && operand.role == Role::ReadOrImmediate => "1".to_owned(),
        Kind::Address(space) => format!("[{} + 16]", register(Shape::Scalar(space.address_type()))),
        Kind::ParamAddress => "[%record]".to_owned(),
        Kind::Symbol(Type::I32) => "@local".to_owned(),
        Kind::Symbol(_) => "@callee".to_owned(),
        Kind::Label => "start".to_owned(),
        Kind::Callee => "@callee()".to_owned(),
        kind => register(shape(kind).unwrap()),
    }
}

/// A file with a statement for each form, its operands spelled by `spell`.
fn program(forms: &[Form], spell: impl Fn(&Form) -> Vec<String>) -> String {
    let mut declarations = BTreeSet::from([".reg .32b %r_32b;".to_owned(), ".reg .64b %r_64b;".to_owned()]);
    let (mut in_kernel, mut in_function) = (String::new(), String::new());
    for form in forms {
        for shape in form.operands.iter().filter_map(|operand| shape(operand.kind)) {
            let directive = if shape.element() == Type::Pred { "" } else { ".reg " };
            declarations.insert(format!("{directive}{shape} {};", register(shape)));
        }
        let returns_value = form.operands.iter().any(|operand| operand.kind == Kind::Returned);
        let body = if returns_value { &mut in_function } else { &mut in_kernel };
        *body += &format!("{} {};\n", form.mnemonic, spell(form).join(", "));
    }
    let declarations: String = declarations.into_iter().collect();
    format!(
        "{HEADER}.kernel @k(.param[256] %record) {{ .private @local[4]; {declarations}\nstart:\n{in_kernel}}}
        .function .32b @callee() {{ {declarations}\n{in_function} return 0; }}"
    )
}

fn by_name() -> Vec<Vec<Form>> {
    forms().chunk_by(|a, b| a.name == b.name).map(<[Form]>::to_vec).collect()
}

#[test]
fn every_form_lowers_to_valid_ir() {
    for family in by_name() {
        for prefers_immediate in [false, true] {
            let spell =
                |form: &Form| form.operands.iter().map(|&one| operand(one, prefers_immediate)).collect();
            let module = module(&[program(&family, spell)]);
            // Only these are nothing but a change of name or of block.
            if !["mov", "extract", "insert", "lifetime.start", "goto", "return"].contains(&family[0].name) {
                let instructions: usize =
                    module.functions.values().map(|function| function.live_insts().count()).sum();
                assert!(instructions >= family.len(), "{} lost instructions", family[0].name);
            }
        }
    }
}

#[test]
fn every_operand_refuses_a_register_of_another_shape_and_an_immediate_where_it_must() {
    for family in by_name() {
        let step = family.len().div_ceil(24);
        for form in family.iter().step_by(step).filter(|form| form.name != "lifetime.start") {
            for (position, wanted) in form.operands.iter().enumerate() {
                let wrong = ["%odd"].into_iter().chain((wanted.role != Role::ReadOrImmediate).then_some("1"));
                for wrong in wrong {
                    let text = program(std::slice::from_ref(form), |form| {
                        let mut operands: Vec<_> =
                            form.operands.iter().map(|&one| operand(one, false)).collect();
                        operands[position] = wrong.to_owned();
                        operands
                    });
                    let text = text.replace(") { ", ") { .reg .v3.8b %odd; ");
                    assert!(load(&sources(&[&text]), Purpose::Check).0.is_none(), "accepted:\n{text}");
                }
            }
        }
    }
}

#[test]
fn the_table_has_the_86_instructions_and_two_more_spellings() {
    let names: BTreeSet<_> = forms().iter().map(|form| form.name).collect();
    assert!(names.contains("bfe") && names.contains("lifetime.start") && names.contains("usubb"));
    assert_eq!(names.len(), 86 + 3);
}

#[test]
fn the_reference_page_is_current() {
    const MARK: &str = "<!-- The rest of this page is generated from frontend/src/table/rows. -->\n";
    let page =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/language.md")).unwrap();
    let (prose, _) = page.split_once(MARK).expect("the mark before the generated part");
    let current = format!("{prose}{MARK}{}", instruction_reference());
    if page != current {
        let fresh = Path::new(env!("CARGO_TARGET_TMPDIR")).join("language.md");
        std::fs::write(&fresh, current).unwrap();
        panic!("docs/language.md is stale; replace it with {}", fresh.display());
    }
}
