//! What the targets that read PISA share.

mod edit;

use libfuzzer_sys::fuzzer_mutate;

/// Compiles on the fuzzer's own thread, since handing each input to another costs more than parsing it.
pub fn use_this_thread() {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
}

/// Edits the statements of the program so many times in a hundred, and otherwise changes its bytes.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32, percent: u32) -> usize {
    let mut random = fastrand::Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| random.u32(..100) < percent);
    match text.and_then(|text| edit::apply(text, random)).filter(|edited| edited.len() <= max_size) {
        Some(edited) => {
            data[..edited.len()].copy_from_slice(edited.as_bytes());
            edited.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
}
