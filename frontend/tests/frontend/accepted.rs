//! Spellings that must be accepted, and what declarations become.

use pisac_ir::{Datum, Linkage, Module, Space, Symbol};

use crate::{HEADER, kernel, module, run};

fn names(module: &Module) -> Vec<&str> {
    let functions = module.functions.values().map(|function| function.name.as_str());
    let variables = module.globals.values().map(|global| &global.variable).chain(module.shared.values());
    functions.chain(variables.map(|variable| variable.name.as_str())).collect()
}

#[test]
fn spellings_of_a_file_give_the_same_module() {
    let plain = kernel("again:\nld.global.32b %w, [%out + 8];\nucmp.eq.32b %p, %w, 1;\ngoto.cond %p, again;");
    let variants = [
        plain.replace('\n', "\r\n").into_bytes(),
        format!("// remark\n{plain}").replace('\n', "\r").into_bytes(),
        [b"\xef\xbb\xbf", plain.trim_end().as_bytes()].concat(),
        plain.split('\n').map(str::as_bytes).collect::<Vec<_>>().join(&b" // \xff\0 } \" \r {\n"[..]),
        plain.replace(' ', " \t").replace("0.1", "1.0").replace("100", "100ca").into_bytes(),
        plain.replace("[%out + 8]", "[%out+0X8]").into_bytes(),
        plain.replace("[%out + 8]", "[ %out - -8 ]").replace("global.32b", "global.weak.ri.32b").into_bytes(),
        plain
            .replace("[%buffer]", "[@buffer+0]")
            .replace("(global)", "(global) .access(read_write)")
            .into_bytes(),
    ];
    let expected = module(&[&plain]).to_string();
    for variant in variants {
        assert_eq!(module(&[variant]).to_string(), expected);
    }
}

#[test]
fn bodies_may_be_empty_or_end_without_return() {
    let text = ".kernel @a() {}\n.function void @b(.32b, .reg .v2.8b %v) {\n.reg:\n.const:\n}\n\
                .function .128b @c() {\nreturn -1;\nunused:\n}\n.function .v3.64b @d() {}";
    assert_eq!(names(&module(&[format!("{HEADER}{text}")])), ["a", "b", "c", "d"]);
}

#[test]
fn a_name_holds_throughout_its_scope_and_hides_outer_ones() {
    let body = "mov.32b %r1, 1;
        mov.32b %r.x, 7;
        {
            mov.32b %r1, 2;
            { st.global.32b [%out], %r1; }
            .reg .32b %r1;
        }
        { .reg .64b %r<1~2>; mov.64b %r1, 3; }
        st.global.32b [%out + 4], %r1;
        st.global.32b [%out + 8], %r.x;
        ld.const.32b %w, [@value];
        st.global.32b [%out + 12], %w;
        .const .align 4 @value = { .32b 9 };
        .reg .32b %r<0~10>, %r1<0~16000000>, %r.x;";
    let text = kernel(body) + ".const .align 4 @value = { .32b 8 };";
    assert_eq!(run(&module(&[text]), 1, 4).unwrap(), [2, 1, 7, 9]);
}

#[test]
fn initializers_are_cut_to_size_and_may_hold_addresses() {
    let text = r#".export .const .align 8 .section(".data.\"x") .host_access("Table") @table =
        { .8b 0x1FF, .16b -2, .zero 5, .64b @table+8, .64b @table-8, .64b @"\01?f@@Z" };
        .function void @"\01?f@@Z"() {}"#;
    let module = module(&[format!("{HEADER}{text}")]);
    let (id, table) = module.globals.iter().next().unwrap();
    let (function, _) = module.functions.iter().next().unwrap();
    let data = [
        Datum::Bytes(vec![0xff, 0xfe, 0xff]),
        Datum::Zeros(5),
        Datum::Address(Symbol::Global(id), 8),
        Datum::Address(Symbol::Global(id), -8),
        Datum::Address(Symbol::Function(function), 0),
    ];
    assert_eq!(table.initializer.as_deref(), Some(&data[..]));
    assert_eq!((table.variable.size, table.variable.align), (32, 8));
    assert_eq!((table.space, table.linkage), (Space::Const, Linkage::Export));
    assert_eq!((table.section.as_deref(), table.host_name.as_deref()), (Some(".data.\"x"), Some("Table")));
    assert_eq!(names(&module), ["?f@@Z", "table"]);
}

#[test]
fn kernel_parameters_lie_at_their_alignment() {
    let text = ".kernel .vec_type_hint(uint16) .reqd_work_group_size(32, 2, 16) @k(.param[1] %a, \
                .param[2] .align(2) %b, .param[4] .addrspace(shared) .ptr_align(64) %c) {}";
    let module = module(&[format!("{HEADER}{text}")]);
    let (_, _, kernel) = module.kernels().next().unwrap();
    let layout: Vec<_> =
        kernel.params.iter().map(|param| (param.offset, param.pointee, param.pointee_align)).collect();
    assert_eq!(layout, [(0, None, None), (2, None, None), (8, Some(Space::Shared), Some(64))]);
    assert_eq!(
        (kernel.required_size, kernel.vector_type_hint.as_deref()),
        (Some([32, 2, 16]), Some("uint16"))
    );
}

#[test]
fn a_backslash_that_starts_no_escape_is_itself() {
    let text = r#".global @"two\nlines"[4]; .global @"dir\sub\4"[4]; .global @"\41\\n\""[4];"#;
    assert_eq!(names(&module(&[format!("{HEADER}{text}")])), ["two\nlines", r"dir\sub\4", r#"A\n""#]);
}

#[test]
fn missing_work_group_sizes_are_one() {
    let text = ".kernel .reqd_work_group_size(48) @a() {}\n.kernel .reqd_work_group_size(8, 4) @b() {}";
    let module = module(&[format!("{HEADER}{text}")]);
    let sizes: Vec<_> = module.kernels().map(|(_, _, kernel)| kernel.required_size).collect();
    assert_eq!(sizes, [Some([48, 1, 1]), Some([8, 4, 1])]);
}

#[test]
fn a_variable_is_padded_only_as_far_as_a_load_can_reach() {
    let kernel = |name: &str, size: u32, shift: u32| {
        format!(
            ".kernel @{name}() {{
                .shared .align 16 @tile[{size}];
                .reg .32b %at;
                .reg .v4.32b %v;
                shl.32b %at, %localid.x, {shift};
                ld.shared.v4.32b %v, [@tile + %at];
            }}\n"
        )
    };
    let kernels = [kernel("aligned", 256, 4), kernel("words", 256, 2), kernel("ragged", 264, 4)];
    let module = module(&[HEADER.to_owned() + &kernels.concat()]);
    let paddings: Vec<_> = module.shared.values().map(|tile| tile.padding).collect();
    assert_eq!(paddings, [0, 12, 8]);
}

#[test]
fn linking_keeps_internal_symbols_apart() {
    let function = |linkage: &str, name: &str, value: u32| {
        format!(
            "{linkage} .function .32b @{name}() {{
                .const .align 4 @own = {{ .32b {value} }};
                .shared .align 4 @cell[4];
                .reg .32b %r;
                ld.const.32b %r, [@own];
                iatom.shared.xchg.32b %r, [@cell], %r;
                ld.shared.32b %r, [@cell];
                return %r;
            }}\n"
        )
    };
    let body = "call %v3.x, @get();\ncall %v3.y, @other();\nld.global.32b %v3.z, [@open];\nst.global.v3.32b [%out], %v3;";
    let imports =
        ".import .function .32b @other();\n.import .global @open[0];\n.import .global @unused[4];\n";
    let first = kernel(body) + imports + &function("", "get", 1);
    let second = format!("{HEADER}.export .global .align 4 @open = {{ .32b 3 }};\n.global @own.1[1];\n")
        + &function(".export", "get", 4)
        + &function(".export", "other", 2);
    let module = module(&[first, second]);
    assert_eq!(run(&module, 1, 3).unwrap(), [1, 2, 3]);
    let variables = ["open", "own.1", "own", "own.2", "own.3", "cell", "cell.1", "cell.2"];
    assert_eq!(names(&module), [&["test", "get.1", "get", "other"][..], &variables].concat());
}

#[test]
fn each_kernel_has_all_of_shared_memory() {
    let kernel =
        |name| format!(".kernel @{name}() {{ .shared @s[65536]; .reg .32b %a; addrof.32b %a, @s; }}\n");
    assert_eq!(module(&[format!("{HEADER}{}{}", kernel("a"), kernel("b"))]).shared.len(), 2);
}
