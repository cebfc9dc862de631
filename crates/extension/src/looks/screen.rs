//! A scene as it would lay out on a screen of any size: `inspect layout`, and `view capture` with `screen`.
//!
//! In the editor a scene is always as large as the project's viewport, so a copy of it is laid out instead.

use catalog::tools::inspect::Layout;
use catalog::{Reply, Result, bail, list_some};
use godot::classes::packed_scene::GenEditState;
use godot::classes::{Control, Label, ProjectSettings, SubViewport};
use godot::prelude::*;

use super::layout::rect_text;
use crate::capture::{picture_size, screen_size};
use crate::engine::{self, internals};
use crate::files::load;
use crate::scenes::{Scene, tabs};
use crate::serve::tasks;

/// What a player reads or presses, as against what is there to lie behind something else.
const CONTENT: [&str; 8] =
    ["BaseButton", "Label", "RichTextLabel", "LineEdit", "TextEdit", "Range", "ItemList", "Tree"];

pub struct Screen {
    pub viewport: Gd<SubViewport>,
    copy: Scene,
    /// In the units that controls are laid out in, after the project's stretch settings.
    pub size: Vector2,
    pub title: String,
}

impl Drop for Screen {
    fn drop(&mut self) {
        if self.viewport.is_instance_valid() {
            self.viewport.queue_free();
        }
    }
}

fn logical_size(window: Vector2) -> Vector2 {
    let setting = |name: &str| ProjectSettings::singleton().get_setting(&format!("display/window/stretch/{name}"));
    let (base, fit) = (screen_size(), window / screen_size());
    let expanded = window / fit.x.min(fit.y);
    let size = match (setting("mode").to_string().as_str(), setting("aspect").to_string().as_str()) {
        ("disabled", _) => window,
        (_, "expand") => expanded,
        (_, "keep_width") => Vector2::new(base.x, expanded.y),
        (_, "keep_height") => Vector2::new(expanded.x, base.y),
        _ => base,
    };
    (size / setting("scale").try_to_relaxed().unwrap_or(1.0_f32).max(0.01)).floor()
}

impl Screen {
    /// `window` is the game's window in pixels. Default: the project's viewport.
    pub async fn lay_out(scene: Option<&str>, window: Option<[u32; 2]>, picture: Option<[u32; 2]>) -> Result<Self> {
        if window.is_some_and(|sides| sides.iter().any(|side| !(16..=16_384).contains(side))) {
            bail!(BadRequest, "each side of \"screen\" must be from 16 to 16384");
        }
        let window = window.map_or(screen_size(), |sides| Vector2::from_array(sides.map(|side| side as f32)));
        let (size, original) = (logical_size(window), tabs::read(scene)?);
        let copy = Scene { root: tabs::instantiate(&load::pack(&original.scene.root)?, GenEditState::DISABLED)? };
        let stretched = if size == window { String::new() } else { format!(", stretched from {}x{}", size.x, size.y) };
        let title = format!("{} on a {}x{} screen{stretched}", original.scene.label(), window.x, window.y);

        let mut viewport = SubViewport::new_alloc();
        // Text is drawn as sharp as the viewport is when it is laid out.
        viewport.set_size(picture_size(picture, size));
        viewport.set_size_2d_override(size.to_vector2i());
        viewport.set_size_2d_override_stretch(true);
        viewport.set_use_own_world_3d(true);
        viewport.set_disable_input(true);
        viewport.set_embedding_subwindows(true);
        viewport.set(
            "canvas_item_default_texture_filter",
            &ProjectSettings::singleton().get_setting("rendering/textures/canvas_textures/default_texture_filter"),
        );
        viewport.add_child(&copy.root);
        internals::editor_node()?.add_child(&viewport);
        // Wrapped text and nested containers settle over several frames.
        for _ in 0..3 {
            tasks::next_frame().await;
        }
        Ok(Self { viewport, copy, size, title })
    }

    /// The visible controls that are fixed to the screen, and not to something in the world.
    fn controls(&self) -> Vec<Gd<Control>> {
        let is_on_screen = |control: &Gd<Control>| {
            let above = std::iter::successors(control.get_parent(), |node| node.get_parent());
            above.take_while(|node| node.is_class("CanvasItem")).all(|node| node.is_class("Control"))
        };
        let all = engine::branch(&self.copy.root).into_iter().filter_map(|node| node.try_cast::<Control>().ok());
        all.filter(|it| {
            it.is_visible_in_tree() && it.get_viewport() == Some(self.viewport.clone().upcast()) && is_on_screen(it)
        })
        .collect()
    }

    fn path_of(&self, control: &Gd<Control>) -> String {
        self.copy.path_of(&control.clone().upcast())
    }

    /// The lines that tell what is clipped and what overlaps.
    pub fn problems(&self) -> Vec<String> {
        let is_content = |control: &Gd<Control>| CONTENT.iter().any(|class| control.is_class(*class));
        let content: Vec<_> = self
            .controls()
            .into_iter()
            .filter(is_content)
            .map(|it| (shown_rect(&it), it))
            .filter(|(rect, _)| rect.has_area())
            .collect();
        let (mut clipped, mut overlapping, mut seen) = (Vec::new(), Vec::new(), Vec::<(Rect2, &Gd<Control>)>::new());
        for (rect, control) in &content {
            let above = std::iter::successors(control.get_parent_control(), |control| control.get_parent_control());
            let clippers: Vec<_> = above.filter(|it| it.is_clipping_contents()).collect();
            let bounds = clippers
                .iter()
                .map(|it| (rect_of(it), self.path_of(it)))
                .chain([(Rect2::new(Vector2::ZERO, self.size), "the screen".into())]);
            let scrolls = clippers.iter().any(|it| it.is_class("ScrollContainer"));
            if let Some((_, by)) = bounds.clone().find(|(bounds, _)| !scrolls && !bounds.grow(1.0).encloses(*rect)) {
                clipped.push(format!("{} {} by {by}", self.path_of(control), rect_text(*rect)));
            } else if is_text_cut(control) {
                clipped.push(format!("the text of {}", self.path_of(control)));
            }
            let Some(visible) = bounds.into_iter().try_fold(*rect, |rect, (bounds, _)| rect.intersect(bounds)) else {
                continue;
            };
            for (_, other) in seen.iter().filter(|(rect, other)| {
                rect.grow(-1.0).intersects_exclude_borders(visible) && !other.is_ancestor_of(control)
            }) {
                overlapping.push(format!("{} and {}", self.path_of(other), self.path_of(control)));
            }
            seen.push((visible, control));
        }
        let lines =
            [("Clipped", clipped), ("Overlapping", overlapping)].into_iter().filter(|(_, found)| !found.is_empty());
        let lines: Vec<_> = lines.map(|(title, found)| format!("{title}: {}", list_some(found, 12))).collect();
        if lines.is_empty() { vec!["No control is clipped or overlaps another.".into()] } else { lines }
    }
}

fn rect_of(control: &Gd<Control>) -> Rect2 {
    control.get_global_transform_with_canvas() * Rect2::new(Vector2::ZERO, control.get_size())
}

/// A label is often far wider than its text.
fn shown_rect(control: &Gd<Control>) -> Rect2 {
    let Ok(label) = control.clone().try_cast::<Label>() else { return rect_of(control) };
    let characters = (0..label.get_total_character_count().min(2000)).map(|index| label.get_character_bounds(index));
    let text = characters.filter(|rect| rect.has_area()).reduce(Rect2::merge).unwrap_or_default();
    control.get_global_transform_with_canvas()
        * text.intersect(Rect2::new(Vector2::ZERO, control.get_size())).unwrap_or_default()
}

fn is_text_cut(control: &Gd<Control>) -> bool {
    let Ok(label) = control.clone().try_cast::<Label>() else { return false };
    let (font, size) = (label.get_theme_font("font"), label.get_theme_font_size("font_size"));
    let is_too_wide = |line: &str| {
        font.as_ref()
            .is_some_and(|font| font.get_string_size_ex(line).font_size(size).done().x > label.get_size().x + 1.0)
    };
    let wraps = label.get_autowrap_mode() != godot::classes::text_server::AutowrapMode::OFF;
    label.get_visible_line_count() < label.get_line_count()
        || (!wraps && label.get_label_settings().is_none() && label.get_text().to_string().lines().any(is_too_wide))
}

pub async fn inspect(request: &Layout) -> Result<Reply> {
    let screen = Screen::lay_out(request.scene.as_deref(), request.screen, None).await?;
    let rects = screen
        .controls()
        .into_iter()
        .map(|control| format!("{} {}", screen.path_of(&control), rect_text(rect_of(&control))));
    Ok(Reply::lines([screen.title.clone()].into_iter().chain(screen.problems()).chain(rects)))
}
