//! Bytes and halves: on narrow lanes, and as the fields of structures.

use fastrand::Rng;

use crate::{Shape, assembly, dump, is_right, plan, widest_loop};

const PACKED: &str = "packed loop";
/// Enough for each of the three loops to run, at 384 bits too.
const LONG: &[Shape] = &[(&[503], &[64])];

/// A kernel that runs `body` with `%in` and `%out` advanced by so many bytes for each work-item.
fn kernel(read: usize, written: usize, body: &str) -> String {
    format!(
        ".version 0.1;\n.target 100;\n.kernel @k(.param[8] .addrspace(global) %input, \
         .param[8] .addrspace(global) %output, .param[4] %number) {{\n\
         .reg .64b %in, %out;\n.reg .32b %i, %n, %w<0~16>;\n.reg .16b %h<0~4>;\n.reg .8b %b<0~4>;\n.pred %p;\n\
         ld.param.64b %in, [%input];\nld.param.64b %out, [%output];\nld.param.32b %n, [%number];\n\
         umad.32b %i, %groupid.x, %enqueuedlocalsize.x, %localid.x;\n\
         umad.full.32b %in, %i, {read}, %in;\numad.full.32b %out, %i, {written}, %out;\n{}\n}}\n",
        body.replace(": ", ":\n").replace("; ", ";\n")
    )
}

/// Checks the results, and returns the assembly.
fn checked(source: &str) -> String {
    is_right(source, LONG, &[3, 0x8001_41f7]);
    assembly("sve2", source)
}

/// Two loads, some operations on whatever has been made so far, and a store.
fn random_kernel(rng: &mut Rng) -> String {
    let narrow = |rng: &mut Rng| if rng.u8(..3) == 0 { (16, 'h') } else { (8, 'b') };
    let extension = |rng: &mut Rng| if rng.u8(..3) == 0 { "sext" } else { "zext" };
    let ((read, from), (written, to)) = (narrow(rng), narrow(rng));
    let mut body = String::from("and.32b %w0, %n, 127; ");
    for at in 1..3 {
        let (offset, extension) = (2048 * at, extension(rng));
        body += &format!(
            "ld.global.{read}b %{from}0, [%in + {offset}]; {extension}.32b.{read}b %w{at}, %{from}0; "
        );
    }
    body += &format!("trunc.{written}b.32b %{to}0, %w1; st.global.{written}b [%out + 4096], %{to}0; ");
    let last = rng.usize(3..8);
    for at in 3..=last {
        let (a, b) = (format!("%w{}", at - 1), format!("%w{}", rng.usize(..at)));
        let constant =
            rng.choice([1, 3, 77, 127, 128, 255, 256, 32767, 65535, -1, -128]).unwrap().to_string();
        let other = rng.choice([&b, &b, &constant, &"%n".into()]).unwrap().clone();
        let mut pick = |names: &'static str| rng.choice(names.split(' ').collect::<Vec<_>>()).unwrap();
        body += &match pick("binary binary shift unary product choice range flag branch branch leave cut") {
            "binary" => {
                format!(
                    "{}.32b %w{at}, {a}, {other}; ",
                    pick("iadd isub umul and or xor umin umax smin smax")
                )
            }
            "shift" => format!("{}.32b %w{at}, {a}, {}; ", pick("shl shr asr"), pick("1 4 7 8 15 16 31")),
            "unary" => format!("{}.32b %w{at}, {a}; ", pick("ineg not iabs")),
            "product" => format!("umad.32b %w{at}, {b}, {other}, {a}; "),
            "choice" => format!(
                "{}.{}.32b %p, {a}, {other}; sel.32b %w{at}, {b}, {constant}, %p; ",
                pick("ucmp scmp"),
                pick("eq ne lt le gt ge")
            ),
            "range" => format!(
                "ucmp.gt.32b %w14, {a}, 40; scmp.lt.32b %w15, {b}, 99; {}.32b %w14, %w14, %w15; sel.32b %w{at}, {a}, {other}, %w14; ",
                pick("and or xor")
            ),
            "flag" => format!(
                "ucmp.lt.32b %p, {a}, {other}; sel.32b %w{at}, {}, 0, {}; ",
                pick("1 -1"),
                pick("%p !%p")
            ),
            "leave" => format!("scmp.gt.32b %p, {a}, {constant}; return.cond %p; mov.32b %w{at}, {b}; "),
            // The branch stays only if it holds a load.
            "branch" => format!(
                "mov.32b %w{at}, {other}; ucmp.lt.32b %p, {}, 150; goto.cond %p, past{at}; {} \
                 iadd.32b %w{at}, {a}, {b}; past{at}: ",
                if pick("id data") == "id" { "%i" } else { &a },
                if pick("load none") == "load" {
                    format!("ld.global.{read}b %{from}0, [%in]; zext.32b.{read}b {b}, %{from}0;")
                } else {
                    String::new()
                }
            ),
            _ => format!("trunc.8b.32b %b1, {a}; {}.32b.8b %w{at}, %b1; ", pick("sext zext")),
        };
    }
    body += &format!("trunc.{written}b.32b %{to}0, %w{last}; st.global.{written}b [%out], %{to}0;");
    kernel(read / 8, written / 8, &body)
}

#[test]
fn lanes_are_narrow_only_where_that_changes_nothing() {
    const COUNT: u64 = 48;
    let sources = (0..COUNT).map(|seed| random_kernel(&mut Rng::with_seed(seed)));
    let packed = sources.filter(|source| assembly("sve2", source).contains(PACKED));
    let count = packed.inspect(|source| is_right(source, LONG, &[3, 0x8001_41f7])).count() as u64;
    assert!((COUNT / 4..COUNT).contains(&count), "{count}");
}

#[test]
fn half_precision_fills_its_vectors() {
    // The mask leaves no NaN, whose payload may differ.
    let body = "ld.global.16b %h0, [%in]; ld.global.16b %h1, [%in + 2]; trunc.16b.32b %h2, %n; \
                and.16b %h0, %h0, 0xbfff; and.16b %h1, %h1, 0xbfff; \
                fmad.hf %h3, %h0, %h2, %h1; fmax.hf %h3, %h3, %h1; fneg.hf %h3, %h3; fmul.hf %h1, %h1, 0.5; \
                fcmp.lt.hf %p, %h0, 0.25; sel.16b %h3, %h3, %h1, %p; st.global.16b [%out], %h3;";
    assert!(checked(&kernel(2, 2, body)).contains(PACKED));
}

#[test]
fn conditions_combine_on_narrow_lanes() {
    let body = "ld.global.8b %b0, [%in]; zext.32b.8b %w0, %b0; ucmp.lt.32b %p, %w0, 40; goto.cond %p, outside; \
                ucmp.gt.32b %p, %w0, 200; goto.cond %p, outside; xor.32b %w0, %w0, %n; \
                outside: trunc.8b.32b %b0, %w0; st.global.8b [%out], %b0;";
    assert!(checked(&kernel(1, 1, body)).contains(PACKED));
}

#[test]
fn a_uniform_loop_carries_narrow_lanes() {
    let body = "and.32b %w1, %n, 7; mov.32b %w2, %n; again: ld.global.8b %b0, [%in]; zext.32b.8b %w0, %b0; \
                umad.32b %w2, %w2, 3, %w0; iadd.64b %in, %in, 100; isub.32b %w1, %w1, 1; \
                ucmp.ne.32b %p, %w1, 0; goto.cond %p, again; trunc.16b.32b %h0, %w2; st.global.16b [%out], %h0;";
    assert!(checked(&kernel(1, 2, body)).contains(PACKED));
}

#[test]
fn narrow_lanes_diverge() {
    let body = "ld.global.8b %b0, [%in]; zext.32b.8b %w0, %b0; mov.32b %w1, %w0; ucmp.gt.32b %p, %w0, 240; \
                return.cond %p; again: and.32b %w1, %w1, 7; ucmp.eq.32b %p, %w1, 0; goto.cond %p, done; isub.32b %w1, %w1, 1; \
                umad.32b %w0, %w0, 5, %n; and.32b %w2, %w0, 6; ucmp.ne.32b %p, %w2, 2; \
                goto.cond %p, again; st.global.8b [%out + 512], %b0; \
                done: trunc.8b.32b %b0, %w0; st.global.8b [%out], %b0;";
    assert!(checked(&kernel(1, 1, body)).contains(PACKED));
}

#[test]
fn uniform_accesses_and_branches_leave_lanes_narrow() {
    let body = "ld.global.8b %b0, [%in]; ld.param.64b %in, [%input]; ld.global.8b %b1, [%in + 9]; \
                sext.16b.8b %h0, %b0; sext.16b.8b %h1, %b1; smax.16b %h0, %h0, %h1; trunc.8b.16b %b0, %h0; \
                st.global.8b [%out], %b0; ucmp.eq.32b %p, %n, 3; return.cond %p; st.global.8b [%out + 512], %b1;";
    assert!(checked(&kernel(1, 1, body)).contains(PACKED));
}

#[test]
fn fields_move_as_whole_registers() {
    // Each of these needs wider lanes than the one before.
    let changes =
        ["isub.32b %w1, %w1, %n;", "shl.32b %w1, %w1, 3; shr.32b %w1, %w1, 1;", "udiv.32b %w1, %w1, 7;"];
    for (bits, name) in [(8, 'b'), (16, 'h')] {
        for (fields, change) in (2..=4).flat_map(|fields| changes.map(|change| (fields, change))) {
            let size = bits / 8;
            let load = |at| format!("ld.global.{bits}b %{name}{at}, [%in + {}]; ", size * (at + 1));
            let store =
                |at| format!("st.global.{bits}b [%out + {}], %{name}{}; ", size * at, (at + 1) % fields);
            let body = format!(
                "{} zext.32b.{bits}b %w0, %{name}0; zext.32b.{bits}b %w1, %{name}1; iadd.32b %w1, %w1, %w0; \
                 {change} trunc.{bits}b.32b %{name}1, %w1; {}",
                (0..fields).rev().map(load).collect::<String>(),
                (0..fields).map(store).collect::<String>()
            );
            let source = kernel(size * fields, size * fields, &body);
            checked(&source);
            assert_eq!(widest_loop(&plan(&source)).matches("by full registers").count(), 2, "{body}");
        }
    }
}

#[test]
fn fields_keep_their_order_among_other_accesses() {
    let loads = "ld.global.8b %b0, [%in]; ld.global.8b %b1, [%in + 1];";
    for rest in [
        "st.global.8b [%out + 1], %b0; st.global.8b [%out + 1], %b1; st.global.8b [%out], %b0;",
        "ld.global.8b %b2, [%out]; st.global.8b [%out + 1], %b0; ld.global.16b %h0, [%out]; \
         shr.16b %h0, %h0, 8; trunc.8b.16b %b2, %h0; st.global.8b [%out], %b2;",
        "ld.global.8b %b2, [%out]; st.global.16b [%out], %h0; ld.global.8b %b3, [%out + 1]; \
         st.global.8b [%out], %b3; st.global.8b [%out + 1], %b2;",
    ] {
        checked(&kernel(2, 2, &format!("{loads} zext.16b.8b %h0, %b1; umul.16b %h0, %h0, 999; {rest}")));
    }
}

/// Loads so many elements of 32 bits, does `each` to every one as `%e`, and stores them.
fn map(count: usize, each: impl Fn(usize) -> String) -> String {
    let load = |at| format!("ld.global.32b %w{at}, [%in + {}]; ", 4 * at);
    let change = |at| each(at).replace("%e", &format!("%w{at}"));
    let store = |at| format!("st.global.32b [%out + {}], %w{at}; ", 4 * at);
    let steps: [&dyn Fn(usize) -> String; 3] = [&load, &change, &store];
    let body: String = steps.into_iter().flat_map(|step| (0..count).map(step)).collect();
    kernel(4 * count, 4 * count, &body)
}

#[test]
fn elements_that_are_treated_alike_are_not_sorted() {
    for count in [2, 3, 4, 8] {
        let alike = map(count, |_| "umad.32b %e, %e, %n, 7; ".into());
        checked(&alike);
        assert!(plan(&alike).contains(&format!("takes {count} lanes")));
        for unlike in ["umad.32b %e, %e, %n, AT; ", "xor.32b %e, %e, %i; ", "umul.32b %e, %e, %w0; "] {
            let source = map(count, |at| unlike.replace("AT", &at.to_string()));
            assert!(!plan(&source).contains("one for each element"), "{source}");
        }
    }
}

#[test]
fn elements_stay_alike_round_a_loop() {
    let source = map(4, |at| match at {
        0 => "and.32b %w9, %n, 7; again: umad.32b %e, %e, %n, 7; ".into(),
        3 => "umad.32b %e, %e, %n, 7; isub.32b %w9, %w9, 1; ucmp.ne.32b %p, %w9, 0; goto.cond %p, again; "
            .into(),
        _ => "umad.32b %e, %e, %n, 7; ".into(),
    });
    checked(&source);
    assert!(plan(&source).contains("takes 4 lanes"));
}

#[test]
fn fields_that_are_treated_differently_are_packed() {
    let body = "ld.global.8b %b0, [%in]; ld.global.8b %b1, [%in + 1]; \
                st.global.8b [%out], %b1; st.global.8b [%out + 1], %b0;";
    assert!(checked(&kernel(2, 2, body)).contains(PACKED));
}

/// A narrow lane would read too few bits of the count.
#[test]
fn a_shift_by_a_variable_is_not_packed() {
    for shift in ["shl", "shr", "asr"] {
        let body = format!(
            "ld.global.8b %b0, [%in]; zext.32b.8b %w0, %b0; and.32b %w0, %w0, 127; {shift}.32b %w0, %w0, %n; \
             trunc.8b.32b %b0, %w0; st.global.8b [%out], %b0;"
        );
        let source = kernel(1, 1, &body);
        is_right(&source, LONG, &[3, 9, 65]);
        assert!(!plan(&source).contains(PACKED));
    }
}

#[test]
fn bytes_of_a_word_that_are_treated_alike_are_packed() {
    let each =
        |name| format!("zext.16b.8b %h0, %v.{name}; umin.16b %h0, %h0, 200; trunc.8b.16b %v.{name}, %h0; ");
    let body = format!(
        ".reg .v4.8b %v; ld.global.32b %w0, [%in]; mov.32b %v.xyzw, %w0; {} mov.32b %w0, %v.xyzw; st.global.32b [%out], %w0;",
        ["x", "y", "z", "w"].map(each).concat()
    );
    assert!(checked(&kernel(4, 4, &body)).contains(PACKED));
}

#[test]
fn a_work_item_loads_all_its_elements_before_it_stores_any() {
    for count in [3, 8] {
        let shifted = map(count, |_| "umad.32b %e, %e, %n, 7; ".into()).replace("[%out + ", "[%past + ");
        let source = shifted.replacen("st.global", ".reg .64b %past;\niadd.64b %past, %in, 4;\nst.global", 1);
        assert!(plan(&source).contains("one for each element"));
        is_right(&source, &[(&[1], &[1])], &[3]);
    }
}

#[test]
fn scalar_code_computes_four_adjacent_words_at_once() {
    let each = |at: usize| {
        format!("umad.32b %w1, %w0, {}, %n; st.global.32b [%out + {}], %w1; ", 1000 + 7 * at, 4 * at)
    };
    let spread =
        kernel(4, 64, &format!("ld.global.32b %w0, [%in]; {}", (0..16).map(each).collect::<String>()));
    let records = kernel(
        4,
        24,
        ".reg .v2.32b %a, %b, %c; ld.global.32b %w0, [%in]; and.32b %w0, %w0, %n; \
         ld.param.64b %in, [%input]; umad.full.32b %in, %w0, 24, %in; ld.global.v2.32b %a, [%in]; \
         ld.global.v2.32b %b, [%in + 8]; ld.global.v2.32b %c, [%in + 16]; st.global.v2.32b [%out], %a; \
         st.global.v2.32b [%out + 8], %b; st.global.v2.32b [%out + 16], %c;",
    );
    for (source, has_literals) in [(spread, true), (records, false)] {
        is_right(&source, &[(&[203], &[64])], &[3, 255]);
        assert!(plan(&source).contains("one work-item at a time"), "{}", plan(&source));
        assert_eq!(dump("vector", &source).matches("    Store").count(), 2);
        assert_eq!(assembly("sve2", &source).contains("k.literals"), has_literals);
    }
}

#[test]
fn four_adjacent_floats_use_advanced_simd_outside_streaming_mode() {
    for (operation, mnemonic) in [
        ("fadd.f %w1, %w0, K", "fadd"),
        ("fsub.rz.f %w1, K, %w0", "fsub"),
        ("fmul.f %w1, K, %w0", "fmul"),
        ("fadd.f %w1, %w0, K; fmad.ru.f %w1, %w0, %w0, %w1", "fmla"),
    ] {
        let each = |at: usize| {
            format!(
                "{}; st.global.32b [%out + {}], %w1; ",
                operation.replace('K', &format!("{at}.7")),
                4 * at
            )
        };
        let stores: String = (0..16).map(each).collect();
        let source = kernel(4, 64, &format!("ld.global.32b %w0, [%in]; i2f.f.s32 %w0, %w0; {stores}"));
        is_right(&source, &[(&[203], &[64])], &[0]);
        let code = assembly("neoverse-v1", &source);
        assert_eq!([&format!("{mnemonic} v"), "stp q"].map(|words| code.matches(words).count()), [4, 2]);
        assert!(!assembly("sme", &source).contains(".4s"));
    }
}

#[test]
fn adjacent_quads_are_one_store_in_either_order_unless_a_load_comes_between() {
    let quad = |start: usize| -> String {
        let word =
            |at| format!("umad.32b %w1, %w0, {}, %n; st.global.32b [%out + {}], %w1; ", 999 + at, 4 * at);
        (start..start + 4).map(word).collect()
    };
    let read_back = "and.32b %w2, %n, 3; umad.full.32b %in, %w2, 4, %out; ld.global.32b %w0, [%in]; ";
    for pieces in [[0, 4, 8, 12], [12, 8, 4, 0]] {
        for (between, pairs) in [("", 2), (read_back, 1)] {
            let [first, rest @ ..] = pieces.map(quad);
            let body = format!("ld.global.32b %w0, [%in]; {first}{between}{}", rest.concat());
            let source = kernel(4, 64, &body);
            is_right(&source, &[(&[203], &[64])], &[2]);
            assert_eq!(assembly("sve2", &source).matches("stp q").count(), pairs, "{body}");
        }
    }
}

#[test]
fn a_branch_on_lines_that_cancel_holds_for_every_narrow_lane() {
    let loaded = "and.32b %w4, %n, 4; umad.full.32b %w, %w4, 1, %table; ld.global.32b %w0, [%w];";
    let cancelling = [
        "iadd.32b %w1, %i, %w0; and.32b %w2, %i, 1023; isub.32b %w1, %w1, %w2;",
        "shl.32b %w1, %i, 16; iadd.32b %w1, %w1, %w0; trunc.16b.32b %h0, %w1; zext.32b.16b %w1, %h0;",
    ];
    let uses = [
        "ucmp.lt.32b %p, %w1, %n; return.cond %p; ld.global.8b %b0, [%in];",
        "and.32b %w1, %w1, 7; mov.32b %w2, 0; ld.global.8b %b0, [%in]; zext.32b.8b %w3, %b0; \
         again: smul.32b %w3, %w3, 3; iadd.32b %w2, %w2, 1; ucmp.lt.32b %p, %w2, %w1; goto.cond %p, again; \
         trunc.8b.32b %b0, %w3;",
    ];
    for value in cancelling {
        for reader in uses {
            let body = format!(
                ".reg .64b %table, %w; ld.param.64b %table, [%input]; {loaded} {value} {reader} st.global.8b [%out], %b0;"
            );
            is_right(&kernel(1, 1, &body), LONG, &[3, 0xffff_fff4]);
        }
    }
}
