//! Godot's classes and the project's own, under one name.

use catalog::{Result, bail, error, suggest};
use godot::classes::class_db::ApiType;
use godot::classes::{ClassDb, ProjectSettings, Script};
use godot::prelude::*;

use super::field;
use crate::files::load;

/// A class that can be made.
#[derive(Clone)]
pub struct Class {
    pub native: StringName,
    pub script: Option<Gd<Script>>,
}

/// The project's `class_name`s with their scripts' paths.
pub fn project_classes() -> Vec<(String, String)> {
    let classes = ProjectSettings::singleton().get_global_class_list();
    classes.iter_shared().map(|class| (field(&class, "class").to_string(), field(&class, "path").to_string())).collect()
}

/// The script that a `class_name` or a script's path stands for.
pub fn script_named(name: &str) -> Result<Option<Gd<Script>>> {
    let path = match name.contains("://") || name.ends_with(".gd") {
        true => Some(name.to_owned()),
        false => project_classes().into_iter().find(|(class, _)| class == name).map(|(_, path)| path),
    };
    path.map(|path| load::resource(&path)?.try_cast().map_err(|_| error!(BadRequest, "{path} is not a script")))
        .transpose()
}

pub fn unknown(name: &str, base: &str) -> catalog::Error {
    let native = ClassDb::singleton().get_inheriters_from_class(base).to_vec().into_iter().map(String::from);
    let known = native.chain(project_classes().into_iter().map(|(class, _)| class));
    error!(NotFound, "no class \"{name}\"{}", suggest(name, known))
}

impl Class {
    /// `name` is a native class, a `class_name` or a script's path, which must descend from `base`.
    pub fn named(name: &str, base: &str) -> Result<Self> {
        let db = ClassDb::singleton();
        let class = if db.class_exists(name) {
            Self { native: name.into(), script: None }
        } else {
            let script = script_named(name)?.ok_or_else(|| unknown(name, base))?;
            if script.get_instance_base_type().is_empty() {
                bail!(BadRequest, "{} has errors, so {name} cannot be made", script.get_path());
            }
            Self { native: script.get_instance_base_type(), script: Some(script) }
        };
        if !db.is_parent_class(&class.native, base) {
            bail!(BadRequest, "{name} is not a {base}");
        }
        if matches!(db.class_get_api_type(&class.native), ApiType::EDITOR | ApiType::EDITOR_EXTENSION) {
            bail!(Forbidden, "{name} is part of the editor, and no game can load it");
        }
        if !db.can_instantiate(&class.native) || class.script.as_ref().is_some_and(|script| script.is_abstract()) {
            let heirs = db.get_inheriters_from_class(&class.native).to_vec();
            let mut concrete: Vec<_> =
                heirs.iter().filter(|heir| db.can_instantiate(&StringName::from(*heir))).map(String::from).collect();
            concrete.sort();
            bail!(BadRequest, "{name} is abstract; make one of its subclasses: {}", catalog::list_some(concrete, 12));
        }
        Ok(class)
    }

    /// `T` is the `base` that it was looked up under.
    pub fn make<T: Inherits<Object>>(&self) -> Result<Gd<T>> {
        let made = ClassDb::singleton().instantiate(&self.native);
        let mut object =
            super::object::<Object>(&made).ok_or_else(|| error!(Internal, "Godot made no {}", self.native))?;
        if let Some(script) = &self.script {
            object.set_script(script);
        }
        Ok(object.cast())
    }
}

/// An object's script and those that it extends.
pub fn scripts_of(object: &Gd<Object>) -> impl Iterator<Item = Gd<Script>> + use<> {
    std::iter::successors(object.get_script(), |script| script.get_base_script())
}

/// Whether `object` is of the native or project class `name`, or of a subclass.
pub fn is_a(object: &Gd<Object>, name: &str) -> bool {
    object.is_class(name) || scripts_of(object).any(|script| script.get_global_name() == name)
}

/// Its `class_name` if its script has one, else its native class.
pub fn name_of(object: &Gd<impl Inherits<Object>>) -> String {
    let object: &Object = object.upcast_ref();
    let global = object.get_script().map(|script| script.get_global_name()).filter(|name| !name.is_empty());
    global.map_or_else(|| object.get_class().to_string(), |name| name.to_string())
}
