//! Turns an enum of tools or actions into the listings that models and MCP clients read.

use amends_llm::ToolSpec;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

/// One spec for each variant of `T`, which is tagged by the field `tag`. Doc comments describe them.
pub fn specs<T: JsonSchema>(tag: &str) -> Vec<ToolSpec> {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    plain(&mut schema);
    let variants = schema["oneOf"].as_array().cloned().unwrap_or_default();
    let spec = |mut schema: Value| {
        let name = schema["properties"][tag]["const"].as_str().unwrap_or_default().to_owned();
        let description =
            schema.as_object_mut().and_then(|it| it.remove("description")).unwrap_or_default();
        remove_fields(&mut schema, &[tag]);
        ToolSpec { name, description: description.as_str().unwrap_or_default().to_owned(), schema }
    };
    variants.into_iter().map(spec).collect()
}

/// Leaves only the schema words that every provider takes, and unwraps the lines of doc comments.
fn plain(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(plain),
        Value::Object(fields) => {
            fields.retain(|name, value| {
                !(name == "format" && value.is_string() || name == "default")
            });
            if let Some(Value::Array(types)) = fields.get("type") {
                fields.insert("type".to_owned(), types[0].clone());
            }
            if let Some(Value::String(text)) = fields.get_mut("description") {
                *text = text.replace('\n', " ");
            }
            fields.values_mut().for_each(plain);
        }
        _ => {}
    }
}

pub fn remove_fields(schema: &mut Value, names: &[&str]) {
    if let Some(properties) = schema["properties"].as_object_mut() {
        properties.retain(|name, _| !names.contains(&name.as_str()));
    }
    if let Some(required) = schema.get_mut("required").and_then(Value::as_array_mut) {
        required.retain(|name| !names.iter().any(|removed| name == removed));
    }
}

/// The variant `name` of `T` with these arguments. The error is worded for a model.
pub fn parse<T: DeserializeOwned>(
    tag: &str,
    name: &str,
    mut arguments: Map<String, Value>,
) -> Result<T, String> {
    // Models write null for what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    arguments.insert(tag.to_owned(), name.into());
    serde_json::from_value(arguments.into())
        .map_err(|error| format!("`{name}` is not valid: {error}."))
}
