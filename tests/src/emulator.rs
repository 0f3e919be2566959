//! Runs AArch64 objects under QEMU.
//!
//! Starting and linking cost more than most kernels do. So one host program is built once, and each
//! process loads an object and carries out a whole list of launches. `host/host.c` has the format.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::OnceLock;

use pisac_aarch64::Cpu;
use pisac_interpreter::{Argument, Launch};
use pisac_ir::Module;

use crate::Run;
use crate::tool::Scratch;

const SOURCES: [(&str, &str); 3] = [
    ("host.c", include_str!("host/host.c")),
    ("sve2p2.c", include_str!("host/sve2p2.c")),
    ("zeroing.s", include_str!("host/zeroing.s")),
];
const SYSTEM_ROOT: &str = "/usr/aarch64-linux-gnu";
/// The launch after the last, and the argument offset of the printf buffer.
const NONE: u64 = u64::MAX;

/// The host program, which is kept beside the running executable.
fn host() -> Result<PathBuf, String> {
    let options = pisac_backend::Options::default();
    let header = pisac_aarch64::compile(Module::default(), &Cpu::Sve2.into(), &options)
        .and_then(|empty| empty.header(&Default::default()));
    let header = header.map_err(|error| error.message)?;
    let mut hasher = DefaultHasher::new();
    (SOURCES, &header).hash(&mut hasher);
    let executable = std::env::current_exe().map_err(|error| error.to_string())?;
    let path = executable.with_file_name(format!("sve-host-{:016x}", hasher.finish()));
    if !path.exists() {
        let scratch = Scratch::new()?;
        scratch.write("pisa.h", header)?;
        SOURCES.iter().try_for_each(|(name, text)| scratch.write(name, text))?;
        let unfinished = path.with_extension(std::process::id().to_string());
        let flags = [
            "--target=aarch64-linux-gnu",
            "-march=armv8-a",
            "-O1",
            "-Wall",
            "-Werror",
            "-fuse-ld=lld",
            "-rdynamic",
            "-o",
        ];
        scratch.run(
            "clang-22",
            &[&flags[..], &[&unfinished.to_string_lossy()], &SOURCES.map(|(name, _)| name)].concat(),
        )?;
        std::fs::rename(unfinished, &path).map_err(|error| error.to_string())?;
    }
    Ok(path)
}

pub(crate) fn run(
    module: &Module,
    cpu: Cpu,
    object: &[u8],
    launches: &[Launch],
    vector_bits: &[u32],
) -> Result<Vec<Run>, String> {
    static HOST: OnceLock<Result<PathBuf, String>> = OnceLock::new();
    let host = HOST.get_or_init(host).clone()?;
    // A streaming length is a power of two.
    let is_streaming = cpu.processor().features.is_streaming();
    let lengths = vector_bits.iter().map(|&bits| if is_streaming { 1 << bits.ilog2() } else { bits });
    let runs =
        || lengths.clone().flat_map(|bits| launches.iter().enumerate().map(move |launch| (bits, launch)));
    let mut request = Request::default();
    for (bits, (_, launch)) in runs() {
        request.launch(module, launch, bits)?;
    }
    request.words([NONE]);

    let scratch = Scratch::new()?;
    scratch.write("kernels.o", object)?;
    scratch.write("request", request.0)?;
    // The library's note makes the loader guard its pages, so a missing landing pad faults.
    let link = "-shared -z text -z force-bti --fatal-warnings --wrap=getauxval kernels.o -o kernels.so";
    scratch.run("aarch64-linux-gnu-ld", &link.split(' ').collect::<Vec<_>>())?;
    let machine = "max,pauth-impdef=on,sme_fa64=off,sve-default-vector-length=256";
    let command =
        ["-cpu", machine, "-L", SYSTEM_ROOT, &host.to_string_lossy(), "./kernels.so", "request", cpu.word()];
    let reply = scratch.run("qemu-aarch64", &command)?;

    let mut reply = &reply[..];
    let read = |(bits, (index, launch))| {
        let result = read_result(&mut reply, launch).ok_or("the host's reply is cut short")?;
        Ok(Run { index, result, vector_bits: Some(bits) })
    };
    runs().map(read).collect()
}

fn read_result(reply: &mut &[u8], launch: &Launch) -> Option<Result<Launch, String>> {
    let line = reply.split_off(..=reply.iter().position(|&byte| byte == b'\n')?)?;
    if line != b"ok\n" {
        return Some(Err(String::from_utf8_lossy(line).trim_end().to_owned()));
    }
    let mut finished = launch.clone();
    for argument in &mut finished.arguments {
        if let Argument::Buffer(bytes) = argument {
            *bytes = reply.split_off(..bytes.len())?.to_vec();
        }
    }
    if let Some(bytes) = &mut finished.printf_buffer {
        *bytes = reply.split_off(..bytes.len())?.to_vec();
    }
    Some(Ok(finished))
}

#[derive(Default)]
struct Request(Vec<u8>);

impl Request {
    fn words(&mut self, words: impl IntoIterator<Item = u64>) {
        self.0.extend(words.into_iter().flat_map(u64::to_le_bytes));
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.words([bytes.len() as u64]);
        self.0.extend(bytes);
    }

    fn launch(&mut self, module: &Module, launch: &Launch, vector_bits: u32) -> Result<(), String> {
        let found = module.kernels().find(|(_, function, _)| function.name == launch.kernel);
        let (.., kernel) = found.ok_or_else(|| format!("there is no kernel named {}", launch.kernel))?;
        let mut arguments = vec![0; kernel.argument_bytes() as usize];
        let mut buffers = Vec::new();
        for (param, argument) in kernel.params.iter().zip(&launch.arguments) {
            let place = &mut arguments[param.offset as usize..];
            match argument {
                Argument::Value(bytes) => place[..bytes.len()].copy_from_slice(bytes),
                Argument::Shared(size) => place[..4].copy_from_slice(&size.to_le_bytes()),
                Argument::Buffer(bytes) => {
                    buffers.push((param.offset.into(), param.pointee_align.unwrap_or(1), bytes))
                }
            }
        }
        buffers.extend(launch.printf_buffer.as_ref().map(|bytes| (NONE, 1, bytes)));

        let range = launch.range;
        self.words([vector_bits / 8, range.dimensions].into_iter().chain(range.local_size).map(u64::from));
        self.words(range.global_size.into_iter().chain(range.global_offset));
        self.bytes(format!("{}_launch", launch.kernel).as_bytes());
        self.bytes(&arguments);
        self.words([buffers.len() as u64]);
        for (offset, align, bytes) in buffers {
            self.words([offset, align.max(8).into()]);
            self.bytes(bytes);
        }
        Ok(())
    }
}
