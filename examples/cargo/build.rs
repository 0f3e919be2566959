fn main() {
    pisac::Build::new()
        .file("../saxpy.pisa")
        .signature("saxpy(*const f32, *mut f32, f32, u32)")
        .target("sve2")
        .target("gfx1100")
        .target("gfx1201")
        .interpreter(true)
        .compile("kernels");
}
