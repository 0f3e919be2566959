mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use kernels::{amd, pisa, saxpy};

fn main() -> Result<(), pisa::Error> {
    for processor in amd::processors() {
        let bytes = amd::code_object(processor).map_or(0, <[u8]>::len);
        println!("{processor}: {bytes} bytes of code, {} of arguments", size_of::<amd::saxpy::Arguments>());
    }

    let x: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let mut y = vec![1.0; x.len()];
    let range = pisa::Range::new([x.len() as u64], [256]);
    let launch = saxpy::with(x.as_ptr(), y.as_mut_ptr(), 2.5, x.len() as u32);
    // SAFETY: both buffers have that many elements, and each work-item writes only its own.
    unsafe { launch.run_on_threads(&range, 0) }?;
    println!("y[999] = {}", y[999]);
    Ok(())
}
