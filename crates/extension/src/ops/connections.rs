//! Signal connections that are saved with the scene.

use catalog::ops::{Connect, Disconnect};
use catalog::{Result, bail, list_some, suggest};
use godot::classes::object::ConnectFlags;
use godot::prelude::*;

use super::batch::Batch;
use crate::engine::{self, classes, field, internals::CONNECT_INHERITED};
use crate::journal::Journal;
use crate::scenes::Scene;
use crate::values::kind::Kind;
use crate::values::{Reader, Writer};

#[derive(Clone)]
pub struct Connection {
    pub source: Gd<Node>,
    pub signal: StringName,
    pub target: Gd<Node>,
    pub method: StringName,
    binds: VarArray,
    unbinds: usize,
    flags: u64,
}

impl Connection {
    /// From one of the engine's descriptions, unless it is not saved or not between nodes.
    fn described(info: &VarDictionary) -> Option<Self> {
        let flags = field(info, "flags").try_to::<i64>().ok()? as u64;
        if flags & ConnectFlags::PERSIST.ord() == 0 {
            return None;
        }
        let (signal, bound) = (field(info, "signal").try_to::<Signal>().ok()?, field(info, "callable"));
        let callable = bound.try_to::<Callable>().ok()?;
        Some(Self {
            source: signal.object()?.try_cast().ok()?,
            signal: signal.name(),
            target: callable.object()?.try_cast().ok()?,
            method: callable.method_name()?,
            binds: bound.call("get_bound_arguments", &[]).try_to().ok()?,
            unbinds: bound.call("get_unbound_arguments_count", &[]).try_to::<u8>().ok()?.into(),
            flags,
        })
    }

    /// The arguments of `Object.connect`.
    fn arguments(&self) -> [Variant; 3] {
        let mut callable = self.target.callable(&self.method);
        if !self.binds.is_empty() {
            callable = callable.bindv(&self.binds);
        }
        if self.unbinds > 0 {
            callable = callable.unbind(self.unbinds);
        }
        [self.signal.to_variant(), callable.to_variant(), (self.flags as i64).to_variant()]
    }

    pub fn add(&self, journal: &mut Journal) {
        let arguments = self.arguments();
        journal.call(&self.source, ("connect", &arguments), ("disconnect", &arguments[..2]));
    }

    pub fn remove(&self, journal: &mut Journal) {
        let arguments = self.arguments();
        journal.call(&self.source, ("disconnect", &arguments[..2]), ("connect", &arguments));
    }

    /// Whether an instanced or inherited scene made it.
    pub fn is_inherited(&self) -> bool {
        self.flags & CONNECT_INHERITED != 0
    }

    pub fn as_own(&self) -> Self {
        Self { flags: self.flags & !CONNECT_INHERITED, ..self.clone() }
    }

    /// The same connection between the nodes that have taken the place of its own.
    pub fn between(&self, successor: impl Fn(&Gd<Node>) -> Option<Gd<Node>>) -> Option<Self> {
        Some(Self { source: successor(&self.source)?, target: successor(&self.target)?, ..self.clone() })
    }

    /// `Coin.body_entered -> Main._on_coin()`, where the root goes by its name.
    pub fn describe(&self, scene: &Scene) -> String {
        let name =
            |node: &Gd<Node>| if *node == scene.root { node.get_name().to_string() } else { scene.path_of(node) };
        let mut text = format!("{}.{} -> {}.{}", name(&self.source), self.signal, name(&self.target), self.method);
        if !self.binds.is_empty() {
            text += &format!(" binds {}", Writer::new(Some(scene)).write(&self.binds.to_variant(), &Kind::Any));
        }
        if self.unbinds > 0 {
            text += &format!(" unbinds {}", self.unbinds);
        }
        for (flag, word) in [(ConnectFlags::DEFERRED, " deferred"), (ConnectFlags::ONE_SHOT, " one_shot")] {
            text += if self.flags & flag.ord() != 0 { word } else { "" };
        }
        text
    }
}

pub fn signals_of(node: &Gd<Node>) -> Vec<String> {
    node.get_signal_list().iter_shared().map(|signal| field(&signal, "name").to_string()).collect()
}

fn of_signal(node: &Gd<Node>, signal: &str) -> Vec<Connection> {
    node.get_signal_connection_list(signal).iter_shared().filter_map(|info| Connection::described(&info)).collect()
}

pub fn outgoing(node: &Gd<Node>) -> Vec<Connection> {
    signals_of(node).iter().flat_map(|signal| of_signal(node, signal)).collect()
}

pub fn incoming(node: &Gd<Node>) -> Vec<Connection> {
    node.get_incoming_connections().iter_shared().filter_map(|info| Connection::described(&info)).collect()
}

/// All that start or end at `node`, each once.
pub fn touching(node: &Gd<Node>) -> Vec<Connection> {
    outgoing(node).into_iter().chain(incoming(node).into_iter().filter(|it| it.source != *node)).collect()
}

/// Those from the rest of the scene into `top`'s branch.
pub fn crossing(scene: &Scene, top: &Gd<Node>) -> Vec<Connection> {
    let inside = Scene { root: top.clone() };
    let all = engine::branch(top).into_iter().flat_map(|node| incoming(&node));
    all.filter(|it| scene.contains(&it.source) && !inside.contains(&it.source)).collect()
}

fn require_signal(node: &Gd<Node>, path: &str, signal: &str) -> Result<()> {
    if !node.has_signal(signal) {
        bail!(
            NotFound,
            "no signal \"{signal}\" on {path} ({}){}",
            classes::name_of(node),
            suggest(signal, signals_of(node))
        );
    }
    Ok(())
}

pub fn connect(batch: &mut Batch, op: &Connect) -> Result<()> {
    let scene = batch.scene()?;
    let (source, target) = (scene.stored_node(&op.node)?, scene.stored_node(&op.to)?);
    require_signal(&source, &op.node, &op.signal)?;
    if !super::names::is_identifier(&op.method) {
        bail!(BadRequest, "\"{}\" is not a method's name", op.method);
    }
    if let Some(known) =
        of_signal(&source, &op.signal).iter().find(|it| it.target == target && it.method == op.method.as_str())
    {
        bail!(Exists, "{} is already connected", known.describe(&scene));
    }
    if super::methods::reaches_outside(&target.clone().upcast(), &op.method) {
        bail!(
            Forbidden,
            "a signal in the editor could reach files or the system through {}; connect it to a script's method",
            op.method
        );
    }
    if !op.binds.is_empty() && op.unbinds > 0 {
        bail!(BadRequest, "a scene keeps \"binds\" or \"unbinds\" for a connection, not both");
    }
    let reader = Reader { scene: Some(&scene), holder: None };
    let binds = op.binds.iter().map(|json| reader.read(json, &Kind::Any, &Variant::nil())).collect::<Result<_>>()?;
    let optional = [(op.deferred, ConnectFlags::DEFERRED), (op.one_shot, ConnectFlags::ONE_SHOT)];
    let flags =
        optional.iter().filter(|(on, _)| *on).fold(ConnectFlags::PERSIST.ord(), |flags, (_, flag)| flags | flag.ord());
    batch.expose(&source)?;
    let (signal, method) = (op.signal.as_str().into(), op.method.as_str().into());
    let connection = Connection { source, signal, target, method, binds, unbinds: op.unbinds.into(), flags };
    connection.add(&mut batch.journal);
    batch.say(|| format!("connected {}", connection.describe(&scene)));
    Ok(())
}

pub fn disconnect(batch: &mut Batch, op: &Disconnect) -> Result<()> {
    let scene = batch.scene()?;
    let source = scene.stored_node(&op.node)?;
    let target = op.to.as_deref().map(|path| scene.node(path)).transpose()?;
    require_signal(&source, &op.node, &op.signal)?;
    let is_meant = |it: &Connection| {
        target.as_ref().is_none_or(|target| it.target == *target)
            && op.method.as_ref().is_none_or(|method| it.method == method.as_str())
    };
    let (meant, others): (Vec<_>, Vec<_>) = of_signal(&source, &op.signal).into_iter().partition(is_meant);
    if meant.is_empty() {
        let has =
            if others.is_empty() { "none".into() } else { list_some(others.iter().map(|it| it.describe(&scene)), 4) };
        bail!(NotFound, "{}.{} has no such connection; it has {has}", op.node, op.signal);
    }
    for connection in meant {
        if connection.is_inherited() {
            bail!(
                BadRequest,
                "{} comes from an instanced or inherited scene, and would be back after reopening; edit that scene",
                connection.describe(&scene)
            );
        }
        connection.remove(&mut batch.journal);
        batch.say(|| format!("disconnected {}", connection.describe(&scene)));
    }
    Ok(())
}
