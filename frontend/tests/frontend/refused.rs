//! One case for each restriction, with the exact diagnostics as snapshots.

use pisac_frontend::{Purpose, limits, load};
use pisac_ir::Severity;

use crate::{HEADER, kernel, show, sources};

/// Compares with the snapshot of the test, which quotes the cases already.
macro_rules! assert_diagnostics {
    ($text:expr) => {
        insta::with_settings!({ omit_expression => true }, { insta::assert_snapshot!($text) })
    };
}

/// The diagnostics of programs, each of which must be refused.
fn refusals(programs: impl IntoIterator<Item = Vec<String>>) -> String {
    let refusal = |files: Vec<String>| {
        let sources = sources(&files);
        let (module, diagnostics) = load(&sources, Purpose::Build);
        assert!(module.is_none(), "accepted:\n{}", files.concat());
        assert!(diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error));
        show(&sources, &diagnostics)
    };
    programs.into_iter().map(refusal).collect::<Vec<_>>().join("\n")
}

fn in_kernels(bodies: &[&str]) -> String {
    refusals(bodies.iter().map(|body| vec![kernel(body)]))
}

/// A `|` starts another file of the same program.
fn in_modules(programs: &[&str]) -> String {
    refusals(
        programs.iter().map(|program| program.split('|').map(|file| format!("{HEADER}{file}\n")).collect()),
    )
}

#[test]
fn headers() {
    let files = [
        ".version 2.0;\n.target 100;",
        ".version 0.1;\n.target 200;",
        ".version 0.1\n.target 100;",
        ".target 100;\n.version 0.1;",
        ".version 0.1;\n.global @g[4];\n.target 100;",
        ".version 0.1;\n.target 100;\n.target 100;",
    ];
    let mixed = vec![HEADER.to_owned(), ".version 1.0;\n.target 100;".to_owned()];
    assert_diagnostics!(refusals(files.map(|file| vec![file.to_owned()]).into_iter().chain([mixed])));
}

#[test]
fn syntax() {
    assert_diagnostics!(in_kernels(&[
        "iadd.32b %w, %x, %y\nisub.32b %w, %x, %y;",
        "iadd.32b %w %x, %y;",
        "iadd.32b %w, , %y;",
        "iadd.32b %w, %x, %y(%x);",
        "/* remark */",
        "iadd.32b %0, %x, %y;",
        "iadd.32b\u{a0}%w, %x, %y;",
        "ld.global.32b %w, [%d;",
        "ld.global.32b %w, [%d - %d];",
        "ld.global.32b %w, [%d + %d + 4];",
        "again: goto again;",
        "return; done:",
        "twice:\ntwice:",
        "looping:\ngoto loping;",
        "goto %w;",
        ".rge .32b %r;\nmov.32b %r, 0;",
        "addrof.64b %d, @\"open;",
        "{",
    ]));
}

#[test]
fn register_declarations() {
    assert_diagnostics!(in_kernels(&[
        ".reg .f %r;\nfneg.f %r, %r;",
        ".reg .v8.16b %r;",
        ".reg .v9.32b %r;",
        ".reg .v2.128b %r;",
        ".reg .32b r;",
        ".pred .32b %r;",
        ".reg .64b %w;",
        ".reg .32b %laneid;",
        ".reg .32b %r<4~2>;\nmov.32b %r3, 0;",
        ".reg .32b %r<4>;",
        ".reg .32b %r<0~4000000000>;",
        ".reg .32b %r<0~4>, %r<3~8>;",
        ".reg .32b %r<0~4>, %r2;",
        ".reg .32b %r<0~20>, %r1<5~15>;",
        ".reg .32b %r<0~4>;\nmov.32b %r4, 0;",
        ".reg .32b %r<0~4>;\nmov.32b %r01, 0;",
        "{\n.reg .32b %inner;\n}\nmov.32b %inner, 0;",
        "mov.64b %d, %otu;\nmov.64b %d, %otu;",
        "mov.32b %w, %local_id.x;",
    ]));
}

#[test]
fn local_variables() {
    assert_diagnostics!(in_kernels(&[
        ".private .16b @p[64];\naddrof.32b %w, @p;",
        ".private @p;",
        ".private @p[4] = { .32b 1 };",
        ".shared @s[4] = { .32b 1 };",
        ".const @c = { .32b 1 2 };",
        ".const .section(\"s\") @c = { .8b 1 };",
        ".global @g[4];",
        ".export .const @c = { .8b 1 };",
        ".private @p[4];\n.shared @p[4];",
        "{\n.private @inner[4];\n}\naddrof.32b %w, @inner;",
        ".shared @tile[4];\naddrof.32b %w, @tlie;",
    ]));
}

#[test]
fn global_variables() {
    assert_diagnostics!(in_modules(&[
        ".shared @s[4];",
        ".private @p[4];",
        ".reg .32b %r;",
        ".globl @g[4];",
        ".global .align 3 @g[4];",
        ".global .align 0 @g[4];",
        ".global .align 4 .align 8 @g[4];",
        ".global .algin 4 @g[4];",
        ".global @g[-4];",
        ".global @g[8] = { .32b 1 };",
        ".global @g[2] = { .32b 1 };",
        ".global @g = { .128b 1 };",
        ".global @g = { 1 };",
        ".global @g = { { .8b 1 } };",
        ".global @g = { .32b 1.5 };",
        ".global @g = { .64b 0x10000000000000000 };",
        ".global @g = { .32b @g };",
        ".global @g = { .64b @nowhere };",
        ".kernel @k() {}\n.global @g = { .64b @k };",
        ".import .global @g[1] = { .8b 1 };",
        ".global @g[4];\n.import .global @g[4];",
        ".global @f[4];\n.function void @f() {}",
        ".global .section(\"\") @g[4];",
        ".global @\"a\\00\"[4];",
        ".global .host_access(\"n\") @g[4];|.global .host_access(\"n\") @h[4];",
    ]));
}

#[test]
fn signatures() {
    assert_diagnostics!(in_modules(&[
        ".kernel void @k() {}",
        ".import .kernel @k();",
        ".kernel .reqd_work_group_size() @k() {}",
        ".kernel .reqd_work_group_size(8, 8, 1, 1) @k() {}",
        ".kernel .reqd_work_group_size(8, 0, 1) @k() {}",
        ".kernel .reqd_work_group_size(64, 32, 1) @k() {}",
        ".kernel .vec_type_hint(int5) @k() {}",
        ".kernel @k(.reg .32b %a) {}",
        ".kernel @k(.param %a) {}",
        ".kernel @k(.param[4] .align(3) %a) {}",
        ".kernel @k(.param[8] .ptr_align(6) %a) {}",
        ".kernel @k(.param[4] .addrspace(private) %a) {}",
        ".kernel @k(.param[4] .addrspace(global) %a) {}",
        ".kernel @k(.param[12] .addrspace(const) %a) {}",
        ".kernel @k(.param[4] %a, .param[4] %a) {}",
        ".function @f() {}",
        ".function .pred @f() {}",
        ".function void @f(.pred %p) {}",
        ".function void @f(.param[4] %a) {}",
        ".function void @f();",
        ".import .function void @f() {}",
        ".import .function void @f();\n.function void @f() {}",
    ]));
}

#[test]
fn calls_and_returns() {
    let callees = ".function void @none() {}\n.function .32b @one(.32b %a) { return %a; }\n.global @g[8];\n";
    let calls = [
        "call %w, @none();",
        "call void, @one(%w);",
        "call %d, @one(%w);",
        "call %w, @one();",
        "call %w, @one(%d);",
        "call %w, @one(1);",
        "call %w, @one(%p);",
        "call void, @none;",
        "call @none();",
        "call void, @g();",
        "call void, @test();",
        "call void, %w();",
        "call void, %d(%p);",
        "call %p, %d();",
        "call.cond %w, void, @none();",
        "ld.global.32b %w, [@none];",
        "return %w;",
    ];
    let returns = in_modules(&[
        ".function void @f() { return 1; }",
        ".function .32b @f() { return; }",
        ".function .32b @f() { .pred %p; return.cond %p; return 0; }",
        ".function .32b @f(.64b %a) { return %a; }",
        ".function .32b @f() { .pred %p; return %p; }",
        ".function .v2.32b @f() { return 0; }",
        ".function void @f(.32b %a) { ld.param.32b %a, [%a]; }",
    ]);
    assert_diagnostics!(refusals(calls.map(|call| vec![kernel(call) + callees])) + "\n" + &returns);
}

#[test]
fn linking() {
    assert_diagnostics!(in_modules(&[
        ".import .global @g[4];\n.const @use = { .64b @g };",
        ".import .global @g[4];\n.const @use = { .64b @g };|.global @g[4];",
        ".export .global @g[4];|.export .global @g[4];",
        ".kernel @k() {}|.kernel @k() {}",
        ".import .global @g[4];|.export .global @g[8];",
        ".import .const @g[4];|.export .global @g[4];",
        ".import .function void @g();|.export .global @g[4];",
        ".import .function void @f(.32b);|.export .function void @f(.64b %a) {}",
        ".import .function void @k();|.kernel @k() {}",
    ]));
}

#[test]
fn mnemonics() {
    assert_diagnostics!(in_kernels(&[
        "iad.32b %w, %x, %y;",
        "IADD.32b %w, %x, %y;",
        "iadd %w, %x, %y;",
        "iadd.8b %b, %b, %b;",
        "iadd.32 %w, %x, %y;",
        "iadd.32b.dsat %w, %x, %y;",
        "fadd.ftz.rz.f %w, %x, %y;",
        "fadd.fzt.f %w, %x, %y;",
        "fadd.f. %w, %x, %y;",
        "frnd.f %w, %x;",
        "frsqrt.f %w, %x;",
        "fsin.df %d, %d;",
        "fdiv.hf %h, %h, %h;",
        "smul.full.64b %quad, %d, %d;",
        "umul.16bx2 %pair, %pair, %pair;",
        "bfn.0x00.32b %w, %w, %x, %y;",
        "bfn.0xff.32b %w, %w, %x, %y;",
        "extract.64.32b %w, %v4;",
        "addrcast.const.generic %d, %d;",
        "addrcast.shared.private %w, %w;",
        "ld.private.acquire.32b %w, [%w];",
        "ld.global.release.32b %w, [%d];",
        "ld.global.acquire.v2.16b %pair, [%d];",
        "ld.global.128b %quad, [%d];",
        "ld.global.L1c.L3c.32b %w, [%d];",
        "st.const.32b [%d], %w;",
        "fence.shared.system;",
        "fence.acquire.subgroup;",
        "barrier;",
        "barrier.subgroup;",
    ]));
}

#[test]
fn combinations_of_qualifiers() {
    assert_diagnostics!(in_kernels(&[
        "dp4a.uu.dsat.32b %w, %w, %x, %y;",
        "fext.f.f %w, %x;",
        "sext.16b.32b %h, %w;",
        "zext.32b.32b %w, %x;",
        "ftrunc.f.f %w, %x;",
        "trunc.32b.16b %w, %h;",
        "extract.1.v3.32b %v3, %v4;",
        "insert.63.v3.32b %v4, %v3;",
        "ld.shared.ri.32b %w, [%w];",
        "st.shared.L1uc.L2uc.L3uc.32b [%w], %w;",
        "ld.shared.relaxed.uc.32b %w, [%w];",
        "iatom.shared.uc.inc.32b %w, [%w];",
        "fatom.shared.L2wb.add.f %w, [%w], %x;",
        "ld.global.v3.16b %v3, [%d];",
        "st.global.v8.64b [%d], %v4;",
        "ld.param.v3.8b %bytes, [%record];",
        "ld.param.v16.16b %v4, [%record];",
        "ld.global.relaxed.gpu.32b %w, [%d];",
        "st.global.relaxed.system.32b [%d], %w;",
        "iatom.global.workgroup.inc.32b %w, [%d];",
        "fatom.global.relaxed.gpu.add.f %w, [%d], %x;",
        "fatom.shared.add.df %d, [%w], %d;",
        "fatom.global.min.df %d, [%d], %d;",
        "iatom.global.incwrap.16b %h, [%d], %h;",
        "iatom.generic.add.64b %d, [%d], %d;",
        "iatom.global.add.128b %quad, [%d], %quad;",
    ]));
}

#[test]
fn operands() {
    assert_diagnostics!(in_kernels(&[
        "iadd.32b %w, %x;",
        "return %p, %w;",
        "iatom.global.inc.32b %w, [%d], %x;",
        "iatom.global.add.32b %w, [%d], %x, %y;",
        "fatom.global.cas.f %w, [%d], %x;",
        "iadd.32b %d, %h, %p;",
        "iadd.32b 1, %x, x;",
        "iadd.32b %w, [%x], !%y;",
        "iadd.32b %laneid, %x, %y;",
        "iadd.64b %d, %d, %buffer;",
        "smul.full.32b %w, %x, %y;",
        "umad.full.32b %d, %x, %y, %w;",
        "fmul.full.hf %h, %h, %h;",
        "shl.64b %d, %d, %d;",
        "iadd.16bx2 %w, %pair, %bytes;",
        "iadd.16bx2 %pair, %pair, 1;",
        "ucmp.eq.64b %d, %d, %d;",
        "uaddc.ci.32b %w, %x, %y, !%p;",
        "uaddc.co.32b %w, %w, %x, %y;",
        "usubb.ci.co.32b %w, %p, %x, %y;",
        "sel.32b %w, %x, %y, 1;",
        "sel.64b %d, %d, %d, %w;",
        "goto.cond %w, end;\nend:",
        "f2i.s32.df %d, %w;",
        "ftrunc2.hfx2 %pair, 1.0, %w;",
        "shfl.idx.32b %w, 1, 0, -1;",
        "ired.sum.16b %h, %h, %h;",
        "mov.32b %p, %q;",
    ]));
}

#[test]
fn immediates() {
    assert_diagnostics!(in_kernels(&[
        "iadd.16b %h, 65536, -32769;",
        "mov.32b %w, 0x100000000;",
        "mov.64b %d, 18446744073709551616;",
        "mov.32b %w, 1.5;",
        "mov.32b %w, 10u;",
        "mov.32b %w, 0x;",
        "fadd.f %w, 0x3C00, 0x3FF0000000000000;",
        "fadd.f %w, %w, -0x3F800000;",
        "fadd.f %w, %w, 1.5f;",
    ]));
}

#[test]
fn vectors() {
    assert_diagnostics!(in_kernels(&[
        "mov.32b %w, %x.x;",
        "mov.32b %w, %v3.w;",
        "mov.64b %d, %v3.zw;",
        "mov.64b %d, %v4.yz;",
        "mov.32b %w, %v4.xy;",
        "mov.128b %quad, %v4;",
        "mov.64b %v4.xy, 1;",
        "iadd.32b %w, %v4, %pair.xy;",
        "iadd.16bx2 %pair, %v4.xy, %pair;",
        "ld.global.v2.32b %v3.zw, [%d];",
        "st.global.v4.32b [%d], %v4.xyzw;",
        "extract.2.32b %w, %v4.zw;",
        "mov.32b %w, %localid;",
        "mov.32b %w, %localid.w;",
        "mov.64b %d, %localid.xy;",
        "mov.32b %w, %laneid.x;",
        "extract.0.32b %w, %localid;",
        "extract.4.32b %w, %v4;",
        "extract.0.32b %w, %v4.xyzw;",
        "extract.0.32b %w, %pair;",
        "extract.0.v2.32b %v3, %v4;",
        "extract.3.v3.32b %v3, %v4;",
        "insert.3.32b %v3, %w;",
        "insert.0.32b %v3, 1;",
        "insert.0.v4.32b %v3, %v4;",
        "extract.dynamic.v4.32b %w, %v3, %x;",
        "insert.dynamic.v4.32b %v4, %w, 1;",
    ]));
}

#[test]
fn addresses() {
    assert_diagnostics!(in_kernels(&[
        "ld.global.32b %w, %d;",
        "ld.global.32b %w, [16];",
        "ld.global.32b %w, [%w];",
        "ld.shared.32b %w, [%d];",
        "ld.shared.32b %w, [%w + %d];",
        "ld.global.32b %w, [%d + %h];",
        "ld.shared.32b %w, [%w + 0x100000000];",
        "ld.global.32b %w, [%buffer];",
        "ld.global.v4.32b %v3, [%d];",
        "ld.global.32b %v4, [%d];",
        "st.global.32b [%d], 1;",
        "iatom.global.add.32b %w, [%d], 1;",
        "ld.param.32b %w, [%recrod];",
        "ld.param.32b %w, [%record + %d];",
        ".shared @s[4];\nld.global.32b %w, [@s];",
        ".shared @s[4];\nld.32b %w, [@s];",
        ".shared @s[4];\nmov.32b %w, @s;",
        ".shared @s[4];\naddrof.64b %d, @s;",
        ".shared @s[4];\naddrcast.generic.private %d, @s;",
        ".shared @s[4];\naddrcast.shared.generic %w, @s;",
        "addrof.32b %w, %x;",
        "addrcast.generic.shared %d, %d;",
        "addrcast.shared.generic %d, %d;",
        "isaddr.shared %p, %d;",
    ]));
}

#[test]
fn limits() {
    let shared = |name: &str| format!(".shared @{name}[40000];\n.reg .32b %a;\naddrof.32b %a, @{name};");
    let wide = vec![".v64.32b"; 17].join(",\n");
    let passed = vec!["%v"; 17].join(",\n");
    assert_diagnostics!(in_modules(&[
        ".global @g[4000000000];",
        ".global @g = { .zero 500000000, .zero 500000000 };",
        ".global @g[500000000];|.global @h[500000000];",
        ".global .align 131072 @g[4];",
        ".kernel @k() { .private .align 2048 @p[4]; }",
        ".kernel @k() { .private @p[200000]; }",
        ".function void @f() { .private @p[100000]; }\n.kernel @k() { .private @p[100000]; call void, @f(); }",
        ".kernel @k() { .shared @s[65537]; }",
        &format!(
            ".function void @f() {{ {} }}\n.kernel @k() {{ {} call void, @f(); }}",
            shared("s"),
            shared("t")
        ),
        &format!(
            ".function void @f() {{ {} }}\n.const @table = {{ .64b @f }};\n\
             .kernel @k() {{ {} .reg .64b %f; call void, %f(); }}",
            shared("s"),
            shared("t")
        ),
        ".kernel @k(.param[40000] %a) {}",
        ".kernel @k(.param[20000] %a, .param[20000] %b) {}",
        &format!(".import .function void @f({wide});"),
        &format!(".kernel @k() {{ .reg .64b %f; .reg .v64.32b %v; call void, %f({passed}); }}"),
        &format!(
            ".kernel @k() {{\n{}{}}}",
            "{\n".repeat(limits::SCOPE_DEPTH),
            "}".repeat(limits::SCOPE_DEPTH)
        ),
    ]));
}

#[test]
fn one_run_reports_independent_errors_once_each() {
    let program = ".global .align 3 @table[4];
.function void @broken(.pred %p) {}
.kernel @k() {
  .reg .32 %a, %r<0~4>;
  .reg .32b %b
  ld.global.32b %a, [@table];
  call void, @broken();
  iadd.32b %r1, %b %b;
  fadd.f %b, %b, %c;
  fmul.f %b, %b, %c;
}
.function void @later() { goto nowhere; }";
    assert_diagnostics!(in_modules(&[program]));
}

#[test]
fn errors_stop_at_the_limit() {
    let (_, diagnostics) = load(&sources(&[kernel(&"wrong;\n".repeat(10 * limits::ERRORS))]), Purpose::Check);
    assert_eq!(diagnostics.len(), limits::ERRORS + 1);
    assert_eq!(diagnostics[limits::ERRORS].message, "stopping here, after 100 errors");
}

#[test]
fn warnings() {
    let programs = [
        ".kernel @k() {}".to_owned(),
        ".version 1.0;\n".to_owned(),
        kernel("ld.param.64b %d, [%buffer + 8];"),
        kernel("st.global.8b [@c], %b;") + ".const @c = { .8b 0 };",
        kernel("call void, @f();") + ".import .function void @f();\n.import .function void @unused();",
    ];
    let warned = programs.map(|program| {
        let sources = sources(&[program]);
        let (module, diagnostics) = load(&sources, Purpose::Check);
        assert!(module.is_some());
        assert!(
            !diagnostics.is_empty() && diagnostics.iter().all(|found| found.severity == Severity::Warning)
        );
        show(&sources, &diagnostics)
    });
    assert_diagnostics!(warned.join("\n"));
}
