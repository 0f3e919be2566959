//! What `-g` gives a debugger and a profiler.

use std::process::Stdio;
use std::time::Duration;

use crate::{BOTH, Folder, finish};

/// The shared variable makes the kernel run on a workspace's stack. So does the barrier, where it stays in a call.
const SOURCE: &str = ".version 0.1;
.target 100;
.function .32b @inner(.reg .32b %x) {
  .reg .32b %y;
  umul.32b %y, %x, %x;
  return %y;
}
.function .32b @outer(.reg .32b %x) {
  .reg .32b %y;
  barrier.workgroup;
  call %y, @inner(%x);
  xor.32b %y, %y, %x;
  return %y;
}
.kernel @squares(.param[8] .addrspace(global) %data) {
  .shared .align 4 @tile[4096];
  .reg .64b %at;
  .reg .32b %x, %own;
  ld.param.64b %at, [%data];
  umad.full.32b %at, %localid.x, 4, %at;
  ld.global.32b %x, [%at];
  umul.32b %own, %localid.x, 4;
  st.shared.32b [@tile + %own], %x;
  call %x, @outer(%x);
  ld.shared.32b %own, [@tile];
  iadd.32b %x, %x, %own;
  st.global.32b [%at], %x;
}
";

/// The first launch has too few work-items for a main loop. The second has its workspace above the launcher's frame.
const HOST: &str = r#"#include "k.h"
static unsigned data[64];
int main(void) {
    char workspace[1 << 19];
    pisa_range range = {.work_dim = 1, .local_size = {3}, .global_size = {3}};
    int status = squares_run(&range, data);
    range.workspace = workspace;
    range.workspace_size = sizeof workspace;
    return status | squares_run(&range, data);
}
"#;

fn debug(folder: &Folder, commands: &[&str]) -> String {
    let socket = folder.0.path("gdb.socket");
    _ = std::fs::remove_file(&socket);
    let mut emulator = folder.command("qemu-aarch64");
    // This QEMU cannot tell a debugger which bits of a return address are its signature.
    emulator.args(["-cpu", "max,pauth=off", "-g"]).arg(&socket).arg("main").stderr(Stdio::null());
    let mut emulator = emulator.spawn().unwrap();
    while !socket.exists() {
        assert!(emulator.try_wait().unwrap().is_none(), "the emulator ended");
        std::thread::sleep(Duration::from_millis(10));
    }
    let mut gdb = folder.command("gdb-multiarch");
    gdb.args([
        "-batch",
        "-nx",
        "-iex",
        "set debuginfod enabled off",
        "main",
        "-ex",
        "target remote gdb.socket",
    ]);
    let outcome = finish(gdb.args(commands.iter().flat_map(|command| ["-ex", command])), b"");
    _ = emulator.kill();
    emulator.wait().unwrap();
    outcome.text()
}

/// The frames of each backtrace, as their functions and places.
fn backtraces(session: &str) -> Vec<Vec<String>> {
    let frame = |line: &str| {
        let (before, after) = line.split_once(" (")?;
        let place = after.rsplit_once(" at ").map_or("", |(_, place)| place).trim_start_matches("./");
        Some(format!("{} {place}", before.rsplit(' ').next()?).trim_end().to_owned())
    };
    let frames = |trace: &str| {
        trace
            .lines()
            .enumerate()
            .filter(|(index, line)| *index == 0 || line.starts_with('#'))
            .filter_map(|(_, line)| frame(line))
            .collect()
    };
    session.split("\n#0").skip(1).map(frames).collect()
}

#[test]
fn gdb_stops_in_inlined_functions_and_finds_main() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", SOURCE);
    folder.write("main.c", HOST);
    for level in ["-O2", "-O0"] {
        folder.pisac(&format!("compile k.pisa --target sve2 {level} -g --emit obj,header")).text();
        folder.tool("aarch64-linux-gnu-gcc -static -Wl,--gc-sections main.c k.o -o main").text();
        let commands = ["tbreak k.pisa:5", "continue", "backtrace", "tbreak squares_launch", "continue"];
        let session = debug(&folder, &[&commands[..], &["tbreak inner", "continue", "backtrace"]].concat());
        let traces = backtraces(&session);
        assert_eq!(traces.len(), 2, "{session}");
        for frames in traces {
            assert!(frames[0].starts_with("inner k.pisa:"), "{session}");
            assert_eq!(frames[1..3], ["outer k.pisa:11", "squares k.pisa:24"], "{session}");
            assert!(frames[3..].iter().all(|frame| !frame.contains("k.pisa")), "{session}");
            assert_eq!(frames.last().unwrap(), "main", "{session}");
        }
    }
}

#[test]
fn symbolizers_see_inlined_calls_and_no_source_in_launchers() {
    let folder = Folder::with(&[]);
    folder.write("k.pisa", SOURCE);
    for (target, flag) in BOTH.into_iter().zip(["--mattr=+sve2", "--mcpu=gfx1100"]) {
        let code = |flags: &str| {
            folder.pisac(&format!("compile k.pisa --target {target} -o out{flags}")).text();
            folder.tool(&format!("llvm-objdump-22 -d {flag} out")).text()
        };
        let plain = code("");
        assert_eq!(code(" -g"), plain);
        folder.tool("llvm-dwarfdump-22 --verify out").text();

        let symbolize = |text: &str| {
            let line = plain.lines().find(|line| line.contains(text)).unwrap();
            let address = line.rsplit("//").next().unwrap().trim().split([':', ' ']).next().unwrap();
            let frames = folder.tool(&format!("llvm-symbolizer-22 --basenames --obj=out 0x{address}")).text();
            frames.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        if target == "sve2" {
            assert!(!symbolize("<squares_workspace_size>:").contains("k.pisa"));
        } else {
            assert_eq!(
                symbolize("v_mul_lo_u32").replace(".hip_", ""),
                "inner k.pisa:5:0 outer k.pisa:11:0 squares k.pisa:24:0"
            );
        }
    }
}
