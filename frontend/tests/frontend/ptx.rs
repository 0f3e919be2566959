//! What is written as in PTX gets PISA's spelling in its error.

use pisac_frontend::{Purpose, load};

use crate::{kernel, sources};

fn help(statement: &str) -> String {
    let (_, diagnostics) = load(&sources(&[kernel(statement)]), Purpose::Build);
    diagnostics[0].help.join("\n")
}

#[test]
fn mnemonics_are_translated() {
    for (theirs, ours) in [
        ("add.f32", "fadd.f"),
        ("add.rm.ftz.f32", "fadd.rd.ftz.f"),
        ("sub.s64", "isub.64b"),
        ("fadd.f32", "fadd.f"),
        ("mul.lo.s32", "smul.32b"),
        ("mad.wide.u32", "umad.full.32b"),
        ("fma.rn.f16x2", "fmad.hfx2"),
        ("div.approx.f32", "fdiv.fast.f"),
        ("rem.u32", "udiv.rem.32b"),
        ("ex2.approx.ftz.f32", "fexp2.ftz.f"),
        ("setp.lt.s32", "scmp.lt.32b"),
        ("selp.b32", "sel.32b"),
        ("shr.s32", "asr.32b"),
        ("shr.u32", "shr.32b"),
        ("mov.f64", "mov.64b"),
        ("ld.global.nc.v4.f32", "ld.global.v4.32b"),
        ("ld.param.u64", "ld.param.64b"),
        ("st.local.u8", "st.private.8b"),
        ("cvt.rn.f32.s32", "i2f.f.s32"),
        ("cvt.rzi.u32.f64", "f2i.u32.df.rz"),
        ("cvt.s64.s32", "sext.64b.32b"),
        ("cvt.rn.f16.f32", "ftrunc.hf.f"),
        ("cvt.rmi.f32.f32", "frnd.rd.f"),
        ("atom.global.max.s32", "iatom.global.smax.32b"),
        ("shfl.sync.bfly.b32", "shfl.xor.32b"),
        ("bar.sync", "barrier.workgroup"),
        ("membar.gl", "fence.seq_cst.gpu"),
        ("bra", "goto"),
    ] {
        let help = help(&format!("{theirs} %w, %x, %y;"));
        assert!(help.contains(&format!("PISA spells this `{ours}`")), "{theirs}: {help}");
    }
}

#[test]
fn nothing_is_suggested_that_does_something_else() {
    for theirs in ["mul.hi.u32", "setp.ltu.f32", "clz.b32", "ex2.approx.f64", "cvt.sat.u8.s32"] {
        assert!(!help(&format!("{theirs} %w, %x, %y;")).contains("PISA spells"), "{theirs}");
    }
}

#[test]
fn special_registers_are_translated() {
    assert!(help("mov.32b %w, %ctaid.x;").contains("PISA spells this `%groupid`"));
}

#[test]
fn a_global_id_gets_its_formula() {
    assert!(help("mov.32b %w, %globalid.x;").contains("%groupid * %enqueuedlocalsize + %localid"));
}
