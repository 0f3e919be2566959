//! Makes a kernel of a few lines of assembly.

use std::process::Command;

use gfx_sim::{Argument, CodeObject, Error, Launch};

use crate::tools::{run, words};

const BUFFER_BYTES: usize = 256;

/// A kernel with 16 VGPRs, 24 SGPRs, 256 bytes of LDS and 16 of scratch. `body` has `;` between instructions, and
/// starts with the address of a zeroed buffer in `s[2:3]`, the local id in `v0` and four times that in `v1`.
#[derive(Clone, Copy)]
pub struct Kernel<'a> {
    pub processor: &'a str,
    pub body: &'a str,
    /// Replaces the first text with the second in the assembly around the body.
    pub edit: (&'a str, &'a str),
}

impl<'a> Kernel<'a> {
    pub fn new(processor: &'a str, body: &'a str) -> Self {
        Self { processor, body, edit: ("", "") }
    }

    fn has_old_names(&self) -> bool {
        self.processor.starts_with("gfx9") || self.processor.starts_with("gfx10")
    }

    fn source(&self) -> String {
        let processor = self.processor;
        let start = match processor {
 _ if self.has_old_names() => "s_load_dwordx2 s[2:3], s[0:1], 0; s_waitcnt lgkmcnt(0)",
            "gfx1201" => "s_load_b64 s[2:3], s[0:1], 0; s_wait_kmcnt 0",
            "gfx1250" => {
                "v_nop; global_prefetch_b8 v0, s[0:1]; v_nop; v_nop; s_setreg_imm32_b32 hwreg(HW_REG_WAVE_MODE, 25, 1), 1
                s_load_b64 s[2:3], s[0:1], 0; s_wait_kmcnt 0"
            }
            _ => "s_load_b64 s[2:3], s[0:1], 0; s_waitcnt lgkmcnt(0)",
        };
        let scratch = if matches!(processor, "gfx908" | "gfx90a" | "gfx1010" | "gfx1030") {
            "system_sgpr_private_segment_wavefront_offset"
        } else {
            "enable_private_segment"
        };
        let (lanes, more) = match processor {
            "gfx908" => (64, ""),
            "gfx90a" | "gfx942" | "gfx950" => (64, ".amdhsa_accum_offset 16"),
            "gfx1250" => (32, ""),
            _ => (32, ".amdhsa_wavefront_size32 1"),
        };
        let padding = if lanes == 64 { "256, 4, 0xbf800000" } else { "96, 4, 0xbf9f0000" };
        let frame = format!(
            ".text; .globl test; .protected test; .type test,@function; .p2align 8; test:
            {start}; v_lshlrev_b32 v1, 2, v0; BODY; s_endpgm; .fill {padding}

            .rodata; .p2align 6; .amdhsa_kernel test
            .amdhsa_group_segment_fixed_size 256; .amdhsa_private_segment_fixed_size 16; .amdhsa_{scratch} 1
            .amdhsa_kernarg_size 8; .amdhsa_user_sgpr_kernarg_segment_ptr 1; .amdhsa_user_sgpr_count 15
            .amdhsa_next_free_vgpr 16; .amdhsa_next_free_sgpr 24; .amdhsa_float_denorm_mode_32 3; {more}
            .end_amdhsa_kernel; .amdgpu_metadata
            {{amdhsa.version: [1, 2], amdhsa.target: amdgcn-amd-amdhsa--{processor}, amdhsa.kernels: [{{
              .name: test, .symbol: test.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8,
              .group_segment_fixed_size: 256, .private_segment_fixed_size: 16, .wavefront_size: {lanes},
              .sgpr_count: 24, .vgpr_count: 16, .max_flat_workgroup_size: 64,
              .args: [{{.offset: 0, .size: 8, .value_kind: global_buffer}}]}}]}}
            .end_amdgpu_metadata;"
        );
        frame.replacen(self.edit.0, self.edit.1, 1).replace("BODY", self.body).replace(';', "\n")
    }

    pub fn assemble(&self) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        std::fs::write(folder.join("test.s"), self.source()).unwrap();
        let mut assembler = Command::new("llvm-mc-22");
        assembler.args(["-triple=amdgcn-amd-amdhsa", "-filetype=obj", "test.s", "-o", "test.o"]);
        if !self.has_old_names() {
            assembler.arg("-mattr=+real-true16");
        }
        run(folder, assembler.arg(format!("-mcpu={}", self.processor)));
        run(folder, Command::new("ld.lld-22").args(["-shared", "test.o", "-o", "test.hsaco"]));
        std::fs::read(folder.join("test.hsaco")).unwrap()
    }

    /// Runs work-groups of `local_size`, and gives the buffer.
    pub fn run(&self, global_size: u64, local_size: u32) -> Result<Vec<u32>, Error> {
        let launch = Launch {
            instruction_limit: 10_000,
            later_errata: true,
            ..Launch::new("test", &[global_size], &[local_size])
        };
        let mut arguments = [Argument::Buffer(vec![0; BUFFER_BYTES])];
        CodeObject::load(&self.assemble())?.run(&launch, &mut arguments)?;
        let [Argument::Buffer(bytes)] = &arguments else { unreachable!() };
        Ok(words(bytes))
    }
}
