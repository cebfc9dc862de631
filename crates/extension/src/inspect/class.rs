//! `catalog class` for the project's classes and for those of extensions, which Godot's own documentation lacks.

use catalog::tools::catalog::Class;
use catalog::{Reply, Result, bail, suggest};
use godot::classes::{ClassDb, Script};
use godot::prelude::*;

use crate::engine::{classes, field};
use crate::values::Writer;
use crate::values::kind::{Kind, type_name};

struct Member {
    name: String,
    signature: String,
}

/// The type in one of the engine's descriptions of a property, an argument or a result.
fn type_of(info: &VarDictionary) -> Option<String> {
    let class = field(info, "class_name").to_string();
    let variant_type = VariantType::try_from_ord(field(info, "type").try_to().ok()?)?;
    if class.is_empty() { (variant_type != VariantType::NIL).then(|| type_name(variant_type)) } else { Some(class) }
}

fn typed(info: &VarDictionary) -> String {
    format!("{}{}", field(info, "name"), type_of(info).map(|name| format!(": {name}")).unwrap_or_default())
}

fn callables(keyword: &str, list: &Array<VarDictionary>) -> Vec<Member> {
    let member = |info: VarDictionary| {
        let arguments = crate::values::items(&field(&info, "args")).unwrap_or_default();
        let arguments: Vec<_> = arguments.iter().filter_map(|it| it.try_to().ok()).map(|it| typed(&it)).collect();
        let result = field(&info, "return").try_to().ok().and_then(|it| type_of(&it)).map(|name| format!(" -> {name}"));
        let name = field(&info, "name").to_string();
        Member { signature: format!("{keyword} {name}({}){}", arguments.join(", "), result.unwrap_or_default()), name }
    };
    list.iter_shared().map(member).filter(|member| !member.name.starts_with('@')).collect()
}

fn variables(list: &Array<VarDictionary>, default: impl Fn(&str) -> Variant) -> Vec<Member> {
    let real = crate::values::properties::from_list(list);
    let member = |info: VarDictionary| {
        let property = real.iter().find(|it| it.name == field(&info, "name").to_string())?;
        let default = Some(default(&property.name)).filter(|value| !value.is_nil());
        let default =
            default.map(|value| format!(" = {}", Writer::default().write(&value, &property.kind))).unwrap_or_default();
        let keyword = if property.is_stored() { "@export var" } else { "var" };
        Some(Member { name: property.name.clone(), signature: format!("{keyword} {}{default}", typed(&info)) })
    };
    list.iter_shared().filter_map(member).collect()
}

fn of_script(script: &Gd<Script>) -> Vec<Member> {
    let mut members = variables(&script.get_script_property_list(), |name| script.get_property_default_value(name));
    members.extend(callables("signal", &script.get_script_signal_list()));
    members.extend(callables("func", &script.get_script_method_list()));
    members.extend(script.get_script_constant_map().iter_shared().map(|(name, value)| Member {
        name: name.to_string(),
        signature: format!("const {name} = {}", catalog::value::brief(&Writer::default().write(&value, &Kind::Any))),
    }));
    members
}

fn of_native(class: &str) -> Vec<Member> {
    let db = ClassDb::singleton();
    let properties = db.class_get_property_list_ex(class).no_inheritance(true).done();
    let mut members = variables(&properties, |name| db.class_get_property_default_value(class, name));
    members.extend(callables("signal", &db.class_get_signal_list_ex(class).no_inheritance(true).done()));
    members.extend(callables("func", &db.class_get_method_list_ex(class).no_inheritance(true).done()));
    members
}

pub fn class(request: &Class) -> Result<Reply> {
    let (db, name) = (ClassDb::singleton(), request.name.as_str());
    let (title, members, source) = match classes::script_named(name)? {
        Some(script) => {
            let named = |base: Gd<Script>| {
                Some(base.get_global_name().to_string()).filter(|it| !it.is_empty()).unwrap_or(base.get_path().into())
            };
            let chain = std::iter::successors(Some(script.clone()), |script| script.get_base_script());
            let bases: Vec<_> =
                chain.clone().skip(1).map(named).chain([script.get_instance_base_type().to_string()]).collect();
            let source: Vec<_> = chain.map(|script| script.get_source_code().to_string()).collect();
            (
                format!("{name} ({}) extends {}", script.get_path(), bases.join(" < ")),
                of_script(&script),
                source.join("\n"),
            )
        }
        None if db.class_exists(name) => {
            (format!("{name} extends {}", db.get_parent_class(name)), of_native(name), String::new())
        }
        None => return Err(classes::unknown(name, "Object")),
    };
    let docs = project::gdscript::doc_comments(&source);
    let line = |member: &Member| match docs.iter().find(|(name, _)| *name == member.name) {
        Some((_, doc)) => format!("{}  # {doc}", member.signature),
        None => member.signature.clone(),
    };
    let Some(wanted) = request.member.as_deref().filter(|member| !member.is_empty()) else {
        let about = docs.iter().find(|(name, _)| name.is_empty()).map(|(_, doc)| doc.clone());
        return Ok(Reply::lines([title].into_iter().chain(about).chain(members.iter().map(line))));
    };
    match members.iter().find(|member| member.name == wanted) {
        Some(member) => Ok(Reply::lines([title, line(member)])),
        None => bail!(
            NotFound,
            "{title}, and declares no \"{wanted}\" itself{}",
            suggest(wanted, members.iter().map(|it| &it.name))
        ),
    }
}
