//! Runs kernels that strain allocation, scheduling and frames, and checks what they take.

use pisac_interpreter::{Argument, Launch, Range};
use pisac_tests::{Build, Engine, Program, Target};

use crate::{compile, compiler};

/// One whole sub-group and part of another.
const WORK_ITEMS: u32 = 40;
/// The input, and the output, of each work-item.
const BYTES: usize = 2048;

pub fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// `body` reads from `%from` and writes to `%to`; `%in` is the same for all.
pub fn kernel(functions: &str, body: &str) -> String {
    format!(
        ".version 0.1;\n.target 100;\n{functions}\n\
         .kernel .reqd_work_group_size({WORK_ITEMS}, 1, 1)\n\
         @k(.param[8] .addrspace(global) %input, .param[8] .addrspace(global) %output) {{\n\
         .reg .64b %in, %from, %to;\n.reg .32b %n, %t;\n.pred %p;\n\
         ld.param.64b %in, [%input];\nld.param.64b %to, [%output];\n\
         umad.full.32b %from, %localid.x, {BYTES}, %in;\numad.full.32b %to, %localid.x, {BYTES}, %to;\n\
         {body}return;\n}}\n"
    )
}

/// Compares processors with the interpreter, and returns the assembly for `gfx1100`.
pub fn run(source: &str, builds: &[Build]) -> String {
    let program = Program::new([("test.pisa", source)]).unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let size = BYTES * WORK_ITEMS as usize;
    let input = (0..size / 4).flat_map(|_| (rng.f32() - 0.5).to_le_bytes()).collect();
    let launch = Launch {
        kernel: "k".into(),
        range: Range::new(&[WORK_ITEMS.into()], &[WORK_ITEMS], &[]),
        arguments: vec![Argument::Buffer(input), Argument::Buffer(vec![0; size])],
        printf_buffer: None,
    };
    let output = |engine: Engine| {
        let mut runs = engine.compile(&program).unwrap().run(std::slice::from_ref(&launch), &[]).unwrap();
        runs.remove(0).result.unwrap_or_else(|error| panic!("{engine}: {error}")).arguments.remove(1)
    };
    let expected = output(Engine::REFERENCE);
    // These differ most in their scratch offsets and the alignment of their tuples.
    for cpu in [
        pisac_amdgpu::Cpu::Gfx90a,
        pisac_amdgpu::Cpu::Gfx1030,
        pisac_amdgpu::Cpu::Gfx1100,
        pisac_amdgpu::Cpu::Gfx1250,
    ] {
        for engine in builds.iter().map(|&build| Engine { target: Target::Amd(cpu), build }) {
            assert!(output(engine) == expected, "{engine} differs from the interpreter");
        }
    }
    compile(&compiler("gfx1100"), source).assembly().unwrap()
}

pub fn metadata(assembly: &str, key: &str) -> u32 {
    assembly.lines().find_map(|line| line.trim().strip_prefix(key)?.strip_prefix(": ")?.parse().ok()).unwrap()
}

/// So many 64-bit values live across a divergent branch in a divergent loop.
fn wide_values(count: usize) -> String {
    let combine = |op, step: usize, distance| {
        each(count.div_ceil(step), |k| {
            format!("{op}.64b %r{0}, %r{0}, %r{1};", k * step, (k * step + distance) % count)
        })
    };
    let body = format!(
        ".reg .64b %r<0~{count}>;\n{}ld.global.32b %n, [%from + 2000];\nshr.32b %n, %n, 12;\nand.32b %n, %n, 3;\n\
         again:\ntrunc.32b.64b %t, %r0;\nand.32b %t, %t, 0x1000;\nucmp.eq.32b %p, %t, 0;\ngoto.cond %p, other;\n\
         {}goto join;\nother:\n{}join:\nisub.32b %n, %n, 1;\nscmp.ge.32b %p, %n, 0;\ngoto.cond %p, again;\n{}",
        each(count, |k| format!("ld.global.64b %r{k}, [%from + {}];", 8 * k)),
        combine("iadd", 2, 7),
        combine("umul", 3, 11),
        each(count, |k| format!("st.global.64b [%to + {}], %r{k};", 8 * k)),
    );
    kernel("", &body)
}

#[test]
fn divergent_wide_values_take_little_more_than_their_words() {
    let assembly = run(&wide_values(48), &[Build::Optimized]);
    assert!(metadata(&assembly, ".vgpr_count") <= 2 * 48 + 6, "{assembly}");
    assert_eq!(metadata(&assembly, ".private_segment_fixed_size"), 0);
}

#[test]
fn all_registers_are_used_before_any_value_spills() {
    let assembly = run(&wide_values(140), &[Build::Optimized]);
    assert!(metadata(&assembly, ".vgpr_count") > 240);
    assert!(metadata(&assembly, ".private_segment_fixed_size") > 0);
}

#[test]
fn a_matrix_block_stays_in_its_quads() {
    let element = |index: usize| format!("{}.{}", index / 4, ["x", "y", "z", "w"][index % 4]);
    let body = format!(
        ".reg .v4.32b %a<0~4>, %c<0~16>;\n{}ld.global.32b %n, [%in];\nshr.32b %n, %n, 28;\nagain:\n{}{}\
         iadd.64b %from, %from, 64;\nisub.32b %n, %n, 1;\nscmp.gt.32b %p, %n, 0;\ngoto.cond %p, again;\n{}",
        each(64, |k| format!("mov.32b %c{}, 0;", element(k))),
        each(4, |k| format!("ld.global.v4.32b %a{k}, [%from + {}];", 16 * k)),
        each(64, |k| format!(
            "fmad.f %c{0}, %a{1}, %a{2}, %c{0};",
            element(k),
            element(k / 8),
            element(8 + k % 8)
        )),
        each(16, |k| format!("st.global.v4.32b [%to + {}], %c{k};", 16 * k)),
    );
    let assembly = run(&kernel("", &body), &[Build::Optimized]);
    assert!(metadata(&assembly, ".vgpr_count") <= 64 + 16 + 3, "{assembly}");
    assert!(!assembly.split_once("again:\n\t;").unwrap().1.contains("mov_b32"), "{assembly}");
}

#[test]
fn scalars_survive_recursion_in_frames_beyond_any_offset() {
    const SCALARS: usize = 100;
    let function = format!(
        ".const .align 4 @table[{}] = {{ {} }};\n\
         .function .32b @deep(.reg .32b %n, .reg .32b %x) {{\n\
         .private .align 256 @large[9000];\n.reg .32b %s<0~{SCALARS}>, %at, %y;\n.pred %p;\n{}\
         addrof.32b %at, @large;\nand.32b %y, %at, 255;\niadd.32b %x, %x, %y;\n\
         umad.32b %at, %n, 2000, %at;\nst.private.32b [%at], %x;\nucmp.eq.32b %p, %n, 0;\ngoto.cond %p, done;\n\
         isub.32b %y, %n, 1;\ncall %x, @deep(%y, %x);\ndone:\n\
         ired.sum.32b %y, %x, -1;\nld.private.32b %x, [%at];\nxor.32b %x, %x, %y;\n{}return %x;\n}}",
        4 * SCALARS,
        (0..SCALARS).map(|k| format!(".32b {}", 2 * k + 3)).collect::<Vec<_>>().join(", "),
        each(SCALARS, |k| format!(
            "ld.const.32b %s{k}, [@table + {}];\nxor.32b %s{k}, %s{k}, %activemask;",
            4 * k
        )),
        each(SCALARS, |k| format!("umad.32b %x, %x, 31, %s{k};")),
    );
    let body = "ld.global.32b %t, [%from];\nand.32b %n, %localid.x, 1;\ncall %t, @deep(%n, %t);\nst.global.32b [%to], %t;\n";
    let assembly = run(&kernel(&function, body), &[Build::Optimized, Build::Cramped]);
    assert!(assembly.contains("v_writelane_b32"));
}

#[test]
fn shared_accesses_pair_up_but_never_pass_a_store() {
    let offsets = [0, 8, 2048, 2056, 512, 1024, 2064, 2080];
    let body = format!(
        ".shared .align 4 @tile[{}];\n.reg .32b %own, %again, %r<0~9>;\numul.32b %own, %localid.x, 1100;\n\
         {}barrier.workgroup;\n{}\
         ld.global.32b %again, [%from + 64];\nshr.32b %again, %again, 31;\numad.32b %again, %again, 8, %own;\n\
         ld.shared.32b %r8, [@tile + %own];\nst.shared.32b [@tile + %again], %r7;\n\
         iadd.32b %t, %own, 8;\nld.shared.32b %t, [@tile + %t];\nst.global.32b [%to + 64], %t;\n{}",
        1100 * WORK_ITEMS + 2100,
        each(8, |k| format!(
            "ld.global.32b %n, [%from + {}];\niadd.32b %t, %own, {};\nst.shared.32b [@tile + %t], %n;",
            4 * k,
            offsets[k]
        )),
        each(8, |k| format!("iadd.32b %t, %own, {};\nld.shared.32b %r{k}, [@tile + %t];", offsets[7 - k])),
        each(9, |k| format!("st.global.32b [%to + {}], %r{k};", 4 * k)),
    );
    let assembly = run(&kernel("", &body), &[Build::Optimized]);
    for mnemonic in ["ds_load_2addr_b32", "ds_store_2addr_b32", "ds_load_2addr_stride64_b32"] {
        assert!(assembly.contains(mnemonic), "{mnemonic} in {assembly}");
    }
}

#[test]
fn every_swizzle_of_a_vector_is_stored() {
    const ELEMENTS: [&str; 4] = ["x", "y", "z", "w"];
    for length in 2..=4usize {
        // Each swizzle has its own load, which the store before it might have changed.
        let swizzle = |number: usize| {
            let pick = |place: usize| ELEMENTS[number / length.pow(place as u32) % length];
            format!(
                "ld.global.v{length}.32b %v, [%from + {0}];\n{1}st.global.v{length}.32b [%to + {0}], %w;",
                16 * (number % 128),
                each(length, |place| format!("mov.32b %w.{}, %v.{};", ELEMENTS[place], pick(place))),
            )
        };
        let count = length.pow(length as u32);
        for first in (0..count).step_by(128) {
            let body = each(count.min(128), |index| swizzle(first + index));
            let source = kernel("", &format!(".reg .v{length}.32b %v, %w;\n{body}"));
            run(&source, &[Build::Optimized, Build::Cramped]);
        }
    }
}

#[test]
fn shared_variables_that_no_kernel_reaches_together_overlap() {
    let triangle = include_str!("../../kernels/shared-layout.pisa");
    let chain = triangle.split_once("//! run ca").unwrap().0;
    let assembly = compile(&compiler("gfx1100"), chain).assembly().unwrap();
    // Each of the two kernels has a second entry for HIP.
    assert_eq!(assembly.matches(".group_segment_fixed_size: 60000").count(), 4);
    assert!(!assembly.contains("s103"), "each variable has one address");
}
