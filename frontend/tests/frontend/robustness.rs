//! Damaged and very large inputs.

use fastrand::Rng;
use pisac_frontend::{Purpose, limits, load};
use pisac_ir::{Module, Severity, verify};

use crate::{kernel, module, run, show, sources};

const BODY: &str = r#".reg .32b %r<0~12>;
.shared .align 4 @cells[64];
.const .align 8 @local = { .64b @table+8, .zero 8, .16b -2 };
ld.global.v4.32b %v4, [%out - 16];
top:
extract.dynamic.v4.32b %r1, %v4, %laneid;
iatom.shared.acquire.gpu.cas.32b %r2, [@cells + %r1], %v4.x, %localid.y;
fmad.rz.ftz.f %r3, %r2, 1.5e-3, 0x3F800000; // a remark
ucmp.lt.32b %p, %r3, -7;
goto.cond !%p, side;
{
  .reg .v2.16b %r3;
  call.cond %p, %r3, @"odd name"(%pair, %quad);
  mov.32b %bytes.xyzw, %r3.xy;
}
side:
shfl.xor.sg.32b %r1, %r1, 1, %r2;
goto.cond %p, top;
return;"#;

const REST: &str = r#".export .global .host_access("t") @table[16];
.import .function void @absent(.reg .8b);
.function .v2.16b @"odd name"(.v2.16b %v, .reg .128b %q) {
  return %v;
}"#;

#[test]
fn damaged_text_gives_a_valid_module_or_a_located_error() {
    let whole = kernel(BODY) + REST;
    module(&[&whole]);
    let pieces: Vec<&str> = whole.split_inclusive(|c: char| !c.is_ascii_alphanumeric()).collect();
    let foreign =
        ["é", "\0", "\"", "\\", "{", "}", "//", "99999999999999999999", "@", "%", ".", "\n", "0x", "1e+"];
    let rounds = if std::env::var_os("PISAC_EXHAUSTIVE").is_some() { 300_000 } else { 4000 };
    let mut accepted = 0;
    for seed in 0..rounds {
        let (mut rng, mut damaged) = (Rng::with_seed(seed), pieces.clone());
        for _ in 0..rng.usize(1..4) {
            let at = rng.usize(..damaged.len());
            match rng.u8(..16) {
                0 => damaged.truncate(at + 1),
                1..4 => damaged[at] = "",
                4..8 => damaged.insert(at, foreign[rng.usize(..foreign.len())]),
                _ => damaged[at] = pieces[rng.usize(..pieces.len())],
            }
        }
        let sources = sources(&[damaged.concat()]);
        let (module, diagnostics) = load(&sources, Purpose::Build);
        let has_error = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        assert_eq!(module.is_none(), has_error, "{}\n{}", damaged.concat(), show(&sources, &diagnostics));
        for span in
            diagnostics.iter().flat_map(|found| found.labels.iter().map(|label| label.0).chain([found.span]))
        {
            assert!(
                sources.files()[0].text.get(span.start.0 as usize..span.end.0 as usize).is_some(),
                "seed {seed}"
            );
        }
        if let Some(module) = module {
            verify::module(&module).unwrap_or_else(|violation| panic!("{violation}\n{}", damaged.concat()));
            accepted += 1;
        }
    }
    assert!(accepted > 0, "no damage was slight enough to reach the lowering");
}

fn lines(range: impl Iterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    range.map(|index| line(index) + "\n").collect()
}

fn parameters(module: &Module) -> usize {
    module
        .functions
        .values()
        .flat_map(|function| function.blocks.values())
        .map(|block| block.params.len())
        .sum()
}

#[test]
fn long_runs_of_comments_and_the_deepest_scopes_need_no_stack() {
    let depth = limits::SCOPE_DEPTH - 1;
    let body = "// remark\n".repeat(200_000)
        + &"{".repeat(depth)
        + "st.global.32b [%out], %workdim;"
        + &"}".repeat(depth);
    assert_eq!(run(&module(&[kernel(&body)]), 1, 1).unwrap(), [1]);
}

#[test]
fn loops_a_thousand_deep_get_one_counter_each() {
    const DEPTH: usize = 1000;
    let body = format!(".reg .32b %i<0~{DEPTH}>;\n")
        + &lines(0..DEPTH, |at| format!("mov.32b %i{at}, 0;\nloop{at}:"))
        + &lines((0..DEPTH).rev(), |at| {
            format!("iadd.32b %i{at}, %i{at}, 1; ucmp.lt.32b %p, %i{at}, 1; goto.cond %p, loop{at};")
        });
    assert_eq!(parameters(&module(&[kernel(&body)])), DEPTH);
}

#[test]
fn registers_that_outlive_many_branches_get_no_parameters_there() {
    const COUNT: usize = 10_000;
    let body = format!(".reg .32b %r<0~{COUNT}>;\nmov.32b %w, 0;\nucmp.eq.32b %p, %laneid, 1;\n")
        + &lines(0..COUNT, |at| format!("iadd.32b %r{at}, %laneid, 2;"))
        + &lines(0..COUNT, |at| format!("goto.cond %p, skip{at};\niadd.32b %w, %w, 1;\nskip{at}:"))
        + &lines(0..COUNT, |at| format!("iadd.32b %w, %w, %r{at};"))
        + "st.global.32b [%out], %w;";
    let module = module(&[kernel(&body)]);
    assert_eq!(parameters(&module), COUNT);
    assert_eq!(run(&module, 1, 1).unwrap(), [3 * COUNT as u32]);
}

#[test]
fn a_loop_with_a_thousand_entries_runs_from_the_one_taken() {
    const COUNT: usize = 1000;
    let body = "mov.32b %w, 0;\n".to_owned()
        + &lines(0..COUNT, |at| format!("ucmp.eq.32b %p, {at}, 600; goto.cond %p, entry{at};"))
        + &lines(0..COUNT, |at| format!("entry{at}:\niadd.32b %w, %w, 1;"))
        + "ucmp.lt.32b %p, %w, 1000; goto.cond %p, entry0;\nst.global.32b [%out], %w;";
    assert_eq!(run(&module(&[kernel(&body)]), 1, 1).unwrap(), [1400]);
}
