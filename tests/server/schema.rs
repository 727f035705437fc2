//! Holds replies to the OpenAPI document, in the part of JSON Schema that it uses.

use serde_json::Value;

use crate::served::{Client, Reply};

/// Asserts that the document describes `reply` to `method` on `path`, every field of it.
pub fn assert_documented(client: &Client, method: &str, path: &str, (status, body): &Reply) {
    let (_, document) = client.get("/api/openapi.json").unwrap();
    let responses = &document["paths"][path][method]["responses"];
    let response = resolve(&document, responses.get(status.to_string()).unwrap_or(&responses["default"]));
    check(&document, &response["content"]["application/json"]["schema"], body);
}

fn resolve<'a>(document: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().map_or(value, |reference| document.pointer(&reference[1..]).unwrap())
}

fn check(document: &Value, schema: &Value, value: &Value) {
    let schema = resolve(document, schema);
    let is_a = |kind: &str| {
        schema["type"] == kind || schema["type"].as_array().is_some_and(|any| any.contains(&kind.into()))
    };
    let fits = match value {
        Value::Null => is_a("null"),
        Value::Bool(_) => is_a("boolean"),
        Value::Number(number) => is_a("number") || (is_a("integer") && !number.is_f64()),
        Value::String(_) => is_a("string") && schema["enum"].as_array().is_none_or(|any| any.contains(value)),
        Value::Array(items) => {
            items.iter().for_each(|item| check(document, &schema["items"], item));
            is_a("array")
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                let described = schema["properties"].get(name).or(schema.get("additionalProperties"));
                check(document, described.unwrap_or_else(|| panic!("`{name}` is not documented")), field);
            }
            let mut required = schema["required"].as_array().into_iter().flatten();
            is_a("object") && required.all(|name| fields.contains_key(name.as_str().unwrap()))
        }
    };
    assert!(fits, "{value} does not fit {schema}");
}
