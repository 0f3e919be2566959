//! What the analysis must find. That it claims nothing false is tested against the interpreter, in the
//! suite `optimizer`.

use super::*;
use crate::analysis::{Flow, Variation};
use crate::testing::parse;
use crate::{Func, Terminator};

/// A function of `v0:i32, v1:i32, v2:i64` that returns one value of type `ty`. A `;` ends a line.
/// Parsing numbers the values afresh, constants included.
fn function(ty: &str, body: &str) -> Function {
    let body = body.replace("; ", "\n");
    let text = format!("fn0 = function \"f\" returns {ty} {{\nblock0(v0:i32, v1:i32, v2:i64):\n{body}\n}}");
    parse(&text).functions[Func::from_u32(0)].clone()
}

fn result(func: &Function) -> Value {
    let returned = func.layout.iter().find_map(|&block| match &func[block].terminator {
        Terminator::Return(values) => Some(values[0]),
        _ => None,
    });
    returned.unwrap()
}

fn sum(ty: &str, body: &str) -> String {
    let func = function(ty, &format!("{body}; return v9"));
    Affine::new(&func, &KnownBits::compute(&func)).sum(result(&func)).to_string()
}

#[test]
fn all_spellings_of_an_index_give_one_sum() {
    for body in [
        "v3:i32 = add v0, 1:i32; v9:i32 = mul v3, 4:i32",
        "v3:i32 = shl v0, 2:i32; v9:i32 = sub v3, -4:i32",
        "v3:i32 = not v0; v4:i32 = shl v3, 2:i32; v9:i32 = neg v4",
        "v3:i32 = shl v0, 2:i32; v4:i32 = or v3, 3:i32; v9:i32 = add v4, 1:i32",
        "v3:i32 = mul v0, 5:i32; v4:i32 = sub v3, v0; v5:i32 = add v4, v1; v6:i32 = sub 4:i32, v1; v9:i32 = add v5, v6",
        "v3:i64 = extend.s v0; v4:i64 = add v3, 1:i64; v5:i64 = shl v4, 2:i32; v9:i32 = truncate v5",
    ] {
        assert_eq!(sum("i32", body), "4 * v0 + 4", "{body}");
    }
}

#[test]
fn an_extension_is_opened_only_where_nothing_wraps() {
    let extended =
        |mask: &str| format!("v3:i32 = and v0, {mask}:i32; v4:i32 = add v3, 8:i32; v9:i64 = extend.u v4");
    assert_eq!(sum("i64", &extended("0xffff")), "v4 + 8");
    assert_eq!(sum("i64", &extended("0xfffffffc")), "v6");
    assert_eq!(sum("i32", "v9:i32 = or v0, 1:i32"), "v4");
}

#[test]
fn an_extension_keeps_the_sign_of_the_one_inside_it() {
    let twice =
        |outer: &str| format!("v3:i16 = truncate v0; v4:i32 = extend.s v3; v9:i64 = extend.{outer} v4");
    assert_eq!(sum("i64", &twice("s")), "sext(v3)");
    assert_eq!(sum("i64", &twice("u")), "v4");
}

#[test]
fn factors_wrap_as_their_type_does() {
    let func = function("i32", "v9:i32 = neg v0; return v9");
    let sum = Affine::new(&func, &KnownBits::default()).sum(result(&func));
    assert_eq!(sum.terms[0].factor, u32::MAX.into());
    let mut again = Sum::constant(Type::I32, 0);
    again.add_term(Term { factor: u64::MAX, ..sum.terms[0] });
    assert_eq!(again, sum);
}

#[test]
fn a_range_ends_at_the_last_multiple() {
    let func = function("i32", "v9:i32 = shl v0, 4:i32; return v9");
    let bits = KnownBits::compute(&func);
    assert_eq!(Affine::new(&func, &bits).range(result(&func), Sign::Signed), [-(1 << 31), (1 << 31) - 16]);
}

#[test]
fn an_increment_stops_at_the_value_and_at_opaque_terms() {
    let func = function("i32", "v3:i32 = add v0, v1; v4:i32 = add v0, v0; v9:i32 = add v3, v4; return v9");
    let bits = KnownBits::compute(&func);
    let &[value, step] = &func.producer(result(&func)).unwrap().args[..] else { unreachable!() };
    let increment = Affine::new(&func, &bits).increment(value, result(&func), |term| term.value == step);
    assert_eq!(increment.unwrap().only_term(), Some(step));
}

/// A loop whose counter `v3` goes from `start` to `v4 = next`, and which repeats while `test` holds.
fn trip_count(start: &str, next: &str, test: &str) -> Option<u64> {
    let body = format!(
        "v8:i32 = add v0, 40:i32; jump block1({start}); block1(v3:i32):; v4:i32 = {next}; v5:pred = cmp.{test}; \
         branch v5, block1(v4), block2; block2:; return v4"
    );
    let func = function("i32", &body);
    let flow = Flow::compute(&func);
    let bits = KnownBits::default();
    let inductions = Inductions::new(Affine::new(&func, &bits), &flow.cfg, &flow.loops);
    inductions.trip_count(flow.loops.inner_first().next().unwrap())
}

#[test]
fn trip_counts_do_not_depend_on_spelling() {
    for (start, next, test) in [
        ("0:i32", "add v3, 1:i32", "ult v4, 10:i32"),
        ("0:i32", "add v3, 1:i32", "sgt 9:i32, v3"),
        ("3:i32", "sub v3, -2:i32", "sle v4, 21:i32"),
        ("10:i32", "sub v3, 1:i32", "ne v4, 0:i32"),
        ("v0", "add v3, 4:i32", "ne v4, v8"),
        ("1:i32", "shl v3, 1:i32", "ult v4, 1024:i32"),
    ] {
        assert_eq!(trip_count(start, next, test), Some(10), "{next} while {test}");
    }
    assert_eq!(trip_count("0:i32", "add v3, 2:i32", "ne v4, 9:i32"), None);
    assert_eq!(trip_count("0:i32", "add v3, 1:i32", "ult v4, v0"), None);
}

/// The shape of `v9`, and how many assumptions that takes.
fn shape(ty: &str, body: &str) -> (Shape, usize) {
    let prologue = "v3:i32 = import.0; v4:i32 = local_id.x; v5:i32 = add v3, v4";
    let func = function(ty, &format!("{prologue}; {body}; return v9"));
    let bits = KnownBits::compute(&func);
    let affine = Affine::new(&func, &bits);
    let mut lanes = Lanes::of_prologue(affine, LaneMode::Affine, |_, _| true);
    lanes.complete(affine, &Flow::compute(&func), |inst| Variation::in_subgroup(&func, inst), |_, _| true);
    (lanes[result(&func)], lanes.assumed.len())
}

#[test]
fn lines_pass_through_what_is_linear_for_a_while() {
    assert_eq!(shape("i32", "v6:i32 = mul v5, 3:i32; v9:i32 = sub v4, v6"), (Shape::Linear(-2), 0));
    assert_eq!(shape("i32", "v9:i32 = sub v5, v4"), (Shape::Uniform, 0));
    assert_eq!(shape("i64", "v9:i64 = extend.u v4"), (Shape::Linear(1), 0));
    assert_eq!(shape("i64", "v9:i64 = extend.u v5"), (Shape::Linear(1), 1));
    assert_eq!(shape("i32", "v9:i32 = urem v5, 640:i32"), (Shape::Linear(1), 1));
    assert_eq!(shape("i32", "v9:i32 = udiv v5, v3"), (Shape::Uniform, 1));
    assert_eq!(shape("i32", "v9:i32 = smin v3, v5"), (Shape::Linear(1), 1));
    assert_eq!(shape("i32", "v6:i32 = mul v5, v4; v9:i32 = sub v6, v6"), (Shape::Varying, 0));
    assert_eq!(shape("i32", "v9:i32 = mul v5, v4"), (Shape::Varying, 0));
}

#[test]
fn a_choice_between_lines_is_one_only_if_their_strides_agree() {
    let choice =
        |other: &str| format!("v6:pred = cmp.eq v3, 0:i32; v7:i32 = {other}; v9:i32 = select v6, v5, v7");
    assert_eq!(shape("i32", &choice("add v4, 9:i32")), (Shape::Linear(1), 0));
    assert_eq!(shape("i32", &choice("mul v4, 2:i32")), (Shape::Varying, 0));
}
