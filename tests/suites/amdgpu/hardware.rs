//! What goes wrong only with huge buffers or the host's memory, which ordinary runs do not have.

use gfx_sim::{Argument, CodeObject, Launch};

use crate::{PROCESSORS, compile, compiler};

#[test]
fn an_index_of_two_gibibytes_is_unsigned() {
    let source = ".version 0.1; .target 100;
        .kernel @far(.param[8] .addrspace(global) %out, .param[8] %distance) {
          .reg .64b %base, %wide;
          .reg .32b %index;
          ld.param.64b %base, [%out];
          ld.param.64b %wide, [%distance];
          isub.64b %base, %base, %wide;
          trunc.32b.64b %index, %wide;
          umad.32b %index, %localid.x, 4, %index;
          zext.64b.32b %wide, %index;
          st.global.32b [%base + %wide], %index;
          return;
        }";
    for processor in PROCESSORS {
        let object = CodeObject::load(&compile(&compiler(processor), source).object().unwrap()).unwrap();
        let mut arguments =
            [Argument::Buffer(vec![0; 8]), Argument::Value((1u64 << 31).to_le_bytes().into())];
        object.run(&Launch::new("far", &[2], &[2]), &mut arguments).unwrap();
        assert_eq!(arguments[0], Argument::Buffer(vec![0, 0, 0, 0x80, 4, 0, 0, 0x80]), "{processor}");
    }
}

#[test]
fn system_atomics_are_those_that_the_bus_carries() {
    let source = ".version 0.1; .target 100;
        .kernel @flags(.param[8] .addrspace(global) %out) {
          .reg .64b %base;
          .reg .32b %bit, %old;
          ld.param.64b %base, [%out];
          shl.32b %bit, 1, %localid.x;
          iatom.global.release.system.or.32b %old, [%base], %bit;
          return;
        }";
    for processor in PROCESSORS {
        let compiled = compile(&compiler(processor), source);
        assert_eq!(compiled.assembly().unwrap().contains("atomic_or"), processor == "gfx1250", "{processor}");
        let mut arguments = [Argument::Buffer(vec![0; 4])];
        let object = CodeObject::load(&compiled.object().unwrap()).unwrap();
        object.run(&Launch::new("flags", &[12], &[12]), &mut arguments).unwrap();
        assert_eq!(arguments[0], Argument::Buffer(vec![0xff, 0x0f, 0, 0]), "{processor}");
    }
}
