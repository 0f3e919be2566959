//! What sysfs says of a machine with one CPU and one GPU.

use std::path::Path;

/// As in `driver/kfd.c`.
const GPU_ID: u64 = 1;
const FIRST_SIMD: u64 = 1 << 31;
const COMPUTE_UNITS: u64 = 8;
const DOORBELLS_OF_64_BITS: u64 = 2 << 12;
/// With this, pinned host memory has the same address on the GPU, so the driver translates none.
const SHARED_VIRTUAL_MEMORY: u64 = 1 << 27;

type Properties = Vec<(&'static str, u64)>;

/// The name is `gfx` and the major version, then a hexadecimal digit each for the minor version and the stepping.
fn gpu(processor: &str) -> Properties {
    let (major, rest) = processor["gfx".len()..].split_at(processor.len() - "gfx".len() - 2);
    let major: u64 = major.parse().unwrap();
    let rest = u64::from_str_radix(rest, 16).unwrap();
    let (wave_size, simds) = if major == 9 { (64, 4) } else { (32, 2) };
    vec![
        ("gfx_target_version", major * 10000 + rest / 16 * 100 + rest % 16),
        ("vendor_id", 0x1002),
        // A real product's id would overrule the version.
        ("device_id", 0x7fff),
        ("drm_render_minor", 128),
        ("capability", DOORBELLS_OF_64_BITS | SHARED_VIRTUAL_MEMORY),
        // New enough to need no workarounds.
        ("fw_version", 1000),
        ("wave_front_size", wave_size),
        ("simd_id_base", FIRST_SIMD),
        ("simd_count", COMPUTE_UNITS * simds),
        ("simd_per_cu", simds),
        ("max_waves_per_simd", 32 / simds),
        ("max_slots_scratch_cu", 32),
        ("cu_per_simd_array", COMPUTE_UNITS),
        ("array_count", 1),
        ("simd_arrays_per_engine", 1),
        ("num_xcc", 1),
        ("num_cp_queues", 8),
        ("lds_size_in_kb", 64),
        ("max_engine_clk_fcompute", 2000),
        ("caches_count", 2),
    ]
}

pub fn write(processor: &str, folder: &Path) {
    let write = |name: &str, text: String| {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    };
    let list = |properties: &[(&str, u64)]| {
        properties.iter().map(|(key, value)| format!("{key} {value}\n")).collect()
    };
    write("generation_id", "1\n".into());
    write("system_properties", list(&[("platform_id", 0)]));
    let cpu = vec![("cpu_cores_count", 1), ("max_engine_clk_ccompute", 2000)];
    for (node, gpu_id, mut properties) in [(0, 0, cpu), (1, GPU_ID, gpu(processor))] {
        properties.extend([("mem_banks_count", 1), ("io_links_count", 1)]);
        write(&format!("nodes/{node}/gpu_id"), format!("{gpu_id}\n"));
        write(&format!("nodes/{node}/properties"), list(&properties));
        // Heap 0 is the system's memory, and heap 1 a GPU's.
        let bank = [("heap_type", node), ("size_in_bytes", 8 << 30), ("width", 64)];
        write(&format!("nodes/{node}/mem_banks/0/properties"), list(&bank));
        // Type 2 is PCI Express.
        let link = [("type", 2), ("node_from", node), ("node_to", 1 - node), ("weight", 20)];
        write(&format!("nodes/{node}/io_links/0/properties"), list(&link));
    }
    for (index, kib) in [(0, 32), (1, 1024)] {
        // Type 9 is a GPU's data cache.
        let cache = [
            ("processor_id_low", FIRST_SIMD),
            ("level", index + 1),
            ("size", kib),
            ("cache_line_size", 128),
            ("type", 9),
        ];
        write(&format!("nodes/1/caches/{index}/properties"), list(&cache));
    }
}
