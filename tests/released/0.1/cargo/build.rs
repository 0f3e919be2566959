//! Uses every public item of the library.

use pisac::{
    Build, Compiled, Compiler, Diagnostic, Error, KernelReport, Location, OptLevel, Remark, Report, Severity,
    Sources, Target, UnknownTarget,
};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    Build::new()
        .file("../kernels.pisa")
        .file("../library.pisa")
        .signature("scale(*mut f32, f32)")
        .target("sve2")
        .target("gfx1100")
        .compile("kernels");
    Build::default()
        .files(["../kernels.pisa", "../library.pisa"])
        .symbol_prefix("plain_")
        .opt_level(OptLevel::O0)
        .line_tables(true)
        .warnings_are_errors(true)
        .clone()
        .try_compile("plain")?;
    assert!(Build::new().try_compile("nothing").is_err());

    targets()?;
    outputs()?;
    diagnostics();
    Ok(())
}

fn targets() -> Result<(), UnknownTarget> {
    const fn is_plain_data<T: Copy + Eq + std::hash::Hash + std::fmt::Debug + Send + Sync>() {}
    is_plain_data::<Target>();
    let target: Target = "gfx1100".parse()?;
    assert_eq!(target, Target::from_triple("amdgcn-amd-amdhsa", Some("gfx1100"))?);
    assert_eq!("sve2".parse::<Target>()?, Target::from_triple("aarch64-unknown-linux-gnu", None)?);
    let names: [&'static str; 2] = [target.name(), target.triple()];
    assert_eq!(names, ["gfx1100", "amdgcn-amd-amdhsa"]);
    assert!(target.is_gpu() && target.to_string() == "gfx1100" && Target::all().any(|one| one == target));
    assert!("nothing".parse::<Target>().unwrap_err().to_string().contains("nothing"));
    Ok(())
}

fn outputs() -> Result<(), Error> {
    let mut sources = Sources::new();
    sources.file("../kernels.pisa").text("library.pisa", include_str!("../library.pisa"));
    assert!(sources.check()?.is_empty());
    let mut compiler = Compiler::new("sve2".parse().unwrap());
    compiler.opt_level(OptLevel::default()).symbol_prefix("my_").signature("scale(_, f32)");
    let compiled: Compiled = compiler.line_tables(true).warnings_are_errors(true).compile(&sources)?;
    assert!(compiled.warnings().is_empty() && compiled.object()?.starts_with(b"\x7fELF"));
    assert!(compiled.assembly()?.contains("my_scale_launch") && compiled.header()?.contains("my_scale_run"));

    let report: Report = compiled.report()?;
    assert!(report.target.name() == "sve2" && report.to_json().contains("look_up"));
    assert!(report.to_string().contains("look_up"));
    let KernelReport {
        name,
        registers,
        spills,
        stack_bytes,
        shared_bytes,
        occupancy,
        code_bytes,
        remarks,
        ..
    } = report.kernels[0].clone();
    let _: (Vec<(&'static str, u32)>, [u32; 2]) = (registers, [spills, stack_bytes]);
    assert!(name == "look_up" && shared_bytes == 0 && occupancy == None::<u32> && code_bytes > 0);
    let Remark { message, location, .. } = remarks.iter().find(|remark| remark.kind == "gather").unwrap();
    assert!(!message.is_empty() && location.file == "../kernels.pisa");
    Ok(())
}

fn diagnostics() {
    let error: Error = Sources::default().text("bad.pisa", ".version 0.1;\n.target 7;").check().unwrap_err();
    let diagnostic: &Diagnostic = &error.diagnostics()[0];
    let Diagnostic { severity, message, location, help, .. } = diagnostic.clone();
    let _: Vec<String> = help;
    let Some(Location { file, line, column, .. }) = location else { panic!("the error has no place") };
    assert!(severity == Severity::Error && severity != Severity::Warning);
    assert!(file == "bad.pisa" && line == 2 && column > 0);
    for text in [error.to_string(), diagnostic.to_string(), diagnostic.colored().to_owned()] {
        assert!(text.contains(&message));
    }
    assert!(diagnostic.to_json().starts_with('{'));
}
