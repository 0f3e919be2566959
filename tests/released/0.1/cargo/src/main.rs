//! Uses every kind of item in the bindings.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}
mod plain {
    include!(concat!(env!("OUT_DIR"), "/plain.rs"));
}

use kernels::{amd, mirror, pisa, scale, variables};

unsafe extern "C" {
    /// The C launchers are in the library too.
    fn plain_scale_launch(range: *const pisa::Range, arguments: *const scale::Arguments) -> i32;
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    launches()?;
    workspace_and_variables()?;
    code_objects();
    println!("ok");
    Ok(())
}

fn launches() -> Result<(), pisa::Error> {
    let mut data = [1.0; 10];
    let at = data.as_mut_ptr();
    let mut range = pisa::Range::new([9], [4]);
    range.global_offset[0] = 1;
    assert!(scale::supported() && range.group_count() == 3);
    let launch: pisa::Launch<scale::Arguments> = scale::with(at, 2.0);
    unsafe {
        launch.run(&range)?;
        launch.run_slice(&range, 1..2)?;
        launch.run_on_threads(&range, 2)?;
        assert_eq!(plain_scale_launch(&range, &scale::Arguments::new(at, 0.5)), 0);
        plain::scale::with(at.cast(), 3_f32.to_le_bytes()).run(&plain::pisa::Range::new([1], [1])).unwrap();
    }
    assert_eq!(data, [3.0, 2.0, 2.0, 2.0, 2.0, 4.0, 4.0, 4.0, 4.0, 2.0]);
    range.work_dim = 0;
    assert_eq!(unsafe { launch.run(&range) }, Err(pisa::Error::WorkDim));
    assert!(!pisa::Error::Architecture.to_string().is_empty());
    Ok(())
}

fn workspace_and_variables() -> Result<(), pisa::Error> {
    let mut out = [0_u32; 4];
    let mut range = pisa::Range::new([4, 1], [4, 1]);
    range.stack_size = 1 << 16;
    range.printf_buffer = std::ptr::null_mut();
    let launch = mirror::with(out.as_mut_ptr().cast(), 16);
    let mut workspace = vec![0_u8; launch.workspace_size(&range)?];
    range.workspace = workspace.as_mut_ptr().cast();
    range.workspace_size = workspace.len() as u64;
    unsafe {
        *variables::bias().unwrap() = 10_u32.to_le_bytes();
        launch.run(&range)?;
    }
    assert_eq!(out, [16, 13, 11, 10]);
    Ok(())
}

fn code_objects() {
    assert_eq!(amd::processors().collect::<Vec<_>>(), ["gfx1100"]);
    assert!(amd::code_object("gfx1100:xnack-").unwrap().starts_with(b"\x7fELF"));
    assert!(amd::code_object("gfx1030").is_none());

    let kernel: amd::pisa::Kernel = amd::mirror::KERNEL;
    assert_eq!([kernel.name, kernel.symbol], ["mirror", "mirror.kd"]);
    assert_eq!([kernel.arguments_size, kernel.kernarg_size, kernel.kernarg_align % 8], [12, 272, 0]);
    assert_eq!([kernel.shared_size, kernel.max_work_group_size], [0, 1024]);
    assert_eq!(kernel.shared_parameters, [(8, 16)]);
    let range = amd::pisa::Range {
        work_dim: 1,
        local_size: [4; 3],
        global_size: [8; 3],
        global_offset: [0; 3],
        printf_buffer: 0,
    };
    let arguments = amd::mirror::Arguments::new(std::ptr::null(), 16);
    assert_eq!(kernel.fill_kernarg(&mut [0; 272], &range, arguments.as_bytes()), Some(16));
}
