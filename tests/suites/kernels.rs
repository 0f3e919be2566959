//! Runs each file in `kernels/` on every engine. A test is named `FILE/TARGET/BUILD`.

use std::path::Path;
use std::sync::Arc;

use libtest_mimic::{Arguments, Trial};
use pisac_tests::Target;
use pisac_tests::script::Script;

fn main() -> std::io::Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let mut paths = folder.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file());
    paths.sort();
    let mut trials = Vec::new();
    for path in paths {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        match Script::read(&path).map(Arc::new) {
            Ok(script) => {
                for engine in Target::tested()
                    .into_iter()
                    .flat_map(Target::engines)
                    .filter(|&engine| script.runs_on(engine))
                {
                    let script = Arc::clone(&script);
                    trials.push(Trial::test(format!("{name}/{engine}"), move || Ok(script.check(engine)?)));
                }
            }
            Err(error) => trials.push(Trial::test(name, move || Err(error.into()))),
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
