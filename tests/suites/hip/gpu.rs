//! A pretend GPU under AMD's own, unmodified HIP runtime.
//!
//! `driver/` is preloaded into the program. It answers for `/dev/kfd`, `/dev/dri` and the topology in
//! sysfs, so that a real GPU is never opened, and device memory is host memory. It sends each dispatch
//! here, to run on `gfx-sim` with the packet and the argument bytes that HIP made.

use std::collections::HashMap;
use std::env;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::time::Duration;

use gfx_sim::{CodeObject, Mapping, Packet};
use pisac_tests::tool::Scratch;

use crate::topology;

/// How long a program may go without a dispatch before it is taken to hang.
const PATIENCE: Duration = Duration::from_secs(300);
/// In the header of a packet: it waits for those before it.
const BARRIER_BIT: u16 = 1 << 8;

/// Where `tests/run` installs HIP.
fn prefix() -> PathBuf {
    let cache = env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let prefix = cache.unwrap_or_else(|| env::home_dir().unwrap().join(".cache")).join("pisac/hip-6.3");
    assert!(
        prefix.join("lib/libamdhip64.so").exists(),
        "HIP is not in {}: tests/run installs it",
        prefix.display()
    );
    prefix
}

/// What makes a C compiler link a program with HIP.
pub fn link_arguments() -> [String; 2] {
    // HIP brings a newer C++ library than the system's, which is found when the program runs.
    [format!("{}/lib/libamdhip64.so", prefix().display()), "-Wl,--allow-shlib-undefined".into()]
}

fn driver() -> &'static [u8] {
    static LIBRARY: OnceLock<Vec<u8>> = OnceLock::new();
    LIBRARY.get_or_init(|| {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("suites/hip/driver");
        let mut paths = vec![format!("-I{}", folder.display()), format!("-isystem{}/include", prefix().display())];
        let files = folder.read_dir().unwrap().map(|entry| entry.unwrap().path().display().to_string());
        paths.extend(files.filter(|file| file.ends_with(".c")));
        let flags = "-shared -fPIC -pthread -Wall -Werror -fvisibility=hidden -D_GNU_SOURCE -U_FORTIFY_SOURCE -o driver.so";
        let arguments: Vec<&str> = flags.split(' ').chain(paths.iter().map(String::as_str)).collect();
        let scratch = Scratch::new().unwrap();
        scratch.run("cc", &arguments).unwrap_or_else(|error| panic!("{error}"));
        scratch.read("driver.so").unwrap()
    })
}

/// Runs the program `name` of `scratch` on a machine with one such GPU, and gives its standard output.
pub fn run(processor: &str, scratch: &Scratch, name: &str) -> Result<String, String> {
    scratch.write("driver.so", driver())?;
    topology::write(processor, &scratch.path("topology"));
    let (mut socket, theirs) = UnixStream::pair().unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    // Settings meant for a real GPU would hide the pretend one, or make it another processor.
    let mut child = Command::new(scratch.path(name))
        .env_clear()
        .env("LD_PRELOAD", scratch.path("driver.so"))
        .env("LD_LIBRARY_PATH", prefix().join("lib"))
        .env("PRETEND_GPU_TOPOLOGY", scratch.path("topology"))
        // Images need the tiling of a real device.
        .env("HSA_DISABLE_IMAGE", "1")
        // Copies become kernels, so there is one kind of queue to model.
        .env("HSA_ENABLE_SDMA", "0")
        .current_dir(scratch.path("."))
        .stdin(OwnedFd::from(theirs))
        .stdout(File::create(scratch.path("stdout")).unwrap())
        .stderr(File::create(scratch.path("stderr")).unwrap())
        .spawn()
        .map_err(|error| format!("cannot start {name}: {error}"))?;
    let served = serve(&mut socket);
    if served.is_err() {
        child.kill().unwrap();
    }
    let status = child.wait().unwrap();
    let text = |file| scratch.read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    served.map_err(|error| format!("{name} on {processor}: {error}"))?;
    if !status.success() {
        return Err(format!("{name} ended with {status}: {}{}", text("stdout")?, text("stderr")?));
    }
    text("stdout")
}

/// Runs dispatches until the program ends. `driver/simulator.c` describes the messages.
fn serve(socket: &mut UnixStream) -> io::Result<()> {
    let mut objects = HashMap::new();
    loop {
        let file = match receive(socket) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            file => file?,
        };
        let packet = Packet {
            symbol: String::from_utf8(receive(socket)?).unwrap(),
            bytes: receive(socket)?.try_into().unwrap(),
            kernarg: receive(socket)?,
        };
        let mut memory = Vec::new();
        for &address in receive(socket)?.as_chunks().0 {
            memory.push(Mapping { address: u64::from_ne_bytes(address), bytes: receive(socket)? });
        }
        // HIP cannot see the pointers in a buffer that it takes whole, and must still keep a stream in order.
        if u16::from_le_bytes([packet.bytes[0], packet.bytes[1]]) & BARRIER_BIT == 0 {
            return Err(io::Error::other(format!("{} may overtake earlier work", packet.symbol)));
        }
        let object = objects.entry(file).or_insert_with_key(|file| CodeObject::load(file));
        let outcome =
            object.as_ref().map_err(Clone::clone).and_then(|object| object.run_packet(&packet, &mut memory));
        outcome.map_err(|error| io::Error::other(format!("{}: {error}", packet.symbol)))?;
        for mapping in memory {
            socket.write_all(&(mapping.bytes.len() as u64).to_ne_bytes())?;
            socket.write_all(&mapping.bytes)?;
        }
    }
}

fn receive(socket: &mut UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let mut bytes = vec![0; u64::from_ne_bytes(length) as usize];
    socket.read_exact(&mut bytes)?;
    Ok(bytes)
}
