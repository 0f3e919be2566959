//! Clang's code for the kernels in `kernels/` gives the host's results with no complaint, and draws one when a
//! wait or a hazard's cure is taken out of it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use gfx_sim::{Argument, CodeObject, Error, FaultKind, Hazard, Launch};

use crate::tools::{run, words};

const FILES: [&str; 5] = ["integer.cl", "float.cl", "control.cl", "memory.cl", "lanes.cl"];
/// `kernels/host.c` has the same range. Its work-groups are partial in two dimensions.
const GLOBAL_SIZE: [u64; 3] = [40, 6, 2];
const LOCAL_SIZE: [u32; 3] = [16, 4, 2];
const WORDS_EACH: usize = 32;
const WORDS: usize = 40 * 6 * 2 * WORDS_EACH;

fn source(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/sim/kernels").join(file)
}

/// Random words, among them the edge cases of integers and floats.
static INPUT: LazyLock<Vec<u8>> = LazyLock::new(|| {
    const EDGES: [u32; 10] = [
        0,
        1,
        u32::MAX,
        1 << 31,
        0x7f80_0000,
        0x3f80_0000,
        0x7f7f_ffff,
        0x3fff_ffff,
        0x7ff0_0000,
        0x7c00_8001,
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let word = |_| match random.u8(..8) {
        0 => EDGES[random.usize(..EDGES.len())],
        1 => random.u32(..) >> random.u32(..32),
        2 | 3 => random.u32(..) & 0x83ff_ffff | 0x4000_0000,
        _ => random.u32(..),
    };
    (0..WORDS).map(word).flat_map(u32::to_le_bytes).collect()
});

/// Each kernel's name, with its output on the host.
static EXPECTED: LazyLock<Vec<(String, Vec<u32>)>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    let flags =
        ["-O1", "-w", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off", "-fexcess-precision=16"];
    let mut clang = Command::new("clang-22");
    clang.args(flags).arg("-xc").args(FILES.map(source)).arg(source("host.c"));
    run(folder, clang.args(["-rdynamic", "-pthread", "-lm", "-o", "host"]));
    let names = kernel_names(folder);
    std::fs::write(folder.join("input"), &*INPUT).unwrap();
    run(folder, Command::new(folder.join("host")).args(["input", "output"]).args(&names));
    let output = words(&std::fs::read(folder.join("output")).unwrap());
    names.into_iter().zip(output.chunks(WORDS).map(<[u32]>::to_vec)).collect()
});

fn kernel_names(folder: &Path) -> Vec<String> {
    let text = run(folder, Command::new("clang-22").args(["-E", "-xc"]).args(FILES.map(source)));
    let heads = text.split("( uint *restrict all_out").filter_map(|before| before.rsplit_once("void "));
    heads.map(|(_, name)| name.to_owned()).filter(|name| !name.contains(' ')).collect()
}

/// One code object with every kernel.
fn compile(processor: &str, options: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let includes: String = FILES.iter().map(|file| format!("#include {:?}\n", source(file))).collect();
    std::fs::write(folder.path().join("all.cl"), includes).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args([
        "-target",
        "amdgcn-amd-amdhsa",
        "-nogpulib",
        "-cl-std=CL2.0",
        "-w",
        "-fwrapv",
        "-fno-strict-aliasing",
    ]);
    clang.args([
        "-ffp-contract=off",
        "-cl-fp32-correctly-rounded-divide-sqrt",
        "-fatomic-ignore-denormal-mode",
    ]);
    run(
        folder.path(),
        clang.arg(format!("-mcpu={processor}")).args(options.split(' ')).args(["all.cl", "-o", "object"]),
    );
    std::fs::read(folder.path().join("object")).unwrap()
}

fn simulate(object: &CodeObject, kernel: &str) -> Result<Vec<u32>, Error> {
    let launch = Launch {
        global_offset: [5, 6, 7],
        instruction_limit: 20_000_000,
        ..Launch::new(kernel, &GLOBAL_SIZE, &LOCAL_SIZE)
    };
    let mut arguments = [
        Argument::Buffer(vec![0; 4 * WORDS]),
        Argument::Buffer(INPUT.clone()),
        Argument::Shared(4 * LOCAL_SIZE.iter().product::<u32>()),
        Argument::Value(13u32.to_le_bytes().to_vec()),
    ];
    object.run(&launch, &mut arguments)?;
    let Argument::Buffer(output) = &arguments[0] else { unreachable!() };
    Ok(words(output))
}

fn assert_agrees_with_host(bytes: &[u8], build: &str) {
    let object = CodeObject::load(bytes).unwrap();
    assert!(EXPECTED.len() >= 25);
    let failures = EXPECTED.iter().filter_map(|(kernel, expected)| match simulate(&object, kernel) {
        Ok(actual) => (0..WORDS).find(|&at| actual[at] != expected[at]).map(|at| {
            let (item, word) = (at / WORDS_EACH, at % WORDS_EACH);
            format!("{kernel}: word {word} of item {item} is {:#x}, not {:#x}", actual[at], expected[at])
        }),
        Err(error) => Some(format!("{kernel}: {error}")),
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{build}:\n{}", failures.join("\n"));
}

/// The object with a plain `s_nop` for each instruction whose text starts with `cure`.
fn without(bytes: &[u8], listing: &str, cure: &str) -> Vec<u8> {
    use object::{Object, ObjectSection};
    const S_NOP: [u8; 4] = 0xbf80_0000u32.to_le_bytes();
    let file = object::File::parse(bytes).unwrap();
    let text = file.section_by_name(".text").unwrap();
    let mut mutant = bytes.to_vec();
    for line in listing.lines().filter(|line| line.trim_start().starts_with(cure)) {
        let (address, encoding) = line.split_once("// ").unwrap().1.split_once(':').unwrap();
        let start = u64::from_str_radix(address, 16).unwrap() - text.address() + text.file_range().unwrap().0;
        let nops = S_NOP.repeat(encoding.split_whitespace().count());
        mutant[start as usize..][..nops.len()].copy_from_slice(&nops);
    }
    mutant
}

fn assert_cures_are_needed(bytes: &[u8], cures: &[(&str, FaultKind)]) {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("object"), bytes).unwrap();
    let listing = run(folder.path(), Command::new("llvm-objdump-22").args(["-d", "object"]));
    for &(cure, kind) in cures {
        let mutant = CodeObject::load(&without(bytes, &listing, cure)).unwrap();
        let complains = |(kernel, _): &(String, _)| matches!(simulate(&mutant, kernel), Err(Error::Fault(fault)) if fault.kind == kind);
        assert!(EXPECTED.iter().any(complains), "no kernel draws {kind:?} without `{cure}`");
    }
}

/// Checks the first of `processors`, or all of them in an exhaustive run.
fn check(processors: &[&str], cures: &[(&str, FaultKind)]) {
    let (processor, object) = (processors[0], compile(processors[0], "-O2"));
    assert_agrees_with_host(&object, processor);
    assert_cures_are_needed(&object, cures);
    if std::env::var("PISAC_EXHAUSTIVE").is_ok_and(|value| value == "1") {
        let levels = ["-O0", "-O1", "-Os", "-O3 -mcumode"].map(|options| (processor, options));
        for (processor, options) in processors[1..].iter().map(|&other| (other, "-O2")).chain(levels) {
            assert_agrees_with_host(&compile(processor, options), &format!("{processor} {options}"));
        }
    }
}

const PENDING: FaultKind = FaultKind::PendingLoad;
const UNDRAINED: FaultKind = FaultKind::Hazard(Hazard::UndrainedAtBarrier);
const STALE: FaultKind = FaultKind::Hazard(Hazard::StaleCache);
const TRANSCENDENTAL: FaultKind = FaultKind::Hazard(Hazard::TranscendentalUse);
const WAIT_STATES: FaultKind = FaultKind::Hazard(Hazard::WaitStates);
const REWRITE: FaultKind = FaultKind::Hazard(Hazard::SgprRewrite);

#[test]
fn cdna1_and_2() {
    let cures = [("s_nop 2", WAIT_STATES), ("s_addc_u32 flat_scratch_hi", Hazard::ScratchSetup.into())];
    check(&["gfx90a", "gfx908"], &cures);
}

#[test]
fn cdna3_and_4() {
    let cures =
        [("s_waitcnt vmcnt(1)", PENDING), ("s_waitcnt lgkmcnt(0)", PENDING), ("s_nop 1", WAIT_STATES)];
    check(&["gfx942", "gfx950"], &cures);
}

#[test]
fn rdna1() {
    check(&["gfx1010"], &[("s_waitcnt_depctr", Hazard::ScalarWriteAfterAccess.into())]);
}

#[test]
fn rdna2() {
    check(
        &["gfx1030", "gfx1036", "gfx10-3-generic"],
        &[
            ("s_waitcnt vmcnt(1)", PENDING),
            ("s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI", Hazard::ScratchSetup.into()),
        ],
    );
}

#[test]
fn rdna3() {
    let cures = [
        ("s_waitcnt vmcnt(0)", PENDING),
        ("s_waitcnt vmcnt(1)", PENDING),
        ("s_waitcnt lgkmcnt(0)", PENDING),
        ("s_waitcnt lgkmcnt(1)", PENDING),
        ("s_waitcnt_vscnt", UNDRAINED),
        ("buffer_gl0_inv", STALE),
        ("s_waitcnt_depctr", TRANSCENDENTAL),
    ];
    check(&["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx11-generic"], &cures);
}

#[test]
fn rdna3_5() {
    check(&["gfx1151", "gfx1150", "gfx1152", "gfx1153"], &[("s_waitcnt vmcnt", PENDING)]);
}

#[test]
fn rdna4() {
    let cures = [
        ("s_wait_loadcnt ", PENDING),
        ("s_wait_dscnt", PENDING),
        ("s_wait_kmcnt", PENDING),
        ("s_wait_storecnt_dscnt", UNDRAINED),
        ("s_wait_storecnt ", Hazard::SystemStore.into()),
        ("global_inv", STALE),
        ("s_wait_alu depctr_sa_sdst", REWRITE),
        ("s_wait_alu depctr_va_sdst", REWRITE),
        ("s_wait_alu depctr_va_vcc", REWRITE),
    ];
    check(&["gfx1201", "gfx1200", "gfx12-generic"], &cures);
}

#[test]
fn cdna5() {
    let cures = [
        ("s_wait_xcnt", Hazard::SourceInFlight.into()),
        ("v_nop", TRANSCENDENTAL),
        ("s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25", Hazard::ReplayMode.into()),
    ];
    check(&["gfx1250"], &cures);
}
