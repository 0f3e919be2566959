//! The report and the listing lead a reader to what is slow.

use serde_json::Value;

use crate::{BOTH, Folder};

/// Runs `body` with `%i` as the global id, `%in` and `%out` as addresses and `%n` as the parameter `%pitch`, and
/// then stores `%x`. Each statement gets a line.
fn kernel(name: &str, body: &str) -> String {
    let text = format!(
        ".kernel @{name}(.param[8] .addrspace(global) %input, .param[8] .addrspace(global) %output, .param[4] %pitch) {{\n\
         .reg .64b %in, %out, %at; .reg .32b %i, %n, %x, %y, %k, %a, %v<0~40>; .pred %p; .shared .align 4 @tile[8192]; \
         ld.param.64b %in, [%input]; ld.param.64b %out, [%output]; ld.param.32b %n, [%pitch]; \
         umad.32b %i, %groupid.x, %enqueuedlocalsize.x, %localid.x; \
         {body} umad.full.32b %at, %i, 4, %out; st.global.32b [%at], %x; }}\n"
    );
    text.replace("; ", ";\n").replace(": ", ":\n")
}

/// `LOAD` reads the element `%a` into `%y`.
fn program(body: &str) -> Folder {
    let folder = Folder::with(&[]);
    let body = body.replace("LOAD", "umad.full.32b %at, %a, 4, %in; ld.global.32b %y, [%at];");
    folder.write("k.pisa", format!(".version 0.1;\n.target 100;\n{}", kernel("k", &body)));
    folder
}

/// Sums `%y` over a loop whose counter is `%k`.
fn summing(body: &str) -> String {
    format!(
        "mov.32b %x, 0; mov.32b %k, 0; again: {body} fadd.f %x, %x, %y; iadd.32b %k, %k, 1; \
         ucmp.lt.32b %p, %k, %n; goto.cond %p, again;"
    )
}

fn report(folder: &Folder, target: &str) -> Value {
    let text = folder.pisac(&format!("compile k.pisa --target {target} --emit report-json")).text();
    serde_json::from_str::<Value>(&text).unwrap()["kernels"][0].take()
}

fn line(folder: &Folder, number: &Value) -> String {
    folder.text("k.pisa").lines().nth(number.as_u64().unwrap() as usize - 1).unwrap().to_owned()
}

fn remarks<'a>(report: &'a Value, kind: &str) -> Vec<&'a Value> {
    report["remarks"].as_array().unwrap().iter().filter(|remark| remark["kind"] == kind).collect()
}

/// Writes a tile by the id, and reads it so many words apart.
fn tile(pitch: u32) -> String {
    format!(
        "umul.32b %a, %localid.x, 4; st.shared.32b [@tile + %a], %i; barrier.workgroup; \
         and.32b %a, %localid.x, 31; umul.32b %a, %a, {}; ld.shared.32b %x, [@tile + %a];",
        4 * pitch
    )
}

#[test]
fn each_remark_names_its_line_and_its_cause() {
    let by_pitch = summing("umad.32b %a, %i, %n, %k; LOAD");
    let indirect = "mov.32b %a, %i; LOAD umad.full.32b %at, %y, 4, %out; ld.global.32b %x, [%at];";
    let wrapping = "udiv.rem.32b %a, %i, %n; LOAD mov.32b %x, %y;";
    let searching = "mov.32b %a, %i; LOAD mov.32b %x, 1; again: umad.32b %x, %x, %x, 7; \
                     ucmp.lt.32b %p, %x, %y; goto.cond %p, again;";
    let shuffling = "mov.32b %a, %i; LOAD shfl.idx.32b %x, %y, %y, %n;";
    for (target, body, kind, statement, cause) in [
        (
            "sve2",
            by_pitch.as_str(),
            "gather",
            "ld.global",
            "the stride is the parameter `%pitch`, so this gathers",
        ),
        ("gfx1100", &by_pitch, "uncoalesced", "ld.global", "the stride is the parameter `%pitch`"),
        ("sve2", indirect, "gather", "ld.global.32b %x", "comes from `%y` of line"),
        ("gfx1100", indirect, "uncoalesced", "ld.global.32b %x", "comes from `%y` of line"),
        (
            "gfx1100",
            "umul.32b %a, %i, 16; LOAD mov.32b %x, %y;",
            "uncoalesced",
            "ld.global",
            "64 bytes apart",
        ),
        ("sve2", wrapping, "short-runs", "udiv.rem", "each multiple of the parameter `%pitch`"),
        ("sve2", searching, "divergent-branch", "goto.cond", "until its last work-item leaves"),
        ("gfx1100", searching, "divergent-branch", "goto.cond", "depends on `%y` of line"),
        ("sve2", shuffling, "shuffle", "shfl.idx", "through memory"),
        (
            "sve2",
            "umad.full.32b %at, %i, 4, %in; iatom.global.add.32b %x, [%at], %i;",
            "lane-loop",
            "iatom",
            "atomic",
        ),
        ("gfx1100", "fatom.global.add.f %x, [%out], %i;", "contended-atomic", "fatom", "32 work-items"),
        ("sve2", "udiv.rem.64b %at, %in, %out; trunc.32b.64b %x, %at;", "division", "udiv.rem", "64-bit"),
        ("gfx942", "udiv.32b %x, %i, %n;", "division", "udiv", "32-bit"),
        ("gfx1100", "fsin.f %x, %i;", "transcendental", "fsin", "takes many"),
        ("gfx1100", &tile(32), "bank-conflict", "ld.shared", "128 bytes apart, so 32 of them"),
        ("gfx1100", &tile(2), "bank-conflict", "ld.shared", "8 bytes apart, so 2 of them"),
    ] {
        let folder = program(body);
        let report = report(&folder, target);
        let [remark] = remarks(&report, kind)[..] else {
            panic!("{target}: {body}\n{:#}", report["remarks"])
        };
        assert!(line(&folder, &remark["line"]).contains(statement), "{body}\n{remark}");
        assert!(remark["cause"].as_str().unwrap().contains(cause), "{body}\n{remark}");
        assert!(kind != "shuffle" || remarks(&report, "gather").is_empty());
    }
}

#[test]
fn fast_accesses_get_no_remark() {
    assert!(remarks(&report(&program(&tile(33)), "gfx1100"), "bank-conflict").is_empty());
    for target in BOTH {
        let report = report(&program(&summing("umad.32b %a, %k, %n, %i; LOAD")), target);
        assert_eq!(report["remarks"], Value::Array(Vec::new()));
    }
}

#[test]
fn branches_that_the_compiler_made_get_no_remark() {
    let body = "fsin.f %x, %i; iatom.global.add.32b %y, [%out], %x; umul.full.32b %at, %x, %x; \
                udiv.64b %at, %at, %in; trunc.32b.64b %x, %at;";
    for target in BOTH {
        let report = report(&program(body), target);
        assert!(remarks(&report, "divergent-branch").is_empty(), "{report:#}");
        assert!(remarks(&report, "contended-atomic").is_empty(), "{report:#}");
    }
}

#[test]
fn an_unrolled_loop_counts_for_fewer_turns() {
    let plain = summing("umad.32b %a, %k, 64, %i; LOAD").replace("%k, %n", "%k, 1000");
    for target in BOTH {
        let report = report(&program(&plain), target);
        let first = &report["loops"][0];
        let [factor, each, share, total] = [
            &first["unrolled"],
            &first["cycles_per_work_item"],
            &first["share"],
            &report["cycles_per_work_item"],
        ]
        .map(|figure| figure.as_f64().unwrap());
        assert!(factor > 1.0 && (share * total / each * factor - 16.0).abs() < 1.0, "{report:#}");
    }
}

#[test]
fn the_costliest_loop_and_line_come_first() {
    let before = "umul.32b %a, %i, %n; LOAD";
    let folder = program(&format!("{before} {}", summing("i2f.f.u32 %a, %k; fdiv.f %y, %y, %a;")));
    for target in BOTH {
        let report = report(&folder, target);
        let first = &report["loops"][0];
        let ends = ["line", "last_line"].map(|end| line(&folder, &first[end]));
        assert!(ends[0].starts_with("i2f") && ends[1].starts_with("goto.cond"), "{first:#}");
        assert!(first["share"].as_f64() > Some(0.5) && first["cycles"].as_f64() > Some(4.0), "{first:#}");

        let text = folder.pisac(&format!("compile k.pisa --target {target} --emit report")).text();
        let (loops, lines) = text.split_once("costliest lines\n").unwrap();
        assert!(
            loops.contains(&format!("k.pisa:{}-{}: uniform loop", first["line"], first["last_line"])),
            "{text}"
        );
        assert!(lines.lines().next().unwrap().ends_with("fdiv.f %y, %y, %a;"), "{text}");
    }
}

#[test]
fn spills_are_merged_and_name_their_registers() {
    let each =
        |text: &str| (0..40).map(|index| text.replace('#', &index.to_string())).collect::<Vec<_>>().join(" ");
    let start = each("iadd.32b %v#, %i, #;");
    let body = summing(&format!("mov.32b %y, %k; {}", each("fmad.f %v#, %v#, %v#, %y;")));
    let folder = program(&format!("{start} {body} {}", each("fadd.f %x, %x, %v#;")));
    for target in ["sve2", "gfx1100 --stress few-registers"] {
        let report = report(&folder, target);
        let spills = remarks(&report, "spill");
        assert!(
            report["spills"].as_u64() > Some(20) && (1..=4).contains(&spills.len()),
            "{:#}",
            report["remarks"]
        );
        assert!(
            spills.iter().any(|remark| remark["cause"].as_str().unwrap().contains("in this loop, of `%"))
        );
        let listing = folder.pisac(&format!("compile k.pisa --target {target} --emit asm")).text();
        assert!(listing.contains(" spill of %v") && listing.contains(" reload of %v"), "{listing}");
    }
}

#[test]
fn the_listing_names_its_parts_and_uses_aliases() {
    let folder = Folder::with(&["saxpy.pisa", "matmul_tiled.pisa"]);
    let listing = folder.pisac("compile saxpy.pisa --target sve2 --emit asm --no-launcher").text();
    let parts = ["// set-up: for each work-group (depth 1)", "// main loop", "// remainder"];
    assert!(parts.map(|part| listing.find(part).unwrap()).is_sorted(), "{listing}");
    assert_eq!(listing.matches(".kernel").count(), 1, "{listing}");
    assert!(["saxpy_launch", "movz", "mul #1\n"].iter().all(|text| !listing.contains(text)), "{listing}");

    let listing = folder.pisac("compile matmul_tiled.pisa --target sve2 --emit asm --no-launcher").text();
    let (hot, cold) = listing.split_once("// cold code").unwrap();
    assert!(
        hot.contains("\tret") && hot.contains("in registers") && !cold.contains("in registers"),
        "{listing}"
    );
}

#[test]
fn outputs_can_be_limited_to_some_kernels() {
    let folder = Folder::with(&["saxpy.pisa", "gemv.pisa", "spmv.pisa"]);
    let compile = |flags: &str| folder.pisac(&format!("compile saxpy.pisa gemv.pisa spmv.pisa {flags}"));
    for target in BOTH {
        compile(&format!(
            "--target {target} --kernel spmv --kernel @saxpy --emit asm,report,html --emit obj=k.o -o k"
        ))
        .text();
        for (file, start) in [("k.s", "\n"), ("k.txt", "kernel "), ("k.html", "data-kernel=\"")] {
            let has =
                ["saxpy", "gemv", "spmv"].map(|name| folder.text(file).contains(&format!("{start}{name}")));
            assert_eq!(has, [true, false, true], "{file} on {target}");
        }
        assert!(folder.text("k.html").contains("@saxpy") && !folder.text("k.html").contains("@gemv"));
        assert!(folder.read("k.o") == compile(&format!("--target {target} -o -")).stdout);
    }
    compile("--target sve2 --kernel sax --emit asm")
        .fails(1, "no kernel `sax`; these are: saxpy, gemv, spmv");
    compile("--target sve2 --kernel saxpy").fails(2, "limit only");
}

#[test]
fn the_library_reports_what_the_command_does() {
    let folder = program(&summing("umad.32b %a, %i, %n, %k; LOAD"));
    let mut sources = pisac::Sources::new();
    sources.text("k.pisa", folder.text("k.pisa"));
    let compiled = pisac::Compiler::new("sve2".parse().unwrap()).line_tables(true).compile(&sources).unwrap();
    let expected = folder.pisac("compile k.pisa --target sve2 --emit report").text();
    assert!(expected.contains("gather: "));
    assert_eq!(compiled.report().unwrap().to_string(), expected);
}
