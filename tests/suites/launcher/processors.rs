//! Streaming mode, and objects with code for several processors.

use std::collections::BTreeSet;

use object::{Object, ObjectSection, ObjectSymbol};
use pisac::{Compiled, Compiler, Sources};
use pisac_tests::assembly;
use pisac_tests::tool::Scratch;

use crate::{KERNELS, emulate, folder, link_host};

/// The streaming lengths differ from the ordinary ones.
const STREAMING: [&str; 2] = [
    "max,pauth-impdef=on,sme_fa64=off,sme-default-vector-length=16,sve-default-vector-length=48",
    "max,pauth-impdef=on,sme_fa64=off,sme-default-vector-length=256,sve-default-vector-length=16",
];
/// Bits of `AT_HWCAP`.
const SVE: u64 = 1 << 22;
const SVE2P2: u64 = 1 << 41;

fn compile(targets: &[&str]) -> Result<Compiled, String> {
    let mut compiler = Compiler::new(targets[0].parse().unwrap());
    for target in targets {
        compiler.add_target(target.parse().unwrap());
    }
    compiler.compile(Sources::new().text("kernels.pisa", KERNELS)).map_err(|error| error.to_string())
}

fn host_with(compiled: &Compiled) -> Scratch {
    let scratch = folder();
    scratch.write("kernels.o", compiled.object().unwrap()).unwrap();
    scratch.write("kernels.h", compiled.header().unwrap()).unwrap();
    link_host(&scratch);
    scratch
}

/// The address and the function of each instruction that a case runs, with these bits of `AT_HWCAP` flipped.
fn trace(scratch: &Scratch, processor: &str, flipped: u64, case: &str) -> Vec<(u64, String)> {
    let command =
        format!("-cpu {processor} -E FLIPPED={flipped} -singlestep -d exec,nochain -D trace ./host {case}");
    scratch.run("qemu-aarch64", &command.split(' ').collect::<Vec<_>>()).unwrap();
    let step = |line: &str| {
        let (fields, function) = line.split_once("] ")?;
        Some((u64::from_str_radix(fields.split('/').nth(1)?, 16).ok()?, function.to_owned()))
    };
    String::from_utf8(scratch.read("trace").unwrap()).unwrap().lines().filter_map(step).collect()
}

#[test]
fn streaming_mode_keeps_the_launch_interface() {
    let scratch = host_with(&compile(&["sme"]).unwrap());
    for case in ["workspace", "stack", "unwinding", "each_launcher", "dormant_za"] {
        for processor in STREAMING {
            emulate(&scratch, processor, case);
        }
    }
    emulate(&scratch, "max,sme=off", "old_processor");
}

/// QEMU cannot leave SVE out and keep SME, so this reads what ran.
#[test]
fn nothing_outside_streaming_mode_needs_sve() {
    const SMSTART: u32 = 0xd503_437f;
    const SMSTOP: u32 = 0xd503_427f;
    const CNTD_X0: u32 = 0x04e0_e3e0;
    let is_rdsvl = |word: u32| word & 0xffff_f800 == 0x04bf_5800;
    let is_sve = |word: u32| word >> 25 & 0xf == 0b0010 && !is_rdsvl(word);

    let scratch = host_with(&compile(&["sme"]).unwrap());
    let [kernels, host] = ["kernels.o", "host"].map(|name| scratch.read(name).unwrap());
    let [kernels, host] = [&kernels, &host].map(|bytes| object::File::parse(&bytes[..]).unwrap());
    let ours: BTreeSet<&str> =
        kernels.symbols().filter(ObjectSymbol::is_definition).flat_map(|symbol| symbol.name()).collect();
    let text = host.section_by_name(".text").unwrap();
    // Where there is SVE, the launcher reads its length for unwinders.
    for (flipped, expected) in [(SVE, &[][..]), (0, &[CNTD_X0])] {
        let mut is_streaming = false;
        let mut inside = 0;
        let mut outside = BTreeSet::new();
        for (address, function) in trace(&scratch, STREAMING[0], flipped, "each_launcher") {
            if !ours.contains(function.as_str()) {
                assert!(!is_streaming, "{function} runs in streaming mode");
                continue;
            }
            let bytes = text.data_range(address, 4).unwrap().unwrap();
            match u32::from_le_bytes(bytes.try_into().unwrap()) {
                SMSTART => is_streaming = true,
                SMSTOP => is_streaming = false,
                word if is_sve(word) && is_streaming => inside += 1,
                word => outside.extend(is_sve(word).then_some(word)),
            }
        }
        assert!(inside > 0 && outside.iter().eq(expected), "{inside} inside, and outside {outside:x?}");
    }
}

#[test]
fn one_object_runs_the_best_version() {
    let compiled = compile(&["sve", "sme", "sve2", "a64fx", "sve2p2", "neoverse-v1"]).unwrap();
    assembly::check_sve(&compiled.assembly().unwrap(), &compiled.object().unwrap()).unwrap();
    let scratch = host_with(&compiled);
    for (processor, flipped, case, expected) in [
        ("a64fx", 0, "each_launcher", &["a64fx"][..]),
        ("a64fx,sve-default-vector-length=32", 0, "each_launcher", &["sve"]),
        (STREAMING[0], 0, "each_launcher", &["sve2"]),
        (STREAMING[0], SVE, "each_launcher", &["sme"]),
        (STREAMING[0], SVE2P2, "variables", &["sve2p2"]),
        (STREAMING[0], 0, "variables_are_shared", &["neoverse_v1", "sve2"]),
    ] {
        let trace = trace(&scratch, processor, flipped, case);
        let is_kernel = |name: &str| KERNELS.contains(&format!("@{name}("));
        let bodies =
            trace.iter().filter_map(|(_, name)| name.split_once('.')).filter(|(name, _)| is_kernel(name));
        let versions: BTreeSet<&str> = bodies.map(|(_, version)| version).collect();
        assert!(versions.iter().eq(expected), "{case} on {processor} ran {versions:?}");
    }
    emulate(&scratch, "cortex-a72", "old_processor");

    let report = compiled.report().unwrap();
    let versions = report.kernels.iter().filter(|kernel| kernel.name == "scale").map(|it| it.target.name());
    assert!(versions.eq(["sve2p2", "sve2", "neoverse-v1", "a64fx", "sve", "sme"]));
}

#[test]
fn some_targets_cannot_share_an_object() {
    for (targets, fault) in [
        (["sve2", "neoverse-v2"], "the same features and vector length"),
        (["sve2", "gfx1100"], "both `sve2` and `gfx1100`"),
    ] {
        let error = compile(&targets).err();
        assert!(error.as_ref().is_some_and(|error| error.contains(fault)), "{targets:?}: {error:?}");
    }
}
