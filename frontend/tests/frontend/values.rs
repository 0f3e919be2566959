//! The lowerings that are more than one operation, run on the inputs that tell them from near misses.

use crate::{kernel, module, run};

/// Each case leaves its result in `%w`.
#[track_caller]
fn check(cases: &[(&str, u32)]) {
    const FUNCTIONS: &str = "
        .function .v2.16b @swap(.v2.16b %v) { .reg .v2.16b %r; mov.16b %r.x, %v.y; mov.16b %r.y, %v.x; return %r; }
        .function .32b @top(.128b %q, .v3.32b %v) {
            .reg .v4.32b %r; mov.128b %r.xyzw, %q; iadd.32b %r.w, %r.w, %v.z; return %r.w;
        }
        .function .32b @clip(.32b %a) { .pred %p; ucmp.lt.32b %p, %a, 9; return.cond !%p, 9; return %a; }";
    for &(statements, expected) in cases {
        let text = kernel(&format!("{statements}\nst.global.32b [%out], %w;")) + FUNCTIONS;
        let found =
            run(&module(&[text]), 1, 4).unwrap_or_else(|error| panic!("{statements}: {}", error.message))[0];
        assert_eq!(found, expected, "{statements} gave {found:#x}");
    }
}

#[test]
fn immediates() {
    check(&[
        ("mov.32b %w, -3;", 0xffff_fffd),
        ("mov.32b %w, 4294967293;", 0xffff_fffd),
        ("mov.128b %quad, -1; mov.128b %v4.xyzw, %quad; mov.32b %w, %v4.w;", u32::MAX),
        ("mov.128b %quad, 0xFFFFFFFFFFFFFFFF; mov.128b %v4.xyzw, %quad; mov.32b %w, %v4.w;", 0),
        ("fadd.f %w, 0x0, 0.1;", 0x3dcc_cccd),
        ("fmul.f %w, 3, -2.5e-1;", 0xbf40_0000),
        ("fneg.f %w, -0.0;", 0),
        ("fext.f.hf %w, 2049.0;", 0x4500_0000),
        ("fext.f.hf %w, 1e9;", 0x7f80_0000),
        ("fext.f.bf %w, 259.0;", 0x4382_0000),
        ("sel.f %w, 1.0, 2.0, %subgroupsize;", 0x3f80_0000),
    ]);
}

#[test]
fn integers() {
    check(&[
        ("fbh.16b %h, 0x0100; sext.32b.16b %w, %h;", 7),
        ("fbh.16b %h, 0; sext.32b.16b %w, %h;", u32::MAX),
        ("fbl.16b %h, 0; sext.32b.16b %w, %h;", u32::MAX),
        ("cbit.16b %h, -1; sext.32b.16b %w, %h;", 16),
        ("smad.full.16b %w, -2, 300, 1000;", 400),
        ("umul.full.16b %w, -1, 2;", 0x1_fffe),
        ("sdiv.rem.32b %w, -7, 2;", u32::MAX),
        ("dp4a.su.32b %w, 1000, 0xFF, 0xFE;", 746),
        ("dp4a.us.32b %w, 1000, 0xFF, 0xFE;", 490),
        ("dp4a.ss.dsat.32b %w, 0x7FFFFFFE, 0x0101, 0x0101;", 0x7fff_ffff),
        ("ucmp.eq.32b %p, 0, 0; uaddc.ci.co.32b %x, %p, -1, 0, %p; sel.32b %w, 5, 6, %p;", 5),
        ("ucmp.eq.32b %p, 0, 0; uaddc.ci.co.32b %x, %p, -1, -1, %p; sel.32b %w, 6, %x, !%p;", u32::MAX),
        ("uaddc.co.32b %x, %p, -2, 1; uaddc.ci.32b %w, 1, 2, %p;", 3),
        ("scmp.lt.16b %w, -1, 0;", u32::MAX),
        ("ucmp.lt.16b %w, -1, 0;", 0),
        ("shf.l.32b %w, 1, 0x80000000, 1;", 3),
        ("bfe.32b %w, 0xABCD, 4, 8;", 0xb),
        (
            "mov.32b %x, 0x7F80017F; mov.32b %bytes.xyzw, %x; iadd.dsat.8bx4 %bytes, %bytes, %bytes; mov.32b %w, %bytes.xyzw;",
            0x7f80_027f,
        ),
        (
            "mov.16b %pair.x, 1; mov.16b %pair.y, 1; shl.16bx2 %pair, %pair, 0x00030010; mov.32b %w, %pair.xy;",
            0x8_0000,
        ),
    ]);
}

#[test]
fn floats() {
    check(&[
        ("fmul.f %w, 0x3F800001, 0x3FC00001;", 0x3fc0_0003),
        ("f2i.s32.f %w, -2.75;", -2_i32 as u32),
        ("fadd.dsat.f %w, 0.75, 0.75;", 0x3f80_0000),
        ("fmul.full.hf %w, 0x0001, 1.0;", 0x3380_0000),
        ("fmul.full.ftz.hf %w, 0x0001, 1.0;", 0),
        ("fmul.full.ftz.bf %w, 0x0001, 0x7F00;", 0),
        ("fcmp.eq.ftz.f %w, 0x00000001, 0.0;", u32::MAX),
        ("fcmp.ne.f %w, 0x7FC00000, 0x7FC00000;", u32::MAX),
        ("ftrunc.bf.f %h, 0x007FFFFF; zext.32b.16b %w, %h;", 0),
        ("ftrunc.hf.f.rd %h, 0x80000001; zext.32b.16b %w, %h;", 0x8000),
        ("ftrunc.hf.f.ru %h, 0x00800000; zext.32b.16b %w, %h;", 1),
        ("ftrunc.hf.f.ru.ftz %h, 0x00800000; zext.32b.16b %w, %h;", 0),
        ("i2f.hf.u32.dsat %h, 70000; zext.32b.16b %w, %h;", 0x7bff),
        (
            "mov.32b %x, 0x7F800000; mov.32b %y, 0xBF800000; ftrunc2.hfx2.dsat %pair, %x, %y; mov.32b %w, %pair.xy;",
            0xbc00_7bff,
        ),
        (
            "mov.32b %x, 0xBE003E00; mov.32b %pair.xy, %x; pf2i.s16x2.hfx2.rd %pair, %pair; mov.32b %w, %pair.xy;",
            0xfffe_0001,
        ),
    ]);
}

#[test]
fn vectors_and_memory() {
    check(&[
        ("ld.param.v4.8b %bytes, [%record + 4]; zext.32b.8b %w, %bytes.z;", 6),
        ("ld.param.v4.8b %bytes, [%record + 4]; mov.16b %h, %bytes.zw; zext.32b.16b %w, %h;", 0x0706),
        ("ld.param.v4.8b %bytes, [%record]; mov.8b %bytes.y, 9; mov.32b %w, %bytes.xyzw;", 0x0302_0900),
        (
            "ld.param.v3.32b %v3, [%record]; mov.64b %d, %v3.xy; shr.64b %d, %d, 24; trunc.32b.64b %w, %d;",
            0x0605_0403,
        ),
        (
            ".reg .v64.32b %v; ld.param.v64.32b %v, [%record]; extract.60.v4.32b %v4, %v; mov.32b %w, %v4.y;",
            0xf7f6_f5f4,
        ),
        (
            ".reg .v32.32b %v; ld.param.v32.32b %v, [%record]; mov.32b %x, 17; extract.dynamic.v32.32b %w, %v, %x;",
            0x4746_4544,
        ),
        (
            "mov.32b %x, 2; insert.dynamic.v3.32b %v3, %subgroupsize, %x; extract.2.32b %v4.x, %v3; mov.32b %w, %v4.x;",
            32,
        ),
        (
            "mov.32b %x, 5; st.global.32b [%out + 4], %x; iadd.64b %d, %out, 8; mov.32b %y, -4; ld.32b %w, [%d + %y];",
            5,
        ),
        (
            "mov.32b %x, 5; st.global.32b [%out + 4], %x; iadd.64b %d, %out, 8; ld.global.32b %w, [%d + -4];",
            5,
        ),
        ("iatom.global.dec.32b %x, [%out + 4]; ld.global.seq_cst.32b %w, [%out + 4];", u32::MAX),
        (
            "mov.128b %quad, -2; iatom.global.xchg.128b %quad, [%out], %quad; ld.global.32b %w, [%out + 12];",
            u32::MAX,
        ),
        (".private @p[1]; addrcast.generic.private %d, @p; isaddr.private %w, %d;", u32::MAX),
    ]);
}

#[test]
fn sub_groups_and_calls() {
    check(&[
        ("mov.32b %w, 7; mov.32b %x, -3; ired.absmax.32b %w, %x, 1;", 3),
        ("mov.32b %w, 7; mov.32b %x, -3; ired.absmax.32b %w, %x, 2;", 7),
        ("mov.32b %w, 7; mov.32b %y, 2; shfl.idx.32b %w, %y, 0, %y;", 7),
        (
            "mov.32b %x, 0xBC003800; mov.32b %pair.xy, %x; fred.absmax.hfx2 %pair, %pair, 1; mov.32b %w, %pair.xy;",
            0x3c00_3800,
        ),
        ("ld.param.v2.16b %pair, [%record]; call %pair, @swap(%pair); mov.32b %w, %pair.xy;", 0x0100_0302),
        ("mov.128b %quad, -1; mov.32b %v3.z, 5; addrof.64b %d, @top; call %w, %d(%quad, %v3);", 4),
        ("call %v4.z, @clip(%subgroupsize); mov.32b %w, %v4.z;", 9),
        ("mov.32b %w, 1; ucmp.eq.32b %p, 0, 0; call.cond !%p, %w, @clip(%subgroupsize);", 1),
    ]);
}

#[test]
fn undefined_behaviour_reaches_the_interpreter() {
    for (statements, complaint) in [
        ("mov.32b %x, 0x40000001; insert.dynamic.v4.32b %v4, %x, %x;", "out of range"),
        ("udiv.32b %w, 1, 0;", "by zero"),
        ("ucmp.eq.32b %p, 0, 0; lifetime.start %p; return.cond %p;", "branch"),
    ] {
        let error = run(&module(&[kernel(statements)]), 1, 1).expect_err(statements);
        assert!(error.message.contains(complaint), "{}", error.message);
    }
}
