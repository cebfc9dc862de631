//! Between the JSON of calls and the engine's values, guided by each property's declared type.

mod compound;
pub mod events;
pub mod kind;
pub mod nested;
pub mod properties;
pub mod ramps;
mod read;
mod write;

use godot::prelude::*;
pub use read::Reader;
pub use write::Writer;

/// Whether a value is nil, or an object that is null or freed.
pub fn is_null(value: &Variant) -> bool {
    value.is_nil() || (value.get_type() == VariantType::OBJECT && value.object_id().is_none())
}

/// The items of an array or a packed array.
pub fn items(value: &Variant) -> Option<Vec<Variant>> {
    let is_list = value.get_type().ord() >= VariantType::ARRAY.ord();
    let array = is_list.then(|| godot::global::type_convert(value, VariantType::ARRAY.ord().into()))?;
    Some(array.try_to::<AnyArray>().ok()?.iter_shared().collect())
}

/// The keys and values of a dictionary.
pub fn entries(value: &Variant) -> Option<Vec<(Variant, Variant)>> {
    let dictionary = (value.get_type() == VariantType::DICTIONARY).then(|| value.try_to::<AnyDictionary>().ok())??;
    Some(dictionary.iter_shared().collect())
}

/// A copy that later changes to a shared array or dictionary do not reach.
pub fn detached(value: Variant) -> Variant {
    if value.get_type().ord() >= VariantType::DICTIONARY.ord() { value.call("duplicate", &[]) } else { value }
}

/// Equal, but for what 32-bit floats lose.
pub fn same(a: &Variant, b: &Variant) -> bool {
    let close = |a: f64, b: f64| a == b || (a - b).abs() <= 1e-5 * a.abs().max(b.abs()).max(0.01);
    let number = |value: &Variant| match value.get_type() {
        VariantType::INT => Some(value.to::<i64>() as f64),
        VariantType::FLOAT => Some(value.to::<f64>()),
        _ => None,
    };
    if a == b || (is_null(a) && is_null(b)) {
        return true;
    }
    if (a.get_type(), b.get_type()) == (VariantType::INT, VariantType::INT) {
        return false;
    }
    if let (Some(a), Some(b)) = (number(a), number(b)) {
        return close(a, b);
    }
    if let (Some((_, a)), Some((_, b))) = (compound::numbers(a), compound::numbers(b)) {
        let scale = a.iter().fold(1.0_f64, |most, number| most.max(number.abs()));
        return a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| close(*a, *b) || (a - b).abs() <= 1e-6 * scale);
    }
    matches!((items(a), items(b)), (Some(a), Some(b)) if a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| same(a, b)))
}

/// A member of a vector-like value, such as `x` or `origin`; nil if it has none of that name.
pub fn member(value: &Variant, name: &str) -> Variant {
    holding(value).get_indexed(&format!("metadata/value:{name}"))
}

/// `value` with one member replaced.
pub fn with_member(value: &Variant, name: &str, member: &Variant) -> Variant {
    let mut holder = holding(value);
    holder.set_indexed(&format!("metadata/value:{name}"), member);
    holder.get_meta("value")
}

/// The engine reaches members by name only through an object's property.
fn holding(value: &Variant) -> Gd<RefCounted> {
    let mut holder = RefCounted::new_gd();
    holder.set_meta("value", value);
    holder
}
