//! What hosts in other languages rely on: parameters in the report, and 16-bit floats in signatures.

use serde_json::{Value, json};

use crate::builds::{ANSWER, QEMU};
use crate::{BOTH, Folder, finish, installed};

/// Stores its two 16-bit parameters.
const HALVES: &str = ".version 0.1; .target 100;
.kernel @halves(.param[8] .addrspace(global) %out, .param[2] .align(2) %a, .param[2] .align(2) %b,
                .param[4] .addrspace(shared) %tile, .param[12] .align(16) %record) {
  .reg .64b %at;
  .reg .16b %x;
  ld.param.64b %at, [%out];
  ld.param.16b %x, [%a];
  st.global.16b [%at], %x;
  ld.param.16b %x, [%b];
  st.global.16b [%at + 2], %x;
}";
const SIGNATURE: &str = "--signature=halves(*mut f16, f16, bf16, _, _)";

#[test]
fn the_report_gives_the_parameters() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", HALVES);
    for target in BOTH {
        let arguments = ["compile", "k.pisa", "--target", target, "--emit", "report-json", SIGNATURE];
        let report: Value = serde_json::from_str(&folder.pisac_with(&arguments, b"").text()).unwrap();
        let expected = json!([
            { "name": "out", "offset": 0, "size": 8, "kind": "global", "type": "*mut f16" },
            { "name": "a", "offset": 8, "size": 2, "kind": "value", "type": "f16" },
            { "name": "b", "offset": 10, "size": 2, "kind": "value", "type": "bf16" },
            { "name": "tile", "offset": 16, "size": 4, "kind": "shared", "type": null },
            { "name": "record", "offset": 32, "size": 12, "kind": "value", "type": null },
        ]);
        assert_eq!(report["kernels"][0]["parameters"], expected);
    }
}

#[test]
fn c_passes_16_bit_floats() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", HALVES);
    folder.pisac_with(&["compile", "k.pisa", "--target=sve2", "--emit=obj,header", SIGNATURE], b"").text();
    let main = r#"#include <stdio.h>
        #include <string.h>
        #include "k.h"
        int main(void) {
            pisa_range range = {.work_dim = 1, .local_size = {1}, .global_size = {1}};
            pisa_bytes12 record = {{0}};
            pisa_f16 out[2];
            uint16_t bits[2];
            int status = halves_run(&range, out, 1.5, pisa_bf16_from_bits(0x4020), pisa_shared(4), record);
            memcpy(bits, out, sizeof bits);
            printf("%d %x %x", status, bits[0], bits[1]);
        }"#;
    folder.write("main.c", main);
    for compiler in ["aarch64-linux-gnu-gcc", "clang-22 --target=aarch64-linux-gnu"] {
        folder.tool(&format!("{compiler} -std=c99 -pedantic -Wall -Werror main.c k.o -o main")).text();
        assert_eq!(folder.tool(&format!("{QEMU} main")).text(), "0 3e00 4020");
    }
    folder.write("user.cpp", "#include \"k.h\"\npisa_bf16 one() { return pisa_bf16_from_bits(0x3f80); }\n");
    folder.tool("clang-22 -std=c++11 -pedantic -Wall -Werror -fsyntax-only user.cpp").text();
}

#[test]
fn the_python_example_runs() {
    let folder = Folder::with(&["saxpy.pisa", "python/saxpy.py"]);
    let signature = "--signature=saxpy(*const f32, *mut f32, f32, u32)";
    folder
        .pisac_with(
            &["compile", "saxpy.pisa", "--target=sve2", "--emit=obj,report-json", "-osaxpy", signature],
            b"",
        )
        .text();
    folder.tool("aarch64-linux-gnu-gcc -shared saxpy.o -o saxpy.so").text();
    let mut words = QEMU.split(' ');
    let mut python = folder.command(words.next().unwrap());
    python.args(words).arg(installed("python-3.13-aarch64/bin/python3.13"));
    assert_eq!(finish(python.args(["python/saxpy.py", "saxpy.so", "saxpy.json"]), b"").text(), ANSWER);
}
