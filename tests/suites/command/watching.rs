//! Unwritten values, `--trace` and `--profile`.

use pisac::{Interpreter, Sources};

use crate::Folder;

/// The body starts on line 4.
fn kernel(body: &str) -> String {
    format!(
        ".version 0.1; .target 100; .function .32b @same(.reg .32b %a) {{ return %a; }}
.kernel @k(.param[8] .addrspace(global) %out) {{ .shared .align 4 @tile[8]; .private .align 4 @cell[4];
.reg .64b %at; .reg .32b %x, %y, %z, %w<0~4>; .reg .v2.32b %v; .reg .v2.16b %h; .pred %p; ld.param.64b %at, [%out];
{body}
}}"
    )
}

fn sources(body: &str) -> Sources {
    Sources::new().text("k.pisa", kernel(body)).clone()
}

#[test]
fn an_unwritten_value_is_traced_from_its_beginning_to_its_store() {
    for (body, beginning) in [
        ("iadd.32b %x, %y, 1; call %x, @same(%x);", "the register `%y`"),
        ("mov.32b %x, %w2;", "the register `%w2`"),
        ("ucmp.eq.32b %p, 0, 1; sel.32b %x, %y, %z, %p;", "the register `%z`"),
        ("mov.32b %v.x, 1; mov.32b %x, %v.y;", "the register `%v`"),
        ("mov.32b %x, 1; lifetime.start %x;", "the register `%x`"),
        ("ld.shared.32b %x, [@tile + 4];", "the variable `@tile`"),
        (
            "ld.private.32b %y, [@cell]; st.shared.32b [@tile], %y; ld.shared.32b %x, [@tile];",
            "the variable `@cell`",
        ),
        ("st.private.32b [@cell], %z; ld.private.32b %x, [@cell];", "the register `%z`"),
    ] {
        let sources = sources(&format!("{body}\nst.global.32b [%at + 4], %x;"));
        let warnings = Interpreter::new(&sources, "k").buffer(&mut [0u32; 2]).run([1], [1]).unwrap().warnings;
        let [warning] = &warnings[..] else { panic!("{body}: {warnings:?}") };
        let expected =
            format!("the buffer `%out` is left with a value that was never written, from {beginning}");
        assert_eq!((&warning.message, warning.location.as_ref().unwrap().line), (&expected, 5));
        assert!(warning.to_string().contains("the first of them byte 4"), "{warning}");
    }
    let replaced = sources("st.global.32b [%at], %x; st.global.32b [%at], %localid.x;");
    assert!(Interpreter::new(&replaced, "k").buffer(&mut [0u32]).run([1], [1]).unwrap().warnings.is_empty());
}

#[test]
fn check_warns_of_an_unwritten_register_that_llvm_would_not_leave() {
    for (body, register) in [
        ("fadd.f %x, %y, 1.0; fadd.f %x, %y, %x;", Some("%y")),
        ("iadd.32b %x, %w1, 1; mov.32b %w1, 0;", Some("%w1")),
        ("mov.32b %x, %y; ld.shared.32b %x, [%x];", Some("%y")),
        ("return.cond %p;", Some("%p")),
        ("st.global.32b [%at], %x;", Some("%x")),
        ("st.global.32b [%at], %w1;", None),
        ("bfi.32b %x, %x, 7, 16, 0; call %y, @same(%z); iadd.32b %v.x, %v.y, 1;", None),
        ("ucmp.eq.32b %p, %localid.x, 0; sel.32b %x, 1, %y, %p;", None),
        ("again:\niadd.32b %x, %x, 1; ucmp.eq.32b %p, %x, 0; goto.cond %p, again;", None),
    ] {
        let found: Vec<_> =
            sources(body).check().unwrap().into_iter().map(|warning| warning.message).collect();
        let expected = register.map(|name| format!("no path writes `{name}` before its value is used here"));
        assert_eq!(found, Vec::from_iter(expected), "{body}");
    }
}

#[test]
fn a_trace_shows_values_by_type() {
    let folder = Folder::with(&[]);
    let lines = [
        ("isub.32b %x, %localid.x, 3;", "isub.32b %localid.x = 1 -> %x = 4294967294 (-2)"),
        ("i2f.f.s32 %y, %x;", "i2f.f.s32 %x = -2 -> %y = -2.0"),
        ("fmul.f %y, %y, 0.25;", "fmul.f %y = -2.0 -> %y = -0.5"),
        ("mov.32b %v.x, %y;", "mov.32b %y = 0xbf000000 (-0.5) -> %v.x = 3204448256 (-1090519040)"),
        (
            "st.shared.v2.32b [@tile], %v;",
            "st.shared.v2.32b [@tile] = byte 0 of `@tile`, %v = {3204448256 (-1090519040), unwritten}",
        ),
        (
            "ld.global.v2.16b %h, [%at + 4];",
            "ld.global.v2.16b [%at + 4] = byte 4 of the buffer `%out` -> %h = {0x3e00 (1.5), 0x4000 (2.0)}",
        ),
        ("fadd.hfx2 %h, %h, %h;", "fadd.hfx2 %h = {1.5, 2.0}, %h = {1.5, 2.0} -> %h = {3.0, 4.0}"),
        ("bfi.32b %z, %z, 7, 16, 0;", "bfi.32b %z = unwritten -> %z = 0x????0007"),
        ("ucmp.eq.32b %p, %localid.x, 1;", "ucmp.eq.32b %localid.x = 1 -> %p = true"),
        ("call.cond %p, %w1, @same(%localid.x);", "call.cond %p = true, %localid.x = 1 -> %w1 = 1"),
        ("return.cond !%p;", "return.cond unless %p = true"),
    ];
    folder.write("in/k.pisa", kernel(&lines.map(|line| line.0).join("\n")));
    let mut run = String::from("run in/k.pisa --global 4 --local 2 --arg list:f16:0,0,1.5,2 --no-races");
    let mut expected = String::new();
    for (number, (_, shown)) in (4..).zip(lines) {
        run += &format!(" --trace k.pisa:{number}");
        expected += &format!("in/k.pisa:{number}: work-item 1 of work-group 1: {shown}\n");
    }
    assert_eq!(folder.pisac(&format!("{run} --trace-item 1 --trace-group 1")).text(), expected);
    assert_eq!(folder.pisac(&run).text().lines().count(), 4 * lines.len());
    folder
        .pisac(&format!("{run} --trace k.pisa:15"))
        .fails(2, "no instruction that can run starts at k.pisa:15");
    folder.pisac(&format!("{run} --trace-item 2")).fails(2, "no such %localid");
    folder.pisac(&format!("{run} --trace-group 0,1")).fails(2, "no such %groupid");
}

#[test]
fn a_profile_counts_executions_and_lanes() {
    let folder = Folder::with(&[]);
    let body = "mov.32b %x, 3;\nucmp.ge.32b %p, %localid.x, 8;\nreturn.cond %p;\n\
                again:\nisub.32b %x, %x, 1;\nucmp.ne.32b %p, %x, 0;\ngoto.cond %p, again;\nreturn;\nmov.32b %x, 0;";
    folder.write("k.pisa", kernel(body));
    let profile = folder.pisac("run k.pisa --global 128 --local 64 --arg list:u32:0 --profile").text();
    for row in [
        "executions  lanes  line  k.pisa\n",
        "         4   100%     4  mov.32b %x, 3;\n",
        "         4   100%     6  return.cond %p;\n",
        "         6    25%     8  isub.32b %x, %x, 1;\n",
        "         2    25%    11  return;\n",
        "         0      -    12  mov.32b %x, 0;\n",
    ] {
        assert!(profile.contains(row), "{profile}");
    }
}

#[test]
fn a_profile_shows_where_a_run_hangs() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", kernel("again:\ngoto again;"));
    let outcome = folder.pisac("run k.pisa --global 1 --arg list:u32:0 --profile --step-limit 100");
    assert!(String::from_utf8_lossy(&outcome.stdout).contains("goto again;"));
    outcome.fails(1, "step limit");
}

#[test]
fn a_signature_checks_the_arguments() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", kernel("st.global.32b [%at], %localid.x;"));
    let run = |ty: &str, argument: &str| {
        let signature = format!("k({ty})");
        folder.pisac_with(
            &["run", "k.pisa", "--global", "1", "--signature", &signature, "--arg", argument],
            b"",
        )
    };
    for argument in ["list:f32:1", "list:x32:1"] {
        assert!(run("*mut f32", argument).text().contains("argument 0"));
    }
    run("*mut f32", "list:f64:1").fails(2, "argument 0 holds f64, and the signature has f32");
    run("*const f32", "list:f32:1").fails(1, "k.pisa:4");
}

#[test]
fn the_library_changes_buffers_only_when_it_succeeds() {
    let sources = sources("st.global.32b [%at], %localsize.x;");
    let mut data = [9u32];
    let error = Interpreter::new(&sources, "k")
        .buffer(&mut data)
        .warnings_are_errors(true)
        .run([2], [2])
        .unwrap_err();
    assert!(error.to_string().contains("data race") && data == [9], "{error}");
    let mut interpreter = Interpreter::new(&sources, "k");
    interpreter.buffer(&mut data).warnings_are_errors(true).detect_races(false).run([2], [2]).unwrap();
    for (error, words) in [
        (interpreter.run([1], [0]), "1 to 1024 work-items"),
        (interpreter.run([], []), "1 to 3 dimensions"),
        (interpreter.run([1; 4], [1; 4]), "1 to 3 dimensions"),
        (interpreter.step_limit(1).run([1], [1]), "step limit of 1"),
        (Interpreter::new(&sources, "k").input(&[0u32]).run([1], [1]), "which is const"),
        (Interpreter::new(&sources, "k").value(0u32).run([1], [1]), "has 8 bytes, but its argument has 4"),
        (Interpreter::new(&sources, "k").shared(4).run([1], [1]), "does not point to shared memory"),
        (Interpreter::new(&sources, "j").run([1], [1]), "no kernel named `j`"),
    ] {
        assert!(error.unwrap_err().to_string().contains(words), "{words}");
    }
    assert_eq!(data, [2]);

    let sources = self::sources("st.global.64b [%at], %globaloffset.y;");
    let mut data = [0u64];
    Interpreter::new(&sources, "k").buffer(&mut data).global_offset([0, 7, 0]).run([1, 1], [1, 1]).unwrap();
    assert_eq!(data, [7]);
}
