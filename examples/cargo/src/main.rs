mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use kernels::{amd, pisa, saxpy};

fn main() -> Result<(), pisa::Error> {
    for processor in amd::processors() {
        let bytes = amd::code_object(processor).map_or(0, <[u8]>::len);
        println!("{processor}: {bytes} bytes of code, {} of arguments", size_of::<amd::saxpy::Arguments>());
    }
    println!("all in one bundle: {} bytes", amd::bundle().len());

    let x: Vec<f32> = (0..1000u16).map(f32::from).collect();
    let mut y = vec![1.0; x.len()];
    let range = pisa::Range::new([x.len() as u64], [256]);
    let launch = saxpy::with(x.as_ptr(), y.as_mut_ptr(), 2.5, x.len() as u32);
    // SAFETY: both buffers have that many elements, and each work-item writes only its own.
    unsafe { launch.run_on_threads(&range, 0) }?;
    println!("y[999] = {}", y[999]);
    Ok(())
}

/// These run on any host.
#[cfg(test)]
mod tests {
    include!(concat!(env!("OUT_DIR"), "/kernels.interpret.rs"));

    #[test]
    fn only_the_first_elements_change() -> Result<(), pisac::Error> {
        let mut y = [1.0; 4];
        saxpy::interpret(&[1.0, 2.0, 3.0, 4.0], &mut y, 2.5, 3).run([256], [256])?;
        assert_eq!(y, [3.5, 6.0, 8.5, 1.0]);
        Ok(())
    }

    #[test]
    fn a_short_buffer_is_an_error() {
        let error = saxpy::interpret(&[1.0], &mut [1.0; 2], 2.5, 2).run([2], [2]).unwrap_err();
        assert!(error.to_string().contains("out-of-bounds"), "{error}");
    }
}
