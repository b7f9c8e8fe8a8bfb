//! Makes derived schemas say what serde does.
//!
//! utoipa writes an untagged enum as `oneOf`, which a value fails if it fits two variants, and a flattened `Option` as
//! "this or null", which an object fails if it lacks those fields.

use utoipa::openapi::schema::{AnyOf, ArrayItems, SchemaType, Type};
use utoipa::openapi::{RefOr, Schema};

pub fn correct(schema: &mut RefOr<Schema>) {
    let RefOr::T(schema) = schema else { return };
    if let Schema::OneOf(union) = schema {
        let (items, description) = (std::mem::take(&mut union.items), union.description.take());
        *schema = Schema::AnyOf(AnyOf { items, description, default: union.default.take(), ..AnyOf::new() });
    }
    match schema {
        Schema::Object(object) => object.properties.values_mut().for_each(correct),
        Schema::Array(array) => {
            if let ArrayItems::RefOrSchema(items) = &mut array.items {
                correct(items);
            }
        }
        Schema::AnyOf(union) => union.items.iter_mut().for_each(correct),
        Schema::AllOf(flattened) => {
            for part in &mut flattened.items {
                correct(part);
                allow_absence(part);
            }
        }
        _ => {}
    }
}

fn allow_absence(part: &mut RefOr<Schema>) {
    let RefOr::T(Schema::AnyOf(union)) = part else { return };
    for variant in &mut union.items {
        if let RefOr::T(Schema::Object(object)) = variant
            && object.schema_type == SchemaType::Type(Type::Null)
        {
            object.schema_type = Type::Object.into();
        }
    }
}
