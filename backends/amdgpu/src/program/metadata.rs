//! The note from which the runtime learns each kernel's arguments and needs: MessagePack in the
//! object, and YAML in the assembly.

use std::borrow::Cow;
use std::fmt::Write;

use pisac_ir::{KernelParam, Space};
use rmp::encode::{self, ByteBuf};

use super::{CodeObject, HIP_ENTRY_PREFIX, KernelInfo};
use crate::abi::{self, Hidden};
use crate::cpu::Feature;

pub enum Node<'a> {
    Bool(bool),
    Number(u32),
    Text(Cow<'a, str>),
    List(Vec<Self>),
    /// Sorted by key.
    Map(Vec<(&'static str, Self)>),
    /// A list that is made one item at a time, since the whole would be larger than the code.
    Kernels(&'a CodeObject),
}

use Node::*;

fn map<'a>(entries: impl IntoIterator<Item = (&'static str, Node<'a>)>) -> Node<'a> {
    let mut entries: Vec<_> = entries.into_iter().collect();
    entries.sort_by_key(|entry| entry.0);
    Map(entries)
}

pub fn of(object: &CodeObject) -> Node<'_> {
    map([
        ("amdhsa.kernels", Kernels(object)),
        ("amdhsa.target", Text(object.target_id().into())),
        // Code object versions 5 and 6.
        ("amdhsa.version", List(vec![Number(1), Number(2)])),
    ])
}

/// Every kernel under its own name, and then under that for HIP.
fn kernel_entries(object: &CodeObject) -> impl Iterator<Item = Node<'_>> {
    let own = object
        .kernels()
        .map(|kernel| entry(&kernel, kernel.name.into(), kernel.symbol, arguments(&kernel), object));
    let for_hip = object.kernels().map(|kernel| {
        let size = kernel.argument_bytes();
        let whole = (size > 0).then(|| map(slot(0, size, "by_value")));
        let name = kernel.hip_entry();
        entry(&kernel, name.clone().into(), &name, whole.into_iter().collect(), object)
    });
    own.chain(for_hip)
}

fn entry<'a>(
    kernel: &KernelInfo<'a>,
    name: Cow<'a, str>,
    symbol: &str,
    arguments: Vec<Node<'a>>,
    object: &CodeObject,
) -> Node<'a> {
    let (source, resources) = (kernel.source, kernel.resources);
    let always = [
        (".args", List(arguments)),
        (".group_segment_fixed_size", Number(resources.shared_bytes)),
        (".kernarg_segment_align", Number(source.params.iter().map(|param| param.align).fold(8, u32::max))),
        (".kernarg_segment_size", Number(kernel.argument_bytes())),
        (".max_flat_workgroup_size", Number(abi::max_work_group_size(source))),
        (".name", Text(name)),
        (".private_segment_fixed_size", Number(resources.scratch_bytes)),
        (".sgpr_count", Number(resources.all_sgprs)),
        (".symbol", Text(format!("{symbol}.kd").into())),
        (".uses_dynamic_stack", Bool(resources.dynamic_stack)),
        (".vgpr_count", Number(resources.vgprs)),
        (".wavefront_size", Number(object.cpu.wave_size())),
    ];
    let size = source.required_size.map(|size| (".reqd_workgroup_size", List(size.map(Number).into())));
    let hint = source.vector_type_hint.as_ref().map(|hint| (".vec_type_hint", Text(hint.into())));
    let mode =
        object.cpu.has(Feature::WorkGroupProcessor).then_some((".workgroup_processor_mode", Number(1)));
    map(always.into_iter().chain(size).chain(hint).chain(mode))
}

/// The alignment of the memory that the runtime gives a shared parameter.
pub fn shared_alignment(param: &KernelParam) -> u32 {
    param.pointee_align.unwrap_or(1).max(16)
}

fn slot<'a>(offset: u32, size: u32, kind: &'a str) -> [(&'static str, Node<'a>); 3] {
    [(".offset", Number(offset)), (".size", Number(size)), (".value_kind", Text(kind.into()))]
}

fn arguments<'a>(kernel: &KernelInfo<'a>) -> Vec<Node<'a>> {
    let source = kernel.source;
    let shared_count = kernel.shared_parameters().count();
    let explicit = source.params.iter().map(|param| argument(param, shared_count));
    let hidden = Hidden::all().filter(|_| kernel.inputs.hidden_arguments);
    let hidden =
        hidden.map(|hidden| map(slot(Hidden::start(source) + hidden.offset(), hidden.size(), hidden.kind())));
    explicit.chain(hidden).collect()
}

fn argument(param: &KernelParam, shared_count: usize) -> Node<'_> {
    let (kind, space) = match param.pointee {
        Some(Space::Shared) if shared_count == 1 => ("dynamic_shared_pointer", Some("local")),
        // HIP would give each of several four bytes, so the caller passes their addresses.
        Some(Space::Shared) => ("by_value", None),
        Some(Space::Global) => ("global_buffer", Some("global")),
        Some(Space::Const) => ("global_buffer", Some("constant")),
        Some(Space::Generic) => ("global_buffer", Some("generic")),
        Some(Space::Private) | None => ("by_value", None),
    };
    let always =
        slot(param.offset, param.size, kind).into_iter().chain([(".name", Text(Cow::from(&param.name)))]);
    let space = space.map(|space| (".address_space", Text(space.into())));
    let align =
        (param.pointee == Some(Space::Shared)).then(|| (".pointee_align", Number(shared_alignment(param))));
    map(always.chain(space).chain(align))
}

impl Node<'_> {
    pub fn message_pack(&self) -> Vec<u8> {
        let mut bytes = ByteBuf::new();
        self.pack(&mut bytes);
        bytes.into_vec()
    }

    fn pack(&self, out: &mut ByteBuf) {
        // Writing to memory cannot fail.
        match self {
            Bool(value) => _ = encode::write_bool(out, *value),
            Number(value) => _ = encode::write_uint(out, (*value).into()),
            Text(text) => _ = encode::write_str(out, text),
            List(items) => {
                _ = encode::write_array_len(out, items.len() as u32);
                items.iter().for_each(|item| item.pack(out));
            }
            Kernels(object) => {
                _ = encode::write_array_len(out, 2 * object.resources.len() as u32);
                for entry in kernel_entries(object) {
                    entry.pack(out);
                }
            }
            Map(entries) => {
                _ = encode::write_map_len(out, entries.len() as u32);
                for (key, value) in entries {
                    _ = encode::write_str(out, key);
                    value.pack(out);
                }
            }
        }
    }

    /// Appends the lines of a map. `first` goes before the first key, and as much space before the rest.
    pub fn yaml(&self, first: &str, lines: &mut Vec<String>) {
        let Map(entries) = self else { return };
        let indent = " ".repeat(first.len());
        for (index, (key, value)) in entries.iter().enumerate() {
            let start = if index == 0 { first } else { &indent };
            match value {
                List(items) if matches!(items.first(), Some(Map(_))) => {
                    lines.push(format!("{start}{key}:"));
                    items.iter().for_each(|item| item.yaml(&format!("{indent}  - "), lines));
                }
                Kernels(object) if !object.resources.is_empty() => {
                    lines.push(format!("{start}{key}:"));
                    for entry in kernel_entries(object) {
                        entry.yaml(&format!("{indent}  - "), lines);
                    }
                }
                _ => lines.push(format!("{start}{key}: {}", value.flow_yaml())),
            }
        }
    }

    fn flow_yaml(&self) -> String {
        match self {
            Bool(value) => value.to_string(),
            Number(value) => value.to_string(),
            Text(text) => yaml_text(text),
            List(items) => format!("[{}]", items.iter().map(Self::flow_yaml).collect::<Vec<_>>().join(", ")),
            Map(_) => "{}".into(),
            Kernels(_) => "[]".into(),
        }
    }
}

/// The assembler reads even quoted text as a number or a truth value if it can, unless it is tagged.
fn yaml_text(text: &str) -> String {
    const NOT_TEXT: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let is_word = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    let starts_word =
        text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') || text.starts_with(HIP_ENTRY_PREFIX);
    let is_plain = starts_word && text.chars().all(is_word);
    if is_plain && !NOT_TEXT.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return text.into();
    }
    let mut tagged = String::from("!str \"");
    for c in text.chars() {
        if is_word(c) {
            tagged.push(c);
        } else {
            _ = write!(tagged, "\\U{:08x}", u32::from(c));
        }
    }
    tagged + "\""
}
