//! From `extension_api.json` to pages.

use std::io;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::page::{Kind, Member, Page};
use super::{GLOBAL_SCOPE, bbcode};

#[derive(Deserialize)]
struct Dump<'a> {
    global_constants: Vec<Item>,
    global_enums: Vec<Item>,
    utility_functions: Vec<Item>,
    builtin_classes: Vec<Class>,
    /// Parsed one at a time, or the server would keep 25 MB of freed memory for good.
    #[serde(borrow)]
    classes: Vec<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Class {
    name: String,
    inherits: Option<String>,
    brief_description: String,
    description: String,
    constructors: Vec<Item>,
    #[serde(alias = "members")]
    properties: Vec<Item>,
    methods: Vec<Item>,
    signals: Vec<Item>,
    enums: Vec<Item>,
    constants: Vec<Item>,
}

/// Any member, with the fields that its kind has.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    name: String,
    description: String,
    r#type: String,
    getter: String,
    setter: String,
    arguments: Vec<Argument>,
    return_type: Option<String>,
    return_value: Option<Argument>,
    is_static: bool,
    is_vararg: bool,
    value: Value,
    values: Vec<Item>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Argument {
    name: String,
    r#type: String,
    default_value: Option<String>,
}

pub fn read(json: &[u8], mut each: impl FnMut(Page) -> io::Result<()>) -> io::Result<()> {
    let dump: Dump = serde_json::from_slice(json)?;
    let globals = Class {
        name: GLOBAL_SCOPE.into(),
        brief_description: "The functions and enums that every script can use.".into(),
        methods: dump.utility_functions,
        enums: dump.global_enums,
        constants: dump.global_constants,
        ..Class::default()
    };
    dump.builtin_classes.into_iter().chain([globals]).try_for_each(|class| each(class.page()))?;
    dump.classes.iter().try_for_each(|class| each(serde_json::from_str::<Class>(class.get())?.page()))
}

impl Class {
    fn page(self) -> Page {
        let mut members = Vec::new();
        members.extend(self.constructors.iter().map(|item| Member {
            name: self.name.clone(),
            ..item.member(Kind::Constructor, format!("{}{}", self.name, item.call()))
        }));
        members.extend(self.properties.iter().map(|item| item.member(Kind::Property, self.property(item))));
        members.extend(self.methods.iter().map(|item| self.method(item)));
        members.extend(self.signals.iter().map(|item| item.member(Kind::Signal, item.call())));
        members.extend(self.enums.iter().map(|item| item.member(Kind::Enum, item.name.clone())));
        members.extend(self.constants.iter().map(Item::constant));
        Page {
            brief: bbcode::to_text(&self.brief_description),
            description: bbcode::to_text(&self.description),
            name: self.name,
            inherits: self.inherits,
            members,
        }
    }

    /// The dump calls an enum property an `int`; its getter has the real type.
    fn property(&self, property: &Item) -> String {
        let getter = self.methods.iter().find(|method| method.name == property.getter);
        let returned = getter.and_then(Item::returns).filter(|returned| returned.contains("::"));
        format!("{}: {}", property.name, type_name(returned.unwrap_or(&property.r#type)))
    }

    fn method(&self, method: &Item) -> Member {
        let signature = format!("{}{}", if method.is_static { "static " } else { "" }, method.call());
        let property = self.properties.iter().find(|item| item.getter == method.name || item.setter == method.name);
        match property.filter(|_| method.description.is_empty()) {
            Some(property) => Member {
                doc: format!("Accesses the property {}. {}", property.name, bbcode::to_text(&property.description)),
                ..method.member(Kind::Accessor, signature)
            },
            None => method.member(Kind::Method, signature),
        }
    }
}

impl Item {
    fn member(&self, kind: Kind, signature: String) -> Member {
        let values = self.values.iter().map(Self::constant).collect();
        Member { kind, name: self.name.clone(), signature, doc: bbcode::to_text(&self.description), values }
    }

    fn constant(&self) -> Member {
        let value = self.value.as_str().map_or_else(|| self.value.to_string(), str::to_owned);
        self.member(Kind::Constant, format!("{} = {value}", self.name))
    }

    fn returns(&self) -> Option<&str> {
        self.return_type.as_deref().or(self.return_value.as_ref().map(|value| value.r#type.as_str()))
    }

    /// `name(a: int, b: bool = true) -> String`
    fn call(&self) -> String {
        let argument = |argument: &Argument| {
            let default = argument.default_value.as_ref().map(|value| format!(" = {value}")).unwrap_or_default();
            format!("{}: {}{default}", argument.name, type_name(&argument.r#type))
        };
        let arguments: Vec<_> =
            self.arguments.iter().map(argument).chain(self.is_vararg.then(|| "...".into())).collect();
        let returns = self.returns().map(|returned| format!(" -> {}", type_name(returned))).unwrap_or_default();
        format!("{}({}){returns}", self.name, arguments.join(", "))
    }
}

/// A type as GDScript writes it.
fn type_name(dumped: &str) -> String {
    match dumped.split_once("::") {
        // The element may come with its hint, as in `24/17:Font`.
        Some(("typedarray", element)) => match element.rsplit(':').next().unwrap_or_default() {
            "" => "Array".into(),
            element => format!("Array[{element}]"),
        },
        Some(("typeddictionary", types)) => format!("Dictionary[{}]", types.replace(';', ", ")),
        Some((_, name)) => name.into(),
        // A resource property lists the classes that it takes, and with a minus those that it does not.
        None => dumped.split(',').filter(|class| !class.starts_with('-')).collect::<Vec<_>>().join("|"),
    }
}
