//! The engine's five kinds of graph, as one: nodes with places, and links.

use catalog::{Result, bail, error, list_some, suggest};
use godot::classes::visual_shader::Type as Stage;
use godot::classes::{AnimationNodeStateMachine, Resource, VisualShader};
use godot::prelude::*;

use crate::engine::{self, field};
use crate::journal::Journal;
use crate::values;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Machine,
    Tree,
    /// With its number of axes.
    Space(usize),
    Shader(Stage),
}

#[derive(Clone)]
pub struct Graph {
    pub resource: Gd<Resource>,
    pub form: Form,
}

#[derive(Clone)]
pub struct Item {
    /// What a call names it by.
    pub name: String,
    /// What the engine names it by: a name, an id or an index.
    pub key: Variant,
    pub node: Gd<Resource>,
    pub at: Vector2,
}

#[derive(Clone, PartialEq)]
pub struct Link {
    pub from: Variant,
    pub output: i32,
    pub to: Variant,
    pub input: i32,
    pub transition: Option<Gd<Resource>>,
}

impl Item {
    /// Whether every graph of its kind has it.
    pub fn is_fixed(&self) -> bool {
        ["AnimationNodeStartState", "AnimationNodeEndState", "AnimationNodeOutput", "VisualShaderNodeOutput"]
            .iter()
            .any(|class| self.node.is_class(*class))
    }
}

pub fn find<'a>(items: &'a [Item], name: &str) -> Option<&'a Item> {
    items.iter().find(|item| item.name == name).or_else(|| items.iter().find(|item| item.key.to_string() == name))
}

pub fn require<'a>(items: &'a [Item], name: &str) -> Result<&'a Item> {
    let names = || items.iter().map(|item| &item.name);
    find(items, name).ok_or_else(|| {
        error!(NotFound, "no node \"{name}\" among {}{}", list_some(names(), 16), suggest(name, names()))
    })
}

impl Graph {
    /// A shader's is that of its first stage.
    pub fn of(resource: &Gd<Resource>) -> Option<Self> {
        let forms = [
            ("AnimationNodeStateMachine", Form::Machine),
            ("AnimationNodeBlendTree", Form::Tree),
            ("AnimationNodeBlendSpace1D", Form::Space(1)),
            ("AnimationNodeBlendSpace2D", Form::Space(2)),
            ("VisualShader", Form::Shader(Stage::VERTEX)),
        ];
        forms
            .into_iter()
            .find(|(class, _)| resource.is_class(*class))
            .map(|(_, form)| Self { resource: resource.clone(), form })
    }

    /// What the names of its nodes' classes start with.
    pub fn prefix(&self) -> &'static str {
        if matches!(self.form, Form::Shader(_)) { "VisualShaderNode" } else { "AnimationNode" }
    }

    /// A shader's methods take the stage first.
    fn arguments(&self, rest: &[Variant]) -> Vec<Variant> {
        let stage = if let Form::Shader(stage) = self.form { Some(stage.ord().to_variant()) } else { None };
        stage.into_iter().chain(rest.iter().cloned()).collect()
    }

    fn ask(&self, method: &str, arguments: &[Variant]) -> Variant {
        self.resource.clone().call(method, &self.arguments(arguments))
    }

    pub fn call(&self, journal: &mut Journal, redo: (&'static str, &[Variant]), undo: (&'static str, &[Variant])) {
        journal.call(&self.resource, (redo.0, &self.arguments(redo.1)), (undo.0, &self.arguments(undo.1)));
    }

    /// `Start` and `output` come first.
    pub fn items(&self) -> Vec<Item> {
        let (keys, node, position) = match self.form {
            Form::Space(_) => {
                let indices = 0..self.ask("get_blend_point_count", &[]).to::<i32>();
                (indices.map(|index| index.to_variant()).collect(), "get_blend_point_node", "get_blend_point_position")
            }
            _ => (values::items(&self.ask("get_node_list", &[])).unwrap_or_default(), "get_node", "get_node_position"),
        };
        let mut items: Vec<Item> = Vec::new();
        for key in keys {
            let Some(node) = engine::object::<Resource>(&self.ask(node, std::slice::from_ref(&key))) else { continue };
            let at = self.ask(position, std::slice::from_ref(&key));
            let at = at.try_to().unwrap_or_else(|_| Vector2::new(at.to(), 0.0));
            let own = match self.form {
                Form::Shader(_) if key == 0.to_variant() => "output".into(),
                Form::Shader(_) => node.get_name().to_string(),
                Form::Space(_) if node.is_class("AnimationNodeAnimation") => node.get("animation").to_string(),
                _ => String::new(),
            };
            let is_usable =
                check_name(&own).is_ok() && own.parse::<i64>().is_err() && items.iter().all(|item| item.name != own);
            items.push(Item { name: if is_usable { own } else { key.to_string() }, key, node, at });
        }
        items.sort_by_key(|item| (!item.is_fixed(), item.is_fixed() && item.name == "End"));
        items
    }

    pub fn links(&self) -> Vec<Link> {
        let link = |from, output, to, input| Link { from, output, to, input, transition: None };
        match self.form {
            Form::Space(_) => Vec::new(),
            Form::Machine => {
                let machine = self.resource.clone().cast::<AnimationNodeStateMachine>();
                let transition = |index| Link {
                    transition: machine.get_transition(index).map(Gd::upcast),
                    ..link(
                        machine.get_transition_from(index).to_variant(),
                        0,
                        machine.get_transition_to(index).to_variant(),
                        0,
                    )
                };
                (0..machine.get_transition_count()).map(transition).collect()
            }
            Form::Tree => {
                let stored = values::items(&self.resource.get("node_connections")).unwrap_or_default();
                stored.chunks_exact(3).map(|it| link(it[2].clone(), 0, it[0].clone(), it[1].to())).collect()
            }
            Form::Shader(stage) => {
                let stored = self.resource.clone().cast::<VisualShader>().get_node_connections(stage);
                let port = |info: &VarDictionary, key| field(info, key).to();
                stored
                    .iter_shared()
                    .map(|it| {
                        link(
                            field(&it, "from_node"),
                            port(&it, "from_port"),
                            field(&it, "to_node"),
                            port(&it, "to_port"),
                        )
                    })
                    .collect()
            }
        }
    }

    pub fn set_linked(&self, journal: &mut Journal, link: &Link, is_linked: bool) {
        let (from, output, to, input) =
            (link.from.clone(), link.output.to_variant(), link.to.clone(), link.input.to_variant());
        let (on, off, arguments, naming) = match self.form {
            Form::Machine => ("add_transition", "remove_transition", vec![from, to, link.transition.to_variant()], 2),
            Form::Tree => ("connect_node", "disconnect_node", vec![to, input, from], 2),
            _ => ("connect_nodes_forced", "disconnect_nodes", vec![from, output, to, input], 4),
        };
        let (on, off) = ((on, &arguments[..]), (off, &arguments[..naming]));
        if is_linked { self.call(journal, on, off) } else { self.call(journal, off, on) }
    }

    fn position(&self, at: Vector2) -> Variant {
        if self.form == Form::Space(1) { at.x.to_variant() } else { at.to_variant() }
    }

    /// A blend point can only be the last one: Godot garbles those after one that is put between.
    pub fn set_present(&self, journal: &mut Journal, item: &Item, is_present: bool) {
        let (key, node, at) = (item.key.clone(), item.node.to_variant(), self.position(item.at));
        let (on, off, arguments) = match self.form {
            Form::Space(_) => ("add_blend_point", "remove_blend_point", vec![node, at]),
            Form::Shader(_) => ("add_node", "remove_node", vec![node, at, key.clone()]),
            _ => ("add_node", "remove_node", vec![key.clone(), node, at]),
        };
        let (on, off) = ((on, &arguments[..]), (off, &[key][..]));
        if is_present { self.call(journal, on, off) } else { self.call(journal, off, on) }
    }

    /// Its links must have been taken away.
    pub fn remove(&self, journal: &mut Journal, item: &Item) -> Result<()> {
        let items = self.items();
        match self.form {
            _ if item.is_fixed() => bail!(BadRequest, "every such graph has {}, so it cannot be deleted", item.name),
            Form::Space(_) if self.resource.get("auto_triangles") == false.to_variant() => {
                bail!(BadRequest, "its triangles are drawn by hand; set \"auto_triangles\" to true in \"props\" first")
            }
            Form::Space(_) => {
                items.iter().rev().for_each(|item| self.set_present(journal, item, false));
                for (kept, index) in items.iter().filter(|other| other.key != item.key).zip(0..) {
                    self.set_present(journal, &Item { key: index.to_variant(), ..kept.clone() }, true);
                }
                return Ok(());
            }
            // It is saved in the order of a table, which fills a gap with its last entry.
            Form::Tree => {
                let stored = values::properties::all(&self.resource.clone().upcast());
                let names = stored.iter().filter_map(|it| it.name.strip_prefix("nodes/")?.strip_suffix("/node"));
                let moved: Vec<_> =
                    names.skip_while(|name| *name != item.name).filter_map(|name| find(&items, name)).collect();
                moved.iter().rev().for_each(|item| self.set_present(journal, item, false));
                moved.iter().skip(1).for_each(|item| self.set_present(journal, item, true));
                return Ok(());
            }
            Form::Shader(_) => {
                for framed in &items {
                    let (key, frame) = (framed.key.clone(), framed.node.get("linked_parent_graph_frame"));
                    if frame == item.key || (key == item.key && frame != (-1).to_variant()) {
                        self.call(
                            journal,
                            ("detach_node_from_frame", std::slice::from_ref(&key)),
                            ("attach_node_to_frame", &[key.clone(), frame]),
                        );
                    }
                }
            }
            _ => {}
        }
        self.set_present(journal, item, false);
        Ok(())
    }

    /// Puts another node in the place of `item`, whose links must have been taken away.
    pub fn replace(&self, journal: &mut Journal, item: &Item, node: Gd<Resource>) -> Result<Item> {
        let new = Item { node, ..item.clone() };
        if let Form::Space(_) = self.form {
            let arguments = |item: &Item| [item.key.clone(), item.node.to_variant()];
            self.call(journal, ("set_blend_point_node", &arguments(&new)), ("set_blend_point_node", &arguments(item)));
        } else {
            self.remove(journal, item)?;
            self.set_present(journal, &new, true);
        }
        Ok(new)
    }

    pub fn move_to(&self, journal: &mut Journal, item: &Item, at: Vector2) {
        let method = if let Form::Space(_) = self.form { "set_blend_point_position" } else { "set_node_position" };
        if at != item.at {
            self.call(
                journal,
                (method, &[item.key.clone(), self.position(at)]),
                (method, &[item.key.clone(), self.position(item.at)]),
            );
        }
    }

    /// The key for a new node of this name.
    pub fn key_for(&self, name: &str) -> Result<Variant> {
        const MOST_POINTS: i32 = 64;
        Ok(match self.form {
            Form::Space(_) => match self.ask("get_blend_point_count", &[]).to() {
                MOST_POINTS.. => bail!(TooLarge, "a blend space holds {MOST_POINTS} points"),
                next => next.to_variant(),
            },
            Form::Shader(_) => match name.parse::<i64>() {
                Ok(id @ 2..1_000_000) => id.to_variant(),
                Ok(_) => bail!(BadRequest, "ids are from 2 to 999999; or give it a name"),
                Err(_) => check_name(name).map(|()| self.ask("get_valid_node_id", &[]))?,
            },
            _ => check_name(name).map(|()| StringName::from(name).to_variant())?,
        })
    }
}

fn check_name(name: &str) -> Result<()> {
    if name.is_empty() || name.trim() != name || name.contains(['/', ':', '"']) || name.contains("->") {
        bail!(BadRequest, "a node's name cannot be empty, start or end with a space, or hold /, :, \" or ->");
    }
    Ok(())
}
