//! Each kind of output.

use serde_json::Value;

use crate::{BOTH, Folder};

fn is_followed_by_fma(listing: &str, source_line: &str) -> bool {
    let is_fma = |line: &str| line.contains("fmac_") || line.contains("fma_") || line.contains("fmla");
    listing.split(source_line).skip(1).any(|after| after.lines().take(4).any(is_fma))
}

#[test]
fn one_run_makes_what_several_would() {
    for (target, extension) in BOTH.into_iter().zip(["o", "hsaco"]) {
        let folder = Folder::with(&["saxpy.pisa"]);
        let compile = |flags: &str| folder.pisac(&format!("compile saxpy.pisa --target {target} {flags}"));
        assert_eq!(compile("--emit obj,asm --emit header=own.h").text(), "");
        assert_eq!(folder.read(&format!("saxpy.{extension}")), compile("-o -").stdout);
        assert_eq!(folder.text("saxpy.s"), compile("--emit asm").text());
        assert_eq!(folder.text("own.h"), compile("--emit header").text());
    }
}

#[test]
fn triples_name_the_same_processors() {
    let folder = Folder::with(&["saxpy.pisa"]);
    let assembly =
        |target: &str| folder.pisac(&format!("compile saxpy.pisa --emit asm --target {target}")).text();
    assert_eq!(assembly("aarch64-linux-gnu"), assembly("sve2"));
    assert_eq!(assembly("aarch64-unknown-linux-musl --cpu sve2p2"), assembly("sve2p2"));
    assert_eq!(assembly("amdgcn-amd-amdhsa --cpu gfx1201"), assembly("gfx1201"));

    for (given, kept) in [
        ("sve2", "aarch64-unknown-linux-gnu"),
        ("aarch64-linux-musl", "aarch64-unknown-linux-musl"),
        ("aarch64-linux-android", "aarch64-linux-android"),
    ] {
        let target: pisac::Target = given.parse().unwrap();
        assert!(target.triple() == kept && target == "sve2".parse().unwrap(), "{given}");
    }
}

#[test]
fn objects_depend_on_neither_threads_nor_line_endings_nor_the_way_in() {
    let names = ["softmax.pisa", "scan.pisa", "nbody.pisa", "pointers.pisa", "spmv.pisa", "murmur.pisa"];
    let folder = Folder::with(&names);
    for target in BOTH {
        let object = |threads| {
            folder.pisac(&format!("compile {} --target {target} -o - -j{threads}", names.join(" ")))
        };
        assert!(object(1).stdout.starts_with(b"\x7fELF"));
        assert!(object(1).stdout == object(5).stdout);

        let windows = format!("\u{feff}{}", folder.text("scan.pisa").trim_end().replace('\n', "\r\n"));
        let piped = folder.pisac_with(&["compile", "-", "--target", target, "-o", "-"], windows.as_bytes());
        assert!(piped.stdout == folder.pisac(&format!("compile scan.pisa --target {target} -o -")).stdout);
    }
}

#[test]
fn assembly_shows_the_source_and_the_shape_of_control_flow() {
    let folder = Folder::with(&["spmv.pisa", "mandelbrot.pisa"]);
    for target in BOTH {
        let plain = folder.pisac(&format!("compile spmv.pisa --target {target} --emit asm")).text();
        assert!(is_followed_by_fma(&plain, "fmad.f %sum, %value, %factor, %sum;\n"), "{plain}");
        assert!(plain.contains("next_entry") && plain.contains("loop (depth "), "{plain}");
        let divergent = folder.pisac(&format!("compile mandelbrot.pisa --target {target} --emit asm")).text();
        assert!(divergent.contains("divergent loop"), "{divergent}");
        assert!(!plain.contains('\x1b'));
        let colored = folder.pisac(&format!("compile spmv.pisa --target {target} --emit asm --color always"));
        assert!(colored.text().contains("\x1b["));
    }
}

#[test]
fn line_tables_lead_objdump_to_the_source() {
    let folder = Folder::with(&["saxpy.pisa"]);
    for (target, flag) in BOTH.into_iter().zip(["--mattr=+sve2", "--mcpu=gfx1100"]) {
        folder.pisac(&format!("compile saxpy.pisa --target {target} -g -o out")).text();
        let listing = folder.tool(&format!("llvm-objdump-22 -S {flag} out")).text();
        assert!(is_followed_by_fma(&listing, "fmad.f %yi, %factor, %xi, %yi;\n"), "{listing}");
    }
}

#[test]
fn reports_name_the_slow_lines() {
    let folder = Folder::with(&["spmv.pisa", "reduce.pisa", "pointers.pisa", "mandelbrot.pisa"]);
    for (file, kind, text) in [
        ("pointers.pisa", "gather", "ld.generic.32b %sum, [%coefficients + 12];"),
        ("mandelbrot.pisa", "divergent-branch", "goto.cond %outside, done;"),
        ("spmv.pisa", "lane-loop", "ld.global"),
    ] {
        let report = folder.pisac(&format!("compile {file} --target sve2 --emit report-json")).text();
        let (json, source): (Value, _) = (serde_json::from_str(&report).unwrap(), folder.text(file));
        let line =
            |remark: &Value| source.lines().nth(remark["line"].as_u64().unwrap() as usize - 1).unwrap();
        let mut remarks = json["kernels"][0]["remarks"].as_array().unwrap().iter();
        assert!(remarks.any(|remark| remark["kind"] == kind && line(remark).contains(text)), "{json:#}");
    }

    let report = |flags: &str| folder.pisac(&format!("compile spmv.pisa reduce.pisa {flags}")).text();
    let json: Value = serde_json::from_str(&report("--target gfx1100 --emit report-json")).unwrap();
    let (reduce, text) = (&json["kernels"][1], report("--target gfx1100 --emit report"));
    assert!(reduce["shared_bytes"].as_u64() > Some(0) && reduce["occupancy"] == 16, "{json:#}");
    assert!(text.contains(&format!("{} vgpr", reduce["registers"]["vgpr"])), "{text}");
}

#[test]
fn the_ir_can_be_seen_after_any_pass_and_as_a_graph() {
    let folder = Folder::with(&["spmv.pisa"]);
    for target in BOTH {
        let dumps = folder
            .pisac(&format!("compile spmv.pisa --target {target} --dump-after parse,expand --time-passes"));
        assert!(
            ["after parse: kernel", "after expand: kernel", "%  simplify", "%  total"]
                .iter()
                .all(|words| dumps.stderr.contains(words))
        );
        assert!(!dumps.stderr.contains("after hoist"));
    }
    folder
        .pisac("compile spmv.pisa --target sve2 --dump-after nothing")
        .fails(2, "these ran: parse, simplify");
    folder.pisac("compile spmv.pisa --target sve2 --emit cfg -o graph.dot").text();
    let picture = folder.tool("dot -Tsvg graph.dot").text();
    assert!(
        picture.contains("next_entry") && picture.contains("stroke=\"red\"") && picture.contains("dasharray")
    );
}

#[test]
fn several_amd_targets_give_one_bundle() {
    let folder = Folder::with(&["saxpy.pisa"]);
    folder.pisac("compile saxpy.pisa --target gfx90a:xnack-,gfx11-generic").text();
    let bundle = folder.read("saxpy.hipfb");
    for target in ["gfx90a:xnack-", "gfx11-generic"] {
        folder.pisac(&format!("compile saxpy.pisa --target {target}")).text();
        let object = folder.read("saxpy.hsaco");
        assert!(bundle.windows(object.len()).any(|part| part == object), "{target}");
    }
    folder.pisac("compile saxpy.pisa --target gfx942,gfx942:xnack+").fails(1, "could load either");
}

#[test]
fn the_command_describes_itself() {
    let folder = Folder::with(&[]);
    let targets = folder.pisac("targets").text();
    assert!(pisac::Target::all().all(|target| targets.contains(target.name())));
    folder.write("completions", folder.pisac("completions bash").text());
    folder.tool("bash -n completions").text();
    assert!(folder.text("completions").contains("--symbol-prefix"));
    let manual = folder.pisac("man").text();
    assert!(
        [".TH pisac 1", "PISAC RUN", r"\-\-depfile"].iter().all(|words| manual.contains(words)),
        "{manual}"
    );
}

#[test]
fn every_stage_that_is_timed_can_be_dumped() {
    let folder = Folder::with(&["spmv.pisa"]);
    for target in ["gfx1100", "sve2", "a64fx"] {
        let times = folder.pisac(&format!("compile spmv.pisa --target {target} --time-passes")).stderr;
        let mut stages: Vec<&str> = times.lines().filter_map(|line| line.split_whitespace().last()).collect();
        assert_eq!(stages.pop(), Some("total"));
        let dumps = folder.pisac(&format!(
            "compile spmv.pisa --target {target} --verify --dump-after {}",
            stages.join(",")
        ));
        assert!(stages.len() > 20 && dumps.status == 0, "{times}{}", dumps.stderr);
        for stage in stages {
            assert!(dumps.stderr.contains(&format!("after {stage}: ")), "{stage} on {target}");
        }
    }
}
