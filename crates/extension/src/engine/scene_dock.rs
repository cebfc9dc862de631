//! Nodes' configuration warnings, which Godot gives to nobody but the Scene dock.

use catalog::Result;
use godot::classes::{Tree, TreeItem};
use godot::prelude::*;

use super::internals::{below, gone, of_class, part};

/// The dock, which shows the scene in front.
pub struct SceneDock {
    editor: Gd<Node>,
    tree: Gd<Tree>,
}

impl SceneDock {
    pub fn get() -> Result<Self> {
        let editor: Gd<Node> = part("scene tree editor", || {
            let dock = of_class::<Node>("SceneTreeDock").ok()?;
            let candidates = dock.find_children_ex("*").type_("SceneTreeEditor").owned(false).done();
            // The dock's dialogs have their own.
            candidates.iter_shared().find(|editor| editor.get_window() == dock.get_window())
        })?;
        Ok(Self { tree: part("scene tree", || below(editor.clone(), "Tree"))?, editor })
    }

    /// Does now what the dock would do within half a second.
    pub fn update(&mut self) -> Result<()> {
        self.editor.try_call("_update_tree", &[]).map(drop).map_err(|_| gone("_update_tree"))
    }

    /// What it shows for `node` in the scene of `root`.
    pub fn warnings(&self, root: &Gd<Node>, node: &Gd<Node>) -> Vec<String> {
        const WARNING_BUTTON: i32 = 5;
        let tooltip = self.item(root, node).and_then(|item| {
            let button = item.get_button_by_id(0, WARNING_BUTTON);
            (button >= 0).then(|| item.get_button_tooltip_text(0, button).to_string())
        });
        let one_line = |warning: &str| warning.split_whitespace().collect::<Vec<_>>().join(" ");
        tooltip.unwrap_or_default().split("•  ").skip(1).map(one_line).collect()
    }

    fn item(&self, root: &Gd<Node>, node: &Gd<Node>) -> Option<Gd<TreeItem>> {
        if node == root {
            return self.tree.get_root();
        }
        let (parent, name) = (self.item(root, &node.get_parent()?)?, GString::from(&node.get_name()));
        let is_it = |item: &Gd<TreeItem>| item.get_text(0) == name;
        // A guess at its row. `node` can be one of a control's internal children, which have no other index.
        let index = node.get_index_ex().include_internal(true).done();
        let index = Some(index).filter(|index| *index < parent.get_child_count());
        let in_place = index.and_then(|index| parent.get_child(index)).filter(is_it);
        in_place.or_else(|| parent.get_children().iter_shared().find(is_it))
    }
}
