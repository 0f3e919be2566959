//! `pisac run` by hand.

use super::Folder;

const SCALE: &str = ".version 0.1;
.target 100;
.kernel @scale(.param[8] .addrspace(global) %in, .param[8] .addrspace(global) %out, .param[4] %by) {
  .reg .64b %at;
  .reg .32b %x, %factor;
  ld.param.32b %factor, [%by];
  ld.param.64b %at, [%in];
  umad.full.32b %at, %localid.x, 4, %at;
  ld.global.32b %x, [%at];
  fmul.f %x, %x, %factor;
  f2i.s32.f %x, %x;
  ld.param.64b %at, [%out];
  umad.full.32b %at, %localid.x, 4, %at;
  st.global.32b [%at], %x;
}
";

fn folder() -> Folder {
    let folder = Folder::with(&[]);
    folder.write("scale.pisa", SCALE);
    folder
}

/// A file as NumPy writes it.
fn npy(fields: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00\x76\x00", format!("{:117}\n", format!("{{{fields}}}")).as_bytes(), data].concat()
}

#[test]
fn results_are_shown_by_type() {
    let run = "run scale.pisa --global 4 --arg list:f32:-2.5,1..3,40 --arg zeros:i32:4 --arg f32:4";
    assert_eq!(folder().pisac(run).text(), "argument 1: i32[4]\n  0: -10   4   8 160\n");
    let asked = folder().pisac(&format!("{run} --print 0 --print 1=x16")).text();
    assert!(
        asked.contains("0: -2.5  1.0  2.0 40.0\n") && asked.contains("0: fff6 ffff 0004 0000"),
        "{asked}"
    );
}

#[test]
fn arrays_keep_their_type_and_shape() {
    let folder = folder();
    let floats = [1f32, 2.0].map(f32::to_be_bytes).concat();
    folder.write("in.npy", npy("'descr': '>f4', 'fortran_order': False, 'shape': (2,), ", &floats));
    folder.write("out.npy", npy("'descr': '<i4', 'fortran_order': False, 'shape': (1, 2), ", &[0; 8]));
    let run = "run scale.pisa --global 2 --arg buf:in.npy --arg buf:out.npy --arg f32:3 --save 1=out.npy";
    assert_eq!(folder.pisac(run).text(), "");
    let expected = npy("'descr': '<i4', 'fortran_order': False, 'shape': (1,2,)", &[3, 0, 0, 0, 6, 0, 0, 0]);
    assert_eq!(folder.read("out.npy"), expected);

    folder.write("in.npy", npy("'descr': '<f4', 'fortran_order': False, 'shape': (3,), ", &floats));
    folder.pisac(run).fails(1, "8 bytes of data do not match the shape [3]");
}

#[test]
fn an_array_is_never_taken_for_plain_bytes() {
    let folder = folder();
    let run = |file| {
        folder.pisac(&format!("run scale.pisa --global 1 --arg buf:{file} --arg zeros:i32:1 --arg f32:3"))
    };
    let array = npy("'descr': '<f4', 'fortran_order': False, 'shape': (1,), ", &2f32.to_le_bytes());
    for file in ["in.NPY", "in.bin"] {
        folder.write(file, &array);
        assert_eq!(run(file).text(), "argument 1: i32[1]\n  0: 6\n");
    }
    folder.write("in.npz", b"PK\x03\x04");
    run("in.npz").fails(1, "an archive of arrays");
    folder.write("in.npy", npy("'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (1,), ", &[0; 4]));
    run("in.npy").fails(1, "arrays of records");
}

#[test]
fn float_exceptions_are_counted_when_asked_for() {
    let run = "run scale.pisa --global 4 --arg list:f32:1,0.5,1.25,3e9 --arg zeros:i32:4 --arg f32:1";
    assert_eq!(folder().pisac(run).stderr, "");
    let outcome = folder().pisac(&format!("{run} --float-exceptions"));
    for words in [
        "invalid operation in a conversion to an integer, once",
        "inexact result in a conversion to an integer, 2 times",
        "first for 0.5, in work-item 1",
        "scale.pisa:11:3",
    ] {
        assert!(outcome.status == 0 && outcome.stderr.contains(words), "{}", outcome.stderr);
    }
}

#[test]
fn mistakes_are_named() {
    let run =
        |rest: &str| folder().pisac(&format!("run scale.pisa --arg zeros:f32:4 --arg zeros:i32:4 {rest}"));
    run("--global 5 --arg f32:1").fails(1, "scale.pisa:9:3");
    run("--global 4 --arg f32:1 --step-limit 3").fails(1, "step limit of 3");
    run("--global 4").fails(1, "the number of arguments is 2, but `scale` takes 3");
    run("--global 4 --arg f64:1").fails(1, "`%by`, has 4 bytes, but its argument has 8");
    run("--global 4 --arg f32:1 --local 2000").fails(1, "1 to 1024 work-items");
    run("--global 4 --arg f32:1 --kernel scales").fails(1, "the program has: scale");
    run("--global 4 --arg float:1").fails(2, "`float` is not a type");
    run("--global 4 --arg f32:1 --save 2=x").fails(2, "argument 2 is not a buffer");
    run("--global 4 --arg f32:1 --local 2,2").fails(2, "--local");
}
