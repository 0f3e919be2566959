//! The MessagePack note that tells a runtime about each kernel.

use rmpv::Value;

use super::Loaded;
use crate::processor::Processor;

pub struct KernelMetadata {
    pub name: String,
    pub symbol: String,
    pub parameters: Vec<Parameter>,
    pub kernarg_size: u32,
    pub lds_size: u32,
    pub scratch_size: u32,
    pub uses_dynamic_stack: bool,
    pub wave_size: u32,
    pub sgprs: u32,
    pub vgprs: u32,
    pub largest_group: u32,
    pub required_group: Option<Vec<u32>>,
    pub whole_groups_only: bool,
}

pub struct Parameter {
    pub offset: u32,
    pub size: u32,
    pub kind: String,
    pub pointee_alignment: Option<u32>,
}

pub fn parse(mut note: &[u8], processor: Processor) -> Loaded<Vec<KernelMetadata>> {
    let root = rmpv::decode::read_value(&mut note).map_err(|error| format!("metadata: {error}"))?;
    let target = required(&root, "amdhsa.target", Value::as_str)?;
    if target.split(':').next() != Some(&format!("amdgcn-amd-amdhsa--{}", processor.name)) {
        return Err(format!("the metadata is for `{target}`, and the header for {}", processor.name));
    }
    if required(&root, "amdhsa.version", numbers)?.first() != Some(&1) {
        return Err("the metadata's major version is not 1".to_owned());
    }
    required(&root, "amdhsa.kernels", Value::as_array)?.iter().map(kernel).collect()
}

fn kernel(map: &Value) -> Loaded<KernelMetadata> {
    let kernarg_size = required(map, ".kernarg_segment_size", number)?;
    required(map, ".kernarg_segment_align", |value| number(value).filter(|align| align.is_power_of_two()))?;
    let parameters = map[".args"].as_array().into_iter().flatten();
    Ok(KernelMetadata {
        name: required(map, ".name", Value::as_str)?.to_owned(),
        symbol: required(map, ".symbol", Value::as_str)?.to_owned(),
        parameters: parameters.map(|map| parameter(map, kernarg_size)).collect::<Loaded<_>>()?,
        kernarg_size,
        lds_size: required(map, ".group_segment_fixed_size", number)?,
        scratch_size: required(map, ".private_segment_fixed_size", number)?,
        uses_dynamic_stack: map[".uses_dynamic_stack"].as_bool() == Some(true),
        wave_size: required(map, ".wavefront_size", number)?,
        sgprs: required(map, ".sgpr_count", number)?,
        vgprs: required(map, ".vgpr_count", number)?,
        largest_group: required(map, ".max_flat_workgroup_size", number)?,
        required_group: numbers(&map[".reqd_workgroup_size"]),
        whole_groups_only: number(&map[".uniform_work_group_size"]) == Some(1),
    })
}

fn parameter(map: &Value, kernarg_size: u32) -> Loaded<Parameter> {
    let (offset, size) = (required(map, ".offset", number)?, required(map, ".size", number)?);
    if offset.saturating_add(size) > kernarg_size {
        return Err(format!("the parameter at offset {offset} lies outside the kernarg segment"));
    }
    let kind = required(map, ".value_kind", Value::as_str)?.to_owned();
    Ok(Parameter { offset, size, kind, pointee_alignment: number(&map[".pointee_align"]) })
}

fn required<'a, T>(map: &'a Value, key: &str, read: impl Fn(&'a Value) -> Option<T>) -> Loaded<T> {
    read(&map[key]).ok_or_else(|| format!("the metadata has no valid `{key}`"))
}

fn number(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn numbers(value: &Value) -> Option<Vec<u32>> {
    value.as_array()?.iter().map(number).collect()
}
