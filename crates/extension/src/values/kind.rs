//! What a property declares that it holds.

use catalog::value::Compound;
use godot::classes::ClassDb;
use godot::global::type_string;
use godot::prelude::*;
use godot::register::info::PropertyHint;

use super::compound;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Any,
    Bool,
    Int,
    Enum(Names),
    Flags(Names),
    /// With the prefix of the project settings that name them, such as `2d_physics`.
    Layers(&'static str),
    Float,
    /// A `String` or a `StringName`.
    Text(VariantType),
    /// Text that must be one of these.
    Choice(VariantType, Vec<String>),
    NodePath,
    Compound(Compound),
    /// With the classes that fit; none means any.
    Resource(Vec<String>),
    Node(Vec<String>),
    /// An array or a packed array.
    List(VariantType, Box<Kind>),
    Dictionary(Box<Kind>, Box<Kind>),
    /// An RID, a Callable or a Signal, which no scene can store.
    Transient,
}

pub type Names = Vec<(String, i64)>;

const LAYERS: [(PropertyHint, &str); 7] = [
    (PropertyHint::LAYERS_2D_RENDER, "2d_render"),
    (PropertyHint::LAYERS_2D_PHYSICS, "2d_physics"),
    (PropertyHint::LAYERS_2D_NAVIGATION, "2d_navigation"),
    (PropertyHint::LAYERS_3D_RENDER, "3d_render"),
    (PropertyHint::LAYERS_3D_PHYSICS, "3d_physics"),
    (PropertyHint::LAYERS_3D_NAVIGATION, "3d_navigation"),
    (PropertyHint::LAYERS_AVOIDANCE, "avoidance"),
];

impl Kind {
    /// From a property's `type`, `hint` and `hint_string`.
    pub fn declared(variant_type: VariantType, hint: i32, hint_text: &str) -> Self {
        let is = |known: PropertyHint| known.ord() == hint;
        let classes =
            || hint_text.split(',').map(str::trim).filter(|class| !class.is_empty()).map(String::from).collect();
        let is_typed =
            [PropertyHint::TYPE_STRING, PropertyHint::ARRAY_TYPE, PropertyHint::DICTIONARY_TYPE].into_iter().any(is);
        match variant_type {
            VariantType::INT if is(PropertyHint::ENUM) => {
                Self::Enum(names(hint_text, |_, last| last.map_or(0, |last| last + 1)))
            }
            VariantType::INT if is(PropertyHint::FLAGS) => Self::Flags(names(hint_text, |index, _| 1 << index.min(62))),
            VariantType::INT => {
                LAYERS.iter().find(|(layers, _)| is(*layers)).map_or(Self::Int, |(_, prefix)| Self::Layers(prefix))
            }
            VariantType::STRING | VariantType::STRING_NAME if is(PropertyHint::ENUM) && !hint_text.is_empty() => {
                Self::Choice(variant_type, hint_text.split(',').map(|name| name.trim().to_owned()).collect())
            }
            VariantType::OBJECT if is(PropertyHint::NODE_TYPE) => Self::Node(classes()),
            VariantType::OBJECT if is(PropertyHint::RESOURCE_TYPE) => Self::Resource(classes()),
            VariantType::ARRAY if is_typed => Self::List(variant_type, Box::new(Self::element(hint_text))),
            VariantType::DICTIONARY if is_typed => {
                let (key, value) = hint_text.split_once(';').unwrap_or_default();
                Self::Dictionary(Box::new(Self::element(key)), Box::new(Self::element(value)))
            }
            _ => Self::of_type(variant_type),
        }
    }

    pub fn of_type(variant_type: VariantType) -> Self {
        let list = |item| Self::List(variant_type, Box::new(item));
        match variant_type {
            VariantType::NIL => Self::Any,
            VariantType::BOOL => Self::Bool,
            VariantType::INT => Self::Int,
            VariantType::FLOAT => Self::Float,
            VariantType::STRING | VariantType::STRING_NAME => Self::Text(variant_type),
            VariantType::NODE_PATH => Self::NodePath,
            VariantType::OBJECT => Self::Resource(Vec::new()),
            VariantType::DICTIONARY => Self::Dictionary(Box::new(Self::Any), Box::new(Self::Any)),
            VariantType::ARRAY => list(Self::Any),
            VariantType::PACKED_BYTE_ARRAY | VariantType::PACKED_INT32_ARRAY | VariantType::PACKED_INT64_ARRAY => {
                list(Self::Int)
            }
            VariantType::PACKED_FLOAT32_ARRAY | VariantType::PACKED_FLOAT64_ARRAY => list(Self::Float),
            VariantType::PACKED_STRING_ARRAY => list(Self::Text(VariantType::STRING)),
            VariantType::PACKED_VECTOR2_ARRAY => list(Self::Compound(Compound::Vector2)),
            VariantType::PACKED_VECTOR3_ARRAY => list(Self::Compound(Compound::Vector3)),
            VariantType::PACKED_VECTOR4_ARRAY => list(Self::Compound(Compound::Vector4)),
            VariantType::PACKED_COLOR_ARRAY => list(Self::Compound(Compound::Color)),
            _ => compound::of_type(variant_type).map_or(Self::Transient, Self::Compound),
        }
    }

    /// The kind with a built-in type's name, such as `PackedVector2Array`.
    pub fn named(name: &str) -> Option<Self> {
        let mut types =
            (1..VariantType::MAX.ord()).map(VariantType::from_ord).filter(|known| *known != VariantType::OBJECT);
        types.find(|known| type_name(*known) == name).map(Self::of_type)
    }

    /// An element type, spelt `24/17:Texture2D` or by its name.
    fn element(text: &str) -> Self {
        let numbered = || {
            let (head, hint_text) = text.split_once(':')?;
            let (variant_type, hint) = head.split_once('/').unwrap_or((head, "0"));
            Some(Self::declared(VariantType::try_from_ord(variant_type.parse().ok()?)?, hint.parse().ok()?, hint_text))
        };
        numbered().or_else(|| Self::named(text)).unwrap_or_else(|| match text {
            _ if !ClassDb::singleton().class_exists(text) => Self::Any,
            _ if ClassDb::singleton().is_parent_class(text, "Node") => Self::Node(vec![text.into()]),
            _ => Self::Resource(vec![text.into()]),
        })
    }

    /// Whether a value of this kind can lead to a node.
    pub fn can_link(&self) -> bool {
        match self {
            Self::Any | Self::NodePath | Self::Node(_) => true,
            Self::List(_, item) => item.can_link(),
            Self::Dictionary(_, value) => value.can_link(),
            _ => false,
        }
    }
}

pub fn type_name(variant_type: VariantType) -> String {
    type_string(variant_type.ord().into()).into()
}

/// Reads `A,B:5,C`. `implied` gives the value of a name that states none, from its index and the value before it.
fn names(hint_text: &str, implied: fn(usize, Option<i64>) -> i64) -> Names {
    let mut names = Names::new();
    for (index, item) in hint_text.split(',').enumerate() {
        let stated = item.rsplit_once(':').and_then(|(name, value)| Some((name, value.trim().parse().ok()?)));
        let (name, value) = stated.unwrap_or((item, implied(index, names.last().map(|(_, last)| *last))));
        names.push((name.trim().to_owned(), value));
    }
    names.retain(|(name, _)| !name.is_empty());
    names
}
