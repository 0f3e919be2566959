//! The race detector, against the memory model and against kernels that lose a barrier.

use pisac::{Interpreter, Sources};
use pisac_tests::barriers::{Deletion, delete_each};
use pisac_tests::random::Kernel;
use pisac_tests::script::Script;
use pisac_tests::{Program, exhaustive};

use crate::{Folder, repository};

/// Work-item 0 is the producer. Work-groups have 64 work-items.
const SAME_SUB_GROUP: u32 = 1;
const SAME_GROUP: u32 = 40;
const OTHER_GROUP: u32 = 130;

const STORE: &str = "st.global.32b [%data], %one;";
const LOAD: &str = "ld.global.32b %x, [%data];";

/// A kernel in which each step is run by the work-item with that global index, or else by all.
fn kernel(steps: &[(Option<u32>, &str)]) -> String {
    let mut text = String::from(
        ".kernel @k(.param[8] .addrspace(global) %buffer) {
        .shared .align 4 @tile[8];
        .reg .64b %data; .reg .32b %id, %x, %one, %zero; .reg .v4.32b %v; .reg .8b %byte; .pred %p;
        ld.param.64b %data, [%buffer];
        umad.32b %id, %groupid.x, 64, %localid.x;
        mov.32b %one, 1; mov.32b %zero, 0; mov.8b %byte, 1;\n",
    );
    for (index, (item, step)) in steps.iter().enumerate() {
        if let Some(item) = item {
            text += &format!("ucmp.ne.32b %p, %id, {item}; goto.cond %p, after{index};\n");
        }
        text += &format!("{step}\nafter{index}:\n");
    }
    text + "}"
}

fn races(steps: &[(Option<u32>, &str)]) -> Vec<String> {
    let mut sources = Sources::new();
    sources.text("k.pisa", kernel(steps));
    let outcome =
        Interpreter::new(&sources, "k").buffer(&mut [0u32; 1024]).step_limit(100_000).run([192], [64]);
    let messages: Vec<_> = outcome.unwrap().warnings.into_iter().map(|warning| warning.message).collect();
    assert!(messages.iter().all(|message| message.starts_with("data race")), "{messages:?}");
    messages
}

/// Whether the steps race when the one who is not work-item 0 is in its sub-group, in its work-group, or in another.
fn races_by_distance(first: &str, between: &str, second: &str) -> [bool; 3] {
    [SAME_SUB_GROUP, SAME_GROUP, OTHER_GROUP]
        .map(|other| !races(&[(Some(0), first), (None, between), (Some(other), second)]).is_empty())
}

fn wait(poll: &str) -> String {
    format!("\nwait:\n{poll} ucmp.eq.32b %p, %x, 0; goto.cond %p, wait;")
}

#[test]
fn barriers_and_fences_order_those_who_run_them_together() {
    for (between, expected) in [
        ("", [true, true, true]),
        ("barrier.workgroup;", [false, false, true]),
        ("fence.subgroup;", [false, true, true]),
        ("fence.gpu;", [false, true, true]),
        ("fence.shared.workgroup;", [true, true, true]),
        ("fence.release.workgroup;", [true, true, true]),
    ] {
        for (first, second) in [(STORE, LOAD), (LOAD, STORE), (STORE, STORE)] {
            assert_eq!(races_by_distance(first, between, second), expected, "{first} {between} {second}");
        }
    }
    assert_eq!(races_by_distance(LOAD, "", LOAD), [false; 3]);
    let apart =
        races_by_distance(&format!("{STORE} fence.subgroup;"), "", &format!("fence.subgroup; {LOAD}"));
    assert_eq!(apart, [true; 3]);
    assert_eq!(
        races_by_distance(&format!("{STORE} return;"), "barrier.workgroup;", LOAD),
        [false, false, true]
    );
}

#[test]
fn a_message_needs_a_release_and_an_acquire_whose_scopes_hold_both() {
    const NEVER: [bool; 3] = [false; 3];
    const ALWAYS: [bool; 3] = [true; 3];
    const BETWEEN_GROUPS: [bool; 3] = [false, false, true];
    for (before, signal, poll, after, expected) in [
        ("", "release", "acquire", "", NEVER),
        ("", "seq_cst.system", "seq_cst", "", NEVER),
        ("", "relaxed", "acquire", "", ALWAYS),
        ("", "release", "relaxed", "", ALWAYS),
        ("", "release.workgroup", "acquire", "", BETWEEN_GROUPS),
        ("", "release", "acquire.workgroup", "", BETWEEN_GROUPS),
        ("fence.release.gpu;", "relaxed", "relaxed", "fence.acquire.gpu;", NEVER),
        ("fence.global.gpu;", "relaxed", "acquire", "", NEVER),
        ("", "release", "relaxed", "fence.gpu;", NEVER),
        ("fence.acquire.gpu;", "relaxed", "acquire", "", ALWAYS),
        ("", "release", "relaxed", "fence.release.gpu;", ALWAYS),
        ("fence.shared.gpu;", "relaxed", "acquire", "", ALWAYS),
        ("fence.subgroup;", "relaxed", "acquire", "", ALWAYS),
        ("fence.workgroup;", "relaxed", "relaxed", "fence.gpu;", BETWEEN_GROUPS),
        ("fence.gpu;", "relaxed", "relaxed", "fence.workgroup;", BETWEEN_GROUPS),
    ] {
        let send = format!("{STORE} {before} st.global.{signal}.32b [%data + 64], %one;");
        let receive = wait(&format!("ld.global.{poll}.32b %x, [%data + 64];")) + after + LOAD;
        assert_eq!(races_by_distance(&send, "", &receive), expected, "{send} {receive}");
    }
    let send = "st.shared.32b [@tile], %one; st.shared.release.32b [@tile + 4], %one;";
    for (order, count) in [("acquire", 0), ("relaxed", 1)] {
        let receive = wait(&format!("ld.shared.{order}.32b %x, [@tile + 4];")) + "ld.shared.32b %x, [@tile];";
        let clear = "st.shared.32b [@tile + 4], %zero;";
        let steps =
            [(Some(5), clear), (None, "barrier.workgroup;"), (Some(0), send), (Some(SAME_GROUP), &receive)];
        assert_eq!(races(&steps).len(), count);
    }
    let too_late = format!("st.global.release.32b [%data + 64], %one; {STORE}");
    let receive = wait("ld.global.acquire.32b %x, [%data + 64];") + LOAD;
    assert_eq!(races_by_distance(&too_late, "", &receive), ALWAYS);
}

#[test]
fn order_passes_through_barriers_and_release_sequences() {
    let send = "st.global.release.32b [%data + 64], %one;";
    let receive = &wait("ld.global.acquire.32b %x, [%data + 64];");
    let barrier = "barrier.workgroup;";
    let relayed = |before, after| {
        races(&[
            (Some(40), STORE),
            (None, before),
            (Some(0), send),
            (Some(128), receive),
            (None, after),
            (Some(170), LOAD),
        ])
    };
    assert!(relayed(barrier, barrier).is_empty());
    assert_eq!(relayed("", barrier).len(), 1);
    assert_eq!(relayed(barrier, "").len(), 1);

    let after = |update| {
        races(&[
            (Some(0), STORE),
            (Some(0), send),
            (Some(64), update),
            (Some(128), receive),
            (Some(128), LOAD),
        ])
    };
    assert!(after("iatom.global.inc.32b %x, [%data + 64];").is_empty());
    assert_eq!(after("st.global.relaxed.32b [%data + 64], %one;").len(), 1);

    // A comparison that fails writes nothing, so it releases nothing.
    let after_comparing = |expected| {
        let compare = format!("{STORE} iatom.global.release.cas.32b %x, [%data + 64], {expected}, %one;");
        races(&[
            (Some(0), &compare),
            (Some(128), "ld.global.acquire.32b %x, [%data + 64];"),
            (Some(128), LOAD),
        ])
    };
    assert!(after_comparing("%zero").is_empty());
    assert_eq!(after_comparing("%one").len(), 1);
}

#[test]
fn atomics_race_only_with_plain_accesses_and_outside_their_scope() {
    let add = "iatom.global.inc.32b %x, [%data];";
    assert_eq!(races_by_distance(add, "", add), [false; 3]);
    assert_eq!(races_by_distance(add, "", LOAD), [true; 3]);
    assert_eq!(races_by_distance("ld.global.relaxed.32b %x, [%data];", "", LOAD), [false; 3]);
    assert_eq!(races_by_distance(STORE, "", "ld.global.relaxed.32b %x, [%data];"), [true; 3]);
    assert_eq!(
        races_by_distance("iatom.global.release.workgroup.inc.32b %x, [%data];", "", add),
        [false, false, true]
    );
}

#[test]
fn races_are_found_to_the_byte() {
    let with_vector = |offset: u32| {
        let store = format!("st.global.8b [%data + {offset}], %byte;");
        races(&[(Some(0), "ld.global.v4.32b %v, [%data + 1016];"), (Some(1), &store)])
    };
    assert!(with_vector(1015).is_empty() && with_vector(1032).is_empty());
    for offset in [1016, 1023, 1031] {
        assert_eq!(with_vector(offset), [format!("data race on byte {offset} of the buffer `%buffer`")]);
    }
    let shared = races_by_distance("st.shared.32b [@tile], %one;", "", "ld.shared.32b %x, [@tile];");
    assert_eq!(shared, [true, true, false]);
}

#[test]
fn a_far_reader_is_not_forgotten_among_near_ones() {
    assert_eq!(races(&[(None, LOAD), (None, "barrier.workgroup;"), (Some(191), STORE)]).len(), 1);
    let in_one_group = "ld.shared.32b %x, [@tile];";
    let write = "st.shared.32b [@tile], %one;";
    assert_eq!(races(&[(None, in_one_group), (None, "fence.subgroup;"), (Some(63), write)]).len(), 1);
}

#[test]
fn the_command_shows_both_sides_of_a_race() {
    let folder = Folder::with(&[]);
    let steps = [(Some(0), "st.shared.32b [@tile], %one;"), (None, "ld.shared.32b %x, [@tile];")];
    folder.write("k.pisa", format!(".version 0.1; .target 100; {}", kernel(&steps)));
    let run = "run k.pisa --global 64 --local 64 --arg zeros:u32:1";
    let outcome = folder.pisac(run);
    for words in [
        "warning: data race on byte 0 of `@tile`",
        "8 | st.shared",
        "work-item 0 of work-group 0 writes",
        "10 | ld.shared",
        "work-item 32 of work-group 0 reads",
    ] {
        assert!(outcome.status == 0 && outcome.stderr.contains(words), "{}", outcome.stderr);
    }
    folder.pisac(&format!("{run} -Werror")).fails(1, "data race");
    assert_eq!(folder.pisac(&format!("{run} -Werror --no-races")).stderr, "");
}

#[test]
fn a_fault_comes_with_the_race_that_caused_it() {
    let branch = "ld.shared.32b %x, [@tile]; ucmp.eq.32b %p, %x, 0; return.cond %p;";
    let mut sources = Sources::new();
    sources.text("k.pisa", kernel(&[(Some(0), branch), (Some(40), "st.shared.32b [@tile], %one;")]));
    let error = Interpreter::new(&sources, "k").buffer(&mut [0u32]).run([64], [64]).unwrap_err();
    let messages: Vec<_> = error.diagnostics().iter().map(|diagnostic| &diagnostic.message).collect();
    assert_eq!(
        messages,
        [
            "the branch depends on a value that was never written, from the variable `@tile`",
            "data race on byte 0 of `@tile`"
        ]
    );
}

#[track_caller]
fn assert_needed_are_reported(deletions: &[Deletion], at_least: usize) {
    let needed: Vec<_> = deletions.iter().filter(|deletion| deletion.went_wrong).collect();
    let missed: Vec<_> =
        needed.iter().filter(|deletion| !deletion.is_reported).map(|one| &one.place).collect();
    assert!(missed.is_empty() && needed.len() >= at_least, "missed {missed:?} of {}", needed.len());
    println!("{} barriers, of which {} are proved needed", deletions.len(), needed.len());
}

#[test]
fn deleting_a_needed_barrier_is_reported_in_the_test_kernels() {
    let mut deletions = Vec::new();
    for entry in repository().join("tests/kernels").read_dir().unwrap() {
        let path = entry.unwrap().path();
        if path.is_file() {
            let script = Script::read(&path).unwrap();
            let program = script.program().unwrap();
            deletions.extend(script.valid_launches().flat_map(|launch| delete_each(&program, launch)));
        }
    }
    assert_needed_are_reported(&deletions, 10);
}

#[test]
fn deleting_a_needed_barrier_is_reported_in_random_kernels() {
    let mut deletions = Vec::new();
    for seed in 0..if exhaustive() { 5000 } else { 700 } {
        let kernel = Kernel::new(seed, &[]);
        let program = Program::new([(format!("k{seed}").as_str(), kernel.text().as_str())]).unwrap();
        deletions.extend(delete_each(&program, &kernel.launch()));
    }
    assert_needed_are_reported(&deletions, 20);
}
