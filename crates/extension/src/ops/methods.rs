//! `call`: a method of a node or resource, with what it changes in the journal.

use catalog::ops::Call;
use catalog::{Consent, Result, bail, error, suggest};
use godot::classes::ClassDb;
use godot::prelude::*;
use godot::register::info::PropertyHint;
use project::guard::Need;
use serde_json::Value;

use super::assign::{self, Assigner};
use super::batch::Batch;
use crate::consent;
use crate::engine::{self, classes, field, log};
use crate::files::load;
use crate::values::kind::Kind;
use crate::values::{self, Reader, Writer, properties};

/// Whatever is called on these can reach the network, files, windows or other code.
const OUTWARD_CLASSES: [&str; 16] = [
    "HTTPRequest",
    "Viewport",
    "Script",
    "PackedScene",
    "InstancePlaceholder",
    "MultiplayerSpawner",
    "GLTFDocument",
    "GLTFDocumentExtension",
    "CryptoKey",
    "X509Certificate",
    "StatusIndicator",
    "VideoStreamPlayer",
    "GDExtension",
    "AnimationMixer",
    "ResourcePreloader",
    "XRNode3D",
];
/// These take input or the clipboard from the person, or work on beyond the call.
const OUTWARD_METHODS: [&str; 13] = [
    "grab_",
    "warp_mouse",
    "force_drag",
    "set_drag_",
    "copy",
    "cut",
    "paste",
    "menu_option",
    "show_",
    "bake",
    "load",
    "save",
    "add_gizmo",
];
/// These call or change whatever their arguments name.
const DISPATCHERS: [&str; 9] = [
    "call",
    "propagate_",
    "rpc",
    "emit_signal",
    "connect",
    "set_script",
    "set_indexed",
    "set_deferred",
    "set_thread_safe",
];

/// Whether a native method can be used to reach beyond the scene. A signal that is connected to one would call
/// it in the editor too.
pub fn reaches_outside(object: &Gd<Object>, method: &str) -> bool {
    let is_native = ClassDb::singleton().class_has_method(&StringName::from(&object.get_class()), method);
    let is_network = object.is_class("HTTPRequest") && method.contains("request");
    is_native && (is_network || method == "set" || DISPATCHERS.iter().any(|start| method.starts_with(start)))
}

fn refuse_outward(object: &Gd<Object>, method: &str, parameters: &[VarDictionary]) -> Result<()> {
    let names_file = |parameter: &VarDictionary| {
        let (name, is_text) =
            (field(parameter, "name").to_string(), field(parameter, "type") == VariantType::STRING.ord().to_variant());
        is_text && ["path", "file", "dir", "url", "uri"].iter().any(|word| name.contains(word))
    };
    let is_general = ["Node", "Resource"].iter().any(|class| ClassDb::singleton().class_has_method(*class, method));
    let is_outward = OUTWARD_CLASSES
        .iter()
        .any(|class| object.is_class(*class) && !["get_", "has_", "is_"].iter().any(|read| method.starts_with(read)))
        || (OUTWARD_METHODS.iter().any(|start| method.starts_with(start)) && !object.is_class("Curve"))
        || parameters.iter().any(names_file);
    if is_general || is_outward || method.starts_with('_') {
        bail!(
            Forbidden,
            "{}.{method} could reach beyond this object, to files, the system or the editor; catalog search finds the op for the job",
            object.get_class()
        );
    }
    Ok(())
}

pub fn call(batch: &mut Batch, op: &Call) -> Result<()> {
    let scene = op.path.is_none().then(|| batch.scene()).transpose()?;
    let (holder, label, file) = match (&scene, &op.path) {
        (Some(scene), _) => {
            let node = scene.stored_node(op.node.as_deref().unwrap_or("."))?;
            (node.clone().upcast::<Object>(), scene.path_of(&node), None)
        }
        (None, path) => {
            let resource = assign::changeable_file(&load::existing(path.as_deref().unwrap_or_default())?)?;
            (resource.clone().upcast(), resource.get_path().to_string(), Some(resource))
        }
    };
    let label = op.property.as_ref().map_or(label.clone(), |property| format!("{label}:{property}"));
    let mut assigner = Assigner { journal: &mut batch.journal, scene: scene.as_ref(), warnings: Vec::new() };
    let (mut object, file) = assigner.reach(&holder, &label, file, op.property.as_deref())?;
    assigner.warnings.into_iter().for_each(|warning| batch.warn(warning));

    let arguments = arguments(&object, &label, op, Reader { scene: scene.as_ref(), holder: Some(&object) })?;
    let node = object.clone().try_cast::<Node>().ok();
    let children =
        || node.iter().flat_map(|node| node.get_children().iter_shared().collect::<Vec<_>>()).collect::<Vec<_>>();
    let (before, children_before, cursor) = (properties::snapshot(&object), children(), log::cursor());
    let result = object.try_call(&op.method, &arguments);

    let mut changed = batch.journal.keep_state(&object, before);
    if let (Some(parent), Some(scene)) = (&node, &scene) {
        for child in children().into_iter().filter(|child| !children_before.contains(child)) {
            parent.clone().remove_child(&child);
            batch.journal.adopt(&child);
            let owners = engine::branch(&child).into_iter().map(|node| (node, scene.root.clone())).collect();
            batch.journal.attach(&child, parent, None, owners);
            batch.say(|| format!("added {}", super::build::describe(scene, &child)));
            changed = true;
        }
    }
    match (changed, file, holder.try_cast::<Node>()) {
        (true, Some(file), _) => batch.journal.touch(&file),
        (true, None, Ok(node)) => batch.expose(&node)?,
        _ => {}
    }
    let said = log::said_since(cursor);
    let result = result
        .ok()
        .filter(|_| said.is_empty())
        .ok_or_else(|| error!(BadRequest, "{label}.{} failed{said}", op.method))?;
    let shown = Writer::new(scene.as_ref()).write(&result, &Kind::of_type(result.get_type()));
    batch.say(|| {
        format!("called {label}.{}{}", op.method, if shown.is_null() { String::new() } else { format!(" = {shown}") })
    });
    Ok(())
}

/// Checks that the method may be called, and reads its arguments.
fn arguments(object: &Gd<Object>, label: &str, op: &Call, reader: Reader) -> Result<Vec<Variant>> {
    let method = op.method.as_str();
    let named = |list: Array<VarDictionary>| list.iter_shared().find(|info| field(info, "name") == method.to_variant());
    let script = classes::scripts_of(object).find(|script| named(script.get_script_method_list()).is_some());
    let Some(info) = script
        .as_ref()
        .map_or_else(|| named(object.get_method_list()), |script| named(script.get_script_method_list()))
    else {
        let known: Vec<_> =
            object.get_method_list().iter_shared().map(|info| field(&info, "name").to_string()).collect();
        bail!(NotFound, "no method \"{method}\" on {label} ({}){}", classes::name_of(object), suggest(method, known));
    };
    let list = |key| values::items(&field(&info, key)).unwrap_or_default();
    let parameters: Vec<VarDictionary> = list("args").iter().filter_map(|it| it.try_to().ok()).collect();
    match script {
        None => refuse_outward(object, method, &parameters)?,
        Some(script) if !script.is_tool() => {
            bail!(
                BadRequest,
                "{} is no @tool script, so {method} runs only in the game; use game call",
                script.get_path()
            )
        }
        Some(script) => {
            let why = format!("{label}.{method} is code of {} that would run inside the editor", script.get_path());
            let call = format!("# {method}({})\n", op.args.iter().map(Value::to_string).collect::<Vec<_>>().join(", "));
            consent::require(Need { consent: Consent::ToolScripts, why }, || {
                call + &script.get_source_code().to_string()
            })?;
        }
    }
    let fewest = parameters.len().saturating_sub(list("default_args").len());
    if !(fewest..=parameters.len()).contains(&op.args.len()) {
        let names: Vec<_> = parameters.iter().map(|parameter| field(parameter, "name").to_string()).collect();
        bail!(
            BadRequest,
            "{method}({}) needs {fewest} to {} arguments, not {}",
            names.join(", "),
            names.len(),
            op.args.len()
        );
    }
    let read = |(json, parameter): (&Value, &VarDictionary)| {
        reader.read(json, &kind_of(parameter), &Variant::nil()).map_err(|error| error.at(field(parameter, "name")))
    };
    op.args.iter().zip(&parameters).map(read).collect()
}

/// A parameter names its class or enum where a property has a hint.
fn kind_of(parameter: &VarDictionary) -> Kind {
    let number = |key| field(parameter, key).try_to::<i32>().unwrap_or_default();
    let (variant_type, class, db) =
        (VariantType::from_ord(number("type")), field(parameter, "class_name").to_string(), ClassDb::singleton());
    match (variant_type, class.split_once('.')) {
        (VariantType::OBJECT, _) if db.class_exists(&class) && db.is_parent_class(&class, "Node") => {
            Kind::Node(vec![class])
        }
        (VariantType::OBJECT, _) => Kind::declared(variant_type, PropertyHint::RESOURCE_TYPE.ord(), &class),
        (VariantType::INT, Some((class, name)))
            if db.class_exists(class) && !db.is_class_enum_bitfield(class, name) =>
        {
            let constants = db.class_get_enum_constants(class, name).to_vec().into_iter().map(String::from);
            Kind::Enum(
                constants
                    .map(|constant| (db.class_get_integer_constant(class, &constant), constant))
                    .map(|(value, name)| (name, value))
                    .collect(),
            )
        }
        _ => Kind::declared(variant_type, number("hint"), &field(parameter, "hint_string").to_string()),
    }
}
